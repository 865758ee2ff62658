//! `#[cfg]` on a kernel's parameters.
//!
//! An attribute macro sees those before rustc has evaluated them. So the kernel is written once for
//! each outcome of the first condition, and rustc expands only the copy that holds.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Attribute, FnArg, ItemFn};

use crate::manifest;

fn attributes(input: &mut FnArg) -> &mut Vec<Attribute> {
    match input {
        FnArg::Typed(typed) => &mut typed.attrs,
        FnArg::Receiver(receiver) => &mut receiver.attrs,
    }
}

/// `None` if no parameter has a condition.
pub fn split(options: &TokenStream, function: &ItemFn) -> syn::Result<Option<TokenStream>> {
    let mut signature = function.sig.clone();
    let found = signature.inputs.iter_mut().enumerate().find_map(|(position, input)| {
        let index =
            attributes(input).iter().position(|attribute| attribute.path().is_ident("cfg"))?;
        Some((position, attributes(input).remove(index)))
    });
    let Some((position, attribute)) = found else { return Ok(None) };
    let condition = &attribute.meta.require_list()?.tokens;

    let with = ItemFn { sig: signature, ..function.clone() };
    let mut without = function.clone();
    let others = with.sig.inputs.iter().enumerate().filter(|(other, _)| *other != position);
    without.sig.inputs = others.map(|(_, input)| input.clone()).collect::<Punctuated<_, _>>();
    let ptxkit = manifest::ptxkit(Span::call_site());
    Ok(Some(quote! {
        #[cfg(#condition)]
        #[#ptxkit::kernel(#options)]
        #with

        #[cfg(not(all(#condition)))]
        #[#ptxkit::kernel(#options)]
        #without
    }))
}
