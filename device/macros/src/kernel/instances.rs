//! The entry points of a kernel: one for each instance of a generic kernel, and else one.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{AngleBracketedGenericArguments, GenericParam, Signature, Visibility};

use crate::manifest;

pub struct Instance {
    /// The name in the PTX.
    pub symbol: String,
    /// The generic arguments, in angle brackets.
    pub arguments: TokenStream,
    /// Items that name each argument. They stand outside the scope of `bindings`, where an argument
    /// that is spelt like a parameter would mean something else than it does to the handle.
    pub aliases: TokenStream,
    /// Items that give each generic parameter's name its value.
    pub bindings: TokenStream,
}

pub fn list(
    signature: &Signature,
    given: &[AngleBracketedGenericArguments],
) -> syn::Result<Vec<Instance>> {
    let name = signature.ident.unraw().to_string();
    let parameters = &signature.generics.params;
    if given.is_empty() {
        if !parameters.is_empty() {
            let message =
                "list what to build this kernel for: `#[kernel(instances(<f32>, <u32>))]`";
            return Err(syn::Error::new_spanned(parameters, message));
        }
        let (aliases, bindings) = Default::default();
        return Ok(vec![Instance { symbol: name, arguments: quote!(<>), aliases, bindings }]);
    }
    let mut instances: Vec<Instance> = Vec::new();
    for arguments in given {
        let refuse = |why: &str| Err(syn::Error::new_spanned(arguments, why));
        if arguments.args.len() != parameters.len() {
            return refuse("give one argument for each of the kernel's generic parameters");
        }
        let mut aliases = TokenStream::new();
        let mut bindings = TokenStream::new();
        for (position, (parameter, value)) in parameters.iter().zip(&arguments.args).enumerate() {
            let alias = format_ident!("__PTXKIT_ARGUMENT_{position}");
            match parameter {
                GenericParam::Type(syn::TypeParam { ident, .. }) => {
                    aliases.extend(quote!(type #alias = #value;));
                    bindings.extend(quote!(type #ident = #alias;));
                }
                GenericParam::Const(syn::ConstParam { ident, ty, .. }) => {
                    aliases.extend(quote!(const #alias: #ty = #value;));
                    bindings.extend(quote!(const #ident: #ty = #alias;));
                }
                GenericParam::Lifetime(_) => return refuse("a kernel has no lifetime parameters"),
            }
        }
        let text = format!("{name} {}", arguments.args.to_token_stream());
        let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        let symbol = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
        if instances.iter().any(|earlier| earlier.symbol == symbol) {
            return refuse(&format!("two instances would be named `{symbol}`: use a type alias"));
        }
        instances.push(Instance { symbol, arguments: quote!(#arguments), aliases, bindings });
    }
    Ok(instances)
}

/// A type with the name and the parameters of a generic kernel, which has `Instance` for each
/// instance. So a handle to one that was never built does not compile.
pub fn registry(
    visibility: &Visibility,
    signature: &Signature,
    instances: &[Instance],
) -> TokenStream {
    let name = &signature.ident;
    let ptxkit = manifest::ptxkit(Span::call_site());
    let parameters = signature.generics.params.iter().map(|parameter| match parameter {
        GenericParam::Type(syn::TypeParam { ident, .. }) => quote!(#ident),
        other => quote!(#other),
    });
    let types = signature.generics.type_params().map(|parameter| &parameter.ident);
    let implementations = instances.iter().map(|Instance { symbol, arguments, .. }| {
        quote!(impl #ptxkit::launch::Instance for #name #arguments { const NAME: &'static str = #symbol; })
    });
    quote! {
        #[doc(hidden)]
        #[allow(non_camel_case_types, dead_code)]
        #visibility struct #name<#(#parameters),*> { types: ::core::marker::PhantomData<(#(#types,)*)> }
        #(#implementations)*
    }
}
