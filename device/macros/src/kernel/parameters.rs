//! A kernel's parameters.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{FnArg, ItemFn, Lifetime, Type, TypeReference, parse_quote};

use crate::manifest;

/// Tokens are told apart by name, since the handle's type must leave them out.
fn is_token(ty: &Type) -> bool {
    match ty {
        Type::Group(group) => is_token(&group.elem),
        Type::Path(path) => path
            .path
            .segments
            .last()
            .is_some_and(|last| last.ident == "Block" || last.ident == "Cluster"),
        _ => false,
    }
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
    pub entry: Vec<TokenStream>,
    /// As the body receives them.
    pub body: Vec<TokenStream>,
}

impl Parameters {
    pub fn of(function: &ItemFn) -> syn::Result<Self> {
        let mut parameters = Self::default();
        for (position, input) in function.sig.inputs.iter().enumerate() {
            let FnArg::Typed(typed) = input else {
                return Err(syn::Error::new_spanned(input, "a kernel cannot be a method"));
            };
            let mut ty = (*typed.ty).clone();
            // A check of the type that fails then points at the parameter.
            let span = Span::call_site().located_at(ty.span());
            let ptxkit = manifest::ptxkit(span);
            if is_token(&ty) {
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
            parameters.entry.push(quote!(#head: #parameter::Head, #tail: #parameter::Tail));
            let earlier = &parameters.handle;
            let index = quote!({ 0 #(+ #ptxkit::__private::parts::<#earlier>())* });
            parameters
                .body
                .push(quote_spanned!(span=> #parameter::assemble::<#index>(#head, #tail)));
            parameters.handle.push(ty);
        }
        Ok(parameters)
    }
}
