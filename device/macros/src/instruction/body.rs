//! The body of a declared function on the device: a `match` over its forms.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use syn::Signature;

use super::Declaration;
use super::operand::{self, Operand, Plumbing};

/// The forms that have the same operands. They share the code that moves those, which is most of
/// what rustc has to check.
struct Group {
    operands: Vec<Operand>,
    numbers: Vec<Literal>,
    texts: Vec<String>,
}

/// Items that find what each generic argument picks, and the constant expression that numbers the form.
///
/// Comparing spellings is slow in a constant. As an item of its own, it is done once for each type,
/// and not once for each combination.
fn form_index(
    declaration: &Declaration,
    signature: &Signature,
    missing: &[Literal],
) -> syn::Result<(TokenStream, TokenStream)> {
    let (support, mut items, mut choices) =
        (quote!(crate::raw::support), TokenStream::new(), Vec::new());
    for (name, keys) in &declaration.template.parameters {
        let parameter = format_ident!("{name}");
        let chooser = format_ident!("ChoiceOf{name}");
        if signature.generics.const_params().any(|constant| constant.ident == name) {
            let values =
                keys.iter().map(|key| key.parse::<TokenStream>()).collect::<Result<Vec<_>, _>>()?;
            choices.push(quote!(#support::by_value(#parameter as u64, &[#(#values as u64),*])));
            continue;
        }
        items.extend(quote! {
            struct #chooser<Tag>(Tag);
            impl<Tag: crate::types::Modifier> #chooser<Tag> {
                const CHOICE: #support::Choice = #support::by_spelling(Tag::SPELLINGS, Tag::BIT_TYPE, &[#(#keys),*]);
            }
        });
        choices.push(quote!(#chooser::<#parameter>::CHOICE));
    }
    Ok((items, quote!(#support::form_index(&[#(#choices),*], &[#(#missing),*]))))
}

/// Each `match` is on a `const` block, so that rustc generates code for only one arm.
fn arm(
    Group { operands, numbers, texts }: &Group,
    signature: &Signature,
    options: &TokenStream,
    index: &TokenStream,
) -> TokenStream {
    let Plumbing { before, operands, after } = operand::plumbing(signature, operands);
    let asm = quote!(::core::arch::asm!);
    let rest = quote!(#operands options(#options));
    let instruction = match texts.as_slice() {
        [text] => quote!(#asm(#text, #rest)),
        _ => quote!(match const { #index } {
            #(#numbers => #asm(#texts, #rest),)*
            _ => ::core::hint::unreachable_unchecked(),
        }),
    };
    quote!(#(#numbers)|* => { #before #instruction; #after })
}

pub fn on_device(declaration: &Declaration, signature: &Signature) -> syn::Result<TokenStream> {
    let mut groups = Vec::<Group>::new();
    let (mut missing, mut aligned, mut is_barrier) = (Vec::new(), Vec::new(), false);
    for (number, form) in declaration.template.forms().iter().enumerate() {
        let number = Literal::usize_unsuffixed(number);
        if declaration.exceptions.iter().any(|condition| condition.holds(form)) {
            missing.push(number);
            continue;
        }
        let (text, operands) = operand::spell(signature, form)?;
        is_barrier |= text.starts_with("barrier.");
        if text.contains(".aligned") || text.starts_with("bar.") && !text.starts_with("bar.warp") {
            aligned.push(number.clone());
        }
        let text = text + &declaration.version_markers(form);
        match groups.iter_mut().find(|group| group.operands == operands) {
            Some(group) => {
                group.numbers.push(number);
                group.texts.push(text);
            }
            None => groups.push(Group { operands, numbers: vec![number], texts: vec![text] }),
        }
    }
    let (items, index) = form_index(declaration, signature, &missing)?;
    let options = declaration.effect.asm_options();
    let arms = groups.iter().map(|group| arm(group, signature, &options, &index));
    let sizes = groups.iter().map(|Group { operands, numbers, .. }| {
        let checks = operand::size_checks(signature, operands);
        quote!(#(#numbers)|* => { #checks })
    });
    let anchor = declaration.convergent.then(|| {
        quote! {
            #[cfg(not(ptxkit_marks_convergence))]
            crate::raw::support::anchor();
            #[cfg(target_feature = "compute_50")]
            crate::raw::support::rust_cuda_anchor(const { crate::raw::support::is_among(#index, &[#(#aligned),*]) }, #is_barrier);
        }
    });
    Ok(quote! {
        #items
        #[allow(clippy::manual_range_patterns, clippy::single_match)]
        const { match #index { #(#sizes)* _ => {} } }
        #anchor
        unsafe {
            #[allow(clippy::manual_range_patterns)]
            match const { #index } {
                #(#arms)*
                _ => ::core::hint::unreachable_unchecked(),
            }
        }
    })
}
