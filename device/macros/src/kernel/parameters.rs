//! A kernel's parameters.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{FnArg, ItemFn, Lifetime, Type, TypeReference, parse_quote};

use crate::manifest;

/// Tokens are told apart by name, since the handle's type must leave them out.
fn is_named(ty: &Type, names: &[&str]) -> bool {
    match ty {
        Type::Group(group) => is_named(&group.elem, names),
        Type::Path(path) => path
            .path
            .segments
            .last()
            .is_some_and(|last| names.iter().any(|name| last.ident == name)),
        _ => false,
    }
}

/// The mistakes that a newcomer makes first, for which the traits' own messages would not help.
fn check_for_safe_kernel(ty: &Type) -> syn::Result<()> {
    let message = match ty {
        Type::Group(group) => return check_for_safe_kernel(&group.elem),
        Type::Reference(reference) if reference.mutability.is_some() => {
            "every thread would get this `&mut`, and they would race: take an `Out<T>`, which gives each \
             item to one thread"
        }
        Type::Path(path)
            if path
                .path
                .segments
                .last()
                .is_some_and(|last| last.ident == "Block" && last.arguments.is_none()) =>
        {
            "a safe kernel fixes its block's shape: write a size, as in `Block<256>`"
        }
        _ => return Ok(()),
    };
    Err(syn::Error::new_spanned(ty, message))
}

/// Writes `'static` for elided lifetimes, and notes a lifetime that the user wrote.
#[derive(Default)]
struct StaticLifetimes {
    named: Option<Lifetime>,
}

impl VisitMut for StaticLifetimes {
    fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
        let written = reference.lifetime.replace(parse_quote!('static));
        self.named = self.named.take().or(written.filter(|lifetime| lifetime.ident != "_"));
        self.visit_type_mut(&mut reference.elem);
    }
}

/// The three views of a kernel's parameters.
#[derive(Default)]
pub struct Parameters {
    /// As the host passes them.
    pub handle: Vec<Type>,
    /// As the PTX declares them.
    pub entry: Vec<(TokenStream, TokenStream)>,
    /// As the body receives them.
    pub body: Vec<TokenStream>,
    /// For a safe kernel, each one's part of its fingerprint.
    prints: Vec<TokenStream>,
    scratch: Vec<Type>,
}

impl Parameters {
    /// A safe kernel's fingerprint.
    pub fn fingerprint(&self) -> TokenStream {
        let (ptxkit, prints) = (manifest::ptxkit(Span::call_site()), &self.prints);
        quote!(const { #ptxkit::__private::fingerprint("kernel", &[#(#prints),*]) })
    }

    fn bytes_of(scratch: &[Type]) -> TokenStream {
        let ptxkit = manifest::ptxkit(Span::call_site());
        quote!(0 #(+ <#scratch as #ptxkit::__private::ScratchToken>::BYTES)*)
    }

    pub fn scratch_bytes(&self) -> TokenStream {
        Self::bytes_of(&self.scratch)
    }

    pub fn of(function: &ItemFn, is_safe: bool) -> syn::Result<Self> {
        let mut parameters = Self::default();
        let types = function.sig.inputs.iter().filter_map(|input| match input {
            FnArg::Typed(typed) => Some(&*typed.ty),
            FnArg::Receiver(_) => None,
        });
        if is_safe && !types.clone().any(|ty| is_named(ty, &["Block"])) {
            let message = "a safe kernel fixes its block's shape: add a parameter such as `block: Block<256>`";
            return Err(syn::Error::new_spanned(&function.sig.ident, message));
        }
        // An earlier release had no such token, so other kernels may have a type of this name.
        let is_scratch = |ty: &Type| is_safe && is_named(ty, &["Scratch"]);
        let all_scratch: Vec<Type> = types.filter(|ty| is_scratch(ty)).cloned().collect();
        for (position, input) in function.sig.inputs.iter().enumerate() {
            let FnArg::Typed(typed) = input else {
                return Err(syn::Error::new_spanned(input, "a kernel cannot be a method"));
            };
            let mut ty = (*typed.ty).clone();
            if is_safe {
                check_for_safe_kernel(&ty)?;
            }
            // A check of the type that fails then points at the parameter.
            let span = Span::call_site().located_at(ty.span());
            let ptxkit = manifest::ptxkit(span);
            if is_scratch(&ty) {
                let token = quote_spanned!(span=> <#ty as #ptxkit::__private::ScratchToken>);
                let [offset, total] =
                    [&parameters.scratch, &all_scratch].map(|types| Self::bytes_of(types));
                let line = quote_spanned!(ty.span()=> ::core::line!());
                parameters
                    .body
                    .push(quote!(#token::declare::<_, { #line }>(#offset, #total, || ())));
                parameters.prints.push(quote!(#token::PRINT));
                parameters.scratch.push(ty);
                continue;
            }
            if is_named(&ty, &["Block", "Cluster"]) {
                parameters
                    .prints
                    .push(quote_spanned!(span=> <#ty as #ptxkit::__private::SafeToken>::PRINT));
                parameters
                    .body
                    .push(quote_spanned!(span=> <#ty as #ptxkit::__private::Token>::declare()));
                continue;
            }
            let mut lifetimes = StaticLifetimes::default();
            lifetimes.visit_type_mut(&mut ty);
            if let Some(lifetime) = lifetimes.named {
                let message = "an argument lives only as long as the launch: remove this lifetime";
                return Err(syn::Error::new_spanned(lifetime, message));
            }
            // A slice passed whole would become a blob of bytes, and its pointer would stay
            // generic. A part of size zero takes no PTX parameter.
            let (head, tail) = (format_ident!("head{position}"), format_ident!("tail{position}"));
            let parameter = quote_spanned!(span=> <#ty as #ptxkit::launch::Parameter>);
            parameters.entry.extend([
                (quote!(#head), quote!(#parameter::Head)),
                (quote!(#tail), quote!(#parameter::Tail)),
            ]);
            let earlier = &parameters.handle;
            let index = quote!({ 0 #(+ #ptxkit::__private::parts::<#earlier>())* });
            let value = quote_spanned!(span=> #parameter::assemble::<#index>(#head, #tail));
            let safe = quote_spanned!(span=> <#ty as #ptxkit::safe::SafeParameter>);
            // The loan keeps an alias from giving the body a `'static` reference. It is of a
            // temporary, since a local's name could be that of a constant of the user's.
            let launch = quote!(&::core::convert::identity(()));
            parameters.body.push(if is_safe {
                quote_spanned!(span=> #safe::lend(#value, #launch))
            } else {
                value
            });
            parameters.prints.push(quote_spanned!(span=> #safe::PRINT));
            parameters.handle.push(ty);
        }
        Ok(parameters)
    }
}
