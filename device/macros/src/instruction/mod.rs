//! `#[instruction]`: from one declaration to the `asm!` blocks, the gate and the docs.
//!
//! `asm!` takes only literal text, so every combination of modifiers gets a block of its own, and
//! a constant picks one. docs/adding-an-instruction.md describes the declaration.

mod body;
mod class;
mod condition;
mod manual;
mod operand;
mod template;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream, Parser};
use syn::{
    Attribute, Block, Ident, ItemFn, LitFloat, LitInt, LitStr, Signature, Token, Visibility,
    parse_quote,
};

use condition::Condition;
use template::{Form, Template};

/// What the compiler must assume of an instruction.
#[derive(Clone, Copy)]
enum Effect {
    /// The result depends on the operands and the thread alone.
    Pure,
    /// The result also depends on memory that no other thread is writing.
    Reads,
    /// It touches no memory, but each execution counts.
    Volatile,
    /// It writes memory, or orders accesses to it.
    Memory,
}

impl Effect {
    fn asm_options(self) -> TokenStream {
        match self {
            Self::Pure => quote!(pure, nomem, nostack),
            // With `pure`, LLVM moves a load and drops its source line. ptxas still merges loads.
            Self::Reads => quote!(readonly, nostack),
            Self::Volatile => quote!(nomem, nostack),
            Self::Memory => quote!(nostack),
        }
    }
}

struct Declaration {
    template: Template,
    effect: Effect,
    convergent: bool,
    /// Such as `90` or `90a`.
    sm: Option<String>,
    /// A version of PTX, and the forms that need it.
    versions: Vec<(String, Condition)>,
    /// The combinations that PTX does not have.
    exceptions: Vec<Condition>,
}

impl Declaration {
    /// Markers from which the build step works out the module's `.version`.
    fn version_markers(&self, form: &Form) -> String {
        let needed = self.versions.iter().filter(|(_, condition)| condition.holds(form));
        needed.map(|(version, _)| format!("\n\t// ptxkit-version: {version}")).collect()
    }

    fn needs(&self) -> String {
        let mut text = match &self.sm {
            Some(sm) => format!("Needs sm_{sm}."),
            None => "Runs on every architecture.".to_owned(),
        };
        for (version, condition) in &self.versions {
            text += &match condition.description.as_str() {
                "" => format!(" Needs PTX {version}."),
                forms => format!(" With {forms}, it needs PTX {version}."),
            };
        }
        text
    }
}

impl Parse for Declaration {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let text: LitStr = input.parse()?;
        let complain = |message: &str| syn::Error::new(text.span(), message);
        let template = Template::parse(&text.value()).map_err(|message| complain(&message))?;
        let condition = |text: LitStr| {
            Condition::parse(&text.value(), &template)
                .map_err(|why| syn::Error::new(text.span(), why))
        };
        let mut effect = None;
        let mut convergent = false;
        let mut sm = None;
        let mut versions = Vec::new();
        let mut exceptions = Vec::new();
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            let word: Ident = input.parse()?;
            match word.to_string().as_str() {
                "pure" => effect = Some(Effect::Pure),
                "reads" => effect = Some(Effect::Reads),
                "volatile" => effect = Some(Effect::Volatile),
                "writes" | "orders" => effect = Some(Effect::Memory),
                "convergent" => convergent = true,
                "sm" => {
                    input.parse::<Token![=]>()?;
                    sm = Some(input.parse::<LitInt>()?.to_string());
                }
                "ptx" => {
                    input.parse::<Token![=]>()?;
                    let version = input.parse::<LitFloat>()?.to_string();
                    let forms = match input.parse::<Option<Token![if]>>()? {
                        Some(_) => input.parse()?,
                        None => LitStr::new("", word.span()),
                    };
                    versions.push((version, condition(forms)?));
                }
                "except" => {
                    input.parse::<Token![=]>()?;
                    exceptions.push(condition(input.parse()?)?);
                }
                _ => return Err(syn::Error::new(word.span(), "unknown property")),
            }
        }
        let effect = effect.ok_or_else(|| {
            complain("state the effect: `pure`, `reads`, `volatile`, `writes` or `orders`")
        })?;
        if convergent && matches!(effect, Effect::Pure | Effect::Reads) {
            return Err(complain("a convergent instruction must not be merged or dropped"));
        }
        if matches!(effect, Effect::Pure | Effect::Volatile) && text.value().starts_with("ld") {
            return Err(complain("a load touches memory: say `reads` or `orders`"));
        }
        Ok(Self { template, effect, convergent, sm, versions, exceptions })
    }
}

/// A function whose body, if it has one, computes the same result on the host.
struct Function {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    signature: Signature,
    host_body: Option<Block>,
}

impl Parse for Function {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        Ok(Self {
            attributes: input.call(Attribute::parse_outer)?,
            visibility: input.parse()?,
            signature: input.parse()?,
            host_body: match input.parse::<Option<Token![;]>>()? {
                Some(_) => None,
                None => Some(input.parse()?),
            },
        })
    }
}

/// Expands what [`expand`] leaves for the device: a declaration in parentheses, then a signature.
pub fn expand_forms(tokens: TokenStream) -> syn::Result<TokenStream> {
    let parser = |input: ParseStream| {
        let declaration;
        syn::parenthesized!(declaration in input);
        body::on_device(&declaration.parse()?, &input.parse()?)
    };
    parser.parse2(tokens)
}

fn link(signature: &Signature) -> syn::Result<TokenStream> {
    let link = manual::link(&signature.ident.to_string()).ok_or_else(|| {
        let cure =
            "name the function after its instruction, and list that in the macro's manual.rs";
        syn::Error::new_spanned(&signature.ident, format!("no section of the ISA is known: {cure}"))
    })?;
    Ok(quote!(#[doc = #link]))
}

/// Expands `#[isa_link]`.
pub fn with_link(function: ItemFn) -> syn::Result<TokenStream> {
    let ItemFn { attrs, vis, sig, block, .. } = function;
    let link = link(&sig)?;
    Ok(quote!(#(#attrs)* #link #vis #sig #block))
}

pub fn expand(arguments: TokenStream, function: TokenStream) -> syn::Result<TokenStream> {
    let declaration: Declaration = syn::parse2(arguments.clone())?;
    let Function { attributes, visibility, mut signature, host_body } = syn::parse2(function)?;
    // A second macro, so that a host build does not pay for thousands of forms.
    let device_body = quote!(::ptxkit_macros::instruction_forms! { (#arguments) #signature });

    // Half of all forms are `wgmma`s, and no other architecture should wait for rustc to check them.
    let is_device = match declaration.sm.as_deref() {
        Some("90a") => quote!(any(target_feature = "sm_90a", target_feature = "compute_90a")),
        _ => quote!(target_arch = "nvptx64"),
    };

    let syntax = declaration.template.syntax();
    let checks = immediate_checks(&host_body);
    let host_body = match &host_body {
        Some(body) if checks.is_none() => quote!(#body),
        _ => quote!(crate::raw::support::not_on_host(#syntax)),
    };
    if let Some(sm) = &declaration.sm {
        let gate = format_ident!("Sm{sm}");
        let bounds = &mut signature.generics.make_where_clause().predicates;
        bounds.push(parse_quote!(for<'gate> crate::types::arch::Target: crate::types::arch::#gate));
    }
    let reference = format!("\n# PTX\n```text\n{syntax}\n```\n{}", declaration.needs());
    let alias = Some(declaration.template.search_name()).filter(|alias| signature.ident != alias);
    let aliases = alias.iter();
    let link = matches!(visibility, Visibility::Public(_)).then(|| link(&signature)).transpose()?;

    Ok(quote! {
        #(#attributes)*
        #[doc = #reference]
        #link
        #(#[doc(alias = #aliases)])*
        #[inline(always)]
        #[allow(unused_variables, clippy::pointers_in_nomem_asm_block)]
        #visibility #signature {
            #checks
            #[cfg(#is_device)]
            { #device_body }
            #[cfg(all(target_arch = "nvptx64", not(#is_device)))]
            { ::core::unreachable!("the gate keeps this architecture out") }
            #[cfg(not(target_arch = "nvptx64"))]
            #host_body
        }
    })
}

/// A body that is one `const` block checks the immediates, on both targets.
fn immediate_checks(body: &Option<Block>) -> Option<TokenStream> {
    match body.as_ref()?.stmts.as_slice() {
        [syn::Stmt::Expr(checks @ syn::Expr::Const(_), _)] => Some(quote!(#checks;)),
        _ => None,
    }
}
