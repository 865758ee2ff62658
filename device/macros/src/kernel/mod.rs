//! `#[kernel]`: a function becomes a typed handle, with the PTX entry points nested inside it.

mod conditions;
mod instances;
mod options;
mod parameters;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{ItemFn, ReturnType, parse_quote};

use crate::manifest;
use instances::Instance;
use options::Options;
use parameters::Parameters;

fn check_signature(function: &ItemFn) -> syn::Result<()> {
    let signature = &function.sig;
    let refuse = |part: &dyn quote::ToTokens, why: &str| Err(syn::Error::new_spanned(part, why));
    if let ReturnType::Type(_, ty) = &signature.output {
        return refuse(ty, "a kernel returns nothing: write the result to a `Global` parameter");
    }
    if signature.asyncness.is_some() || signature.constness.is_some() || signature.abi.is_some() {
        return refuse(signature, "a kernel is a plain `fn`: remove `async`, `const` or `extern`");
    }
    if !signature.ident.to_string().is_ascii() {
        return refuse(&signature.ident, "PTX names are ASCII: rename this kernel");
    }
    Ok(())
}

fn entry_point(instance: &Instance, options: &Options, parameters: &Parameters) -> TokenStream {
    let Instance { symbol, arguments, aliases, bindings } = instance;
    let Parameters { handle, entry, body, .. } = parameters;
    let ptxkit = manifest::ptxkit(Span::call_site());
    let checks = handle.iter().map(|ty| {
        let ptxkit = manifest::ptxkit(ty.span());
        quote_spanned!(ty.span()=> #ptxkit::__private::check_parameter::<#ty>();)
    });
    let directives = options.directives();
    let proof = options.is_safe.then(|| {
        let fingerprint = parameters.fingerprint();
        quote!(unsafe { #ptxkit::__private::ask_for_proof::<()>(#fingerprint) };)
    });
    let (names, types): (Vec<_>, Vec<_>) = entry.iter().cloned().unzip();
    let attributes = quote! {
        #[unsafe(export_name = #symbol)]
        #[allow(improper_ctypes_definitions, clippy::too_many_arguments, unused_unsafe)]
    };
    let block = quote!({
        #ptxkit::__private::check_back_end::<()>();
        #directives
        #proof
        unsafe { __ptxkit_body::#arguments(#(#body),*) }
    });
    quote! {
        #[allow(dead_code, non_camel_case_types)]
        const _: () = {
            #aliases
            {
                #bindings
                #(#checks)*

                #[cfg(target_arch = "nvptx64")]
                #ptxkit::__entry_point! {
                    { #attributes unsafe extern "ptx-kernel" fn __ptxkit_entry(#(#names: #types),*) #block }
                    // Rust-CUDA passes a struct or an array in a way of its own, which drops an alignment and
                    // fails on a size of zero. It leaves a tuple to rustc.
                    {
                        #attributes
                        #[nvvm_internal::kernel]
                        unsafe extern "C" fn __ptxkit_entry(#((#names,): (#types,)),*) #block
                    }
                }
            }
        };
    }
}

/// Tells `include_ptx!` which features the crate has on the host.
fn features(instances: &[Instance]) -> Option<TokenStream> {
    let ptxkit = manifest::ptxkit(Span::call_site());
    let features = manifest::features();
    let name = format!("{}/{}", std::env::var("CARGO_PKG_NAME").ok()?, instances.first()?.symbol);
    (!features.is_empty()).then(|| quote! {
        #[cfg(not(target_arch = "nvptx64"))]
        #[allow(unexpected_cfgs)]
        const _: () = {
            use #ptxkit::__private::{CompiledWith, key};
            pub struct Own;
            impl CompiledWith<{ key(#name) }, Own> for () {
                const FEATURES: &'static [u64] = &[#(#[cfg(feature = #features)] key(#features)),*];
            }
        };
    })
}

pub fn expand(options: TokenStream, function: TokenStream) -> syn::Result<TokenStream> {
    let function: ItemFn = syn::parse2(function)?;
    if let Some(both_ways) = conditions::split(&options, &function)? {
        return Ok(both_ways);
    }
    let options = Options::parse(options)?;
    let ptxkit = manifest::ptxkit(Span::call_site());
    check_signature(&function)?;
    if options.is_safe && matches!(function.sig.safety, syn::Safety::Unsafe(_)) {
        let message =
            "a safe kernel can ask nothing of its launch: remove `unsafe`, or remove `safe`";
        return Err(syn::Error::new_spanned(&function.sig.ident, message));
    }
    let parameters = Parameters::of(&function, options.is_safe)?;
    let instances = instances::list(&function.sig, &options.instances)?;

    let ItemFn { attrs, vis, mut sig, block, .. } = function;
    let mut generics = sig.generics.clone();
    let mut registry = quote!();
    let mut symbol = instances.first().map(|Instance { symbol, .. }| quote!(#symbol));
    if !generics.params.is_empty() {
        let (name, (_, arguments, _)) = (&sig.ident, sig.generics.split_for_impl());
        generics
            .make_where_clause()
            .predicates
            .push(parse_quote!(#name #arguments: #ptxkit::launch::Instance));
        symbol = Some(quote!(<#name #arguments as #ptxkit::launch::Instance>::NAME));
        registry = instances::registry(&vis, &sig, &instances);
    }

    let name = std::mem::replace(&mut sig.ident, format_ident!("__ptxkit_body"));
    let entry_points =
        instances.iter().map(|instance| entry_point(instance, &options, &parameters));
    let mut device_items = quote! {
        #[inline(always)]
        #[allow(dead_code, clippy::too_many_arguments)]
        #sig #block

        #(#entry_points)*
    };
    let mut needs = quote!(::core::option::Option::None);
    if let Some(min_sm) = &options.min_sm {
        device_items = quote!(#ptxkit::if_sm! { #min_sm { #device_items } });
        let arch = format!("sm_{min_sm}");
        needs = quote!(::core::option::Option::Some(#arch));
    }

    let features = features(&instances);
    let handle = &parameters.handle;
    let bounds = &generics.where_clause;
    let mut ty = quote!(#ptxkit::launch::Kernel);
    let mut value = quote!(#ptxkit::__private::handle(#symbol, #needs));
    if options.is_safe {
        let (fingerprint, bytes) = (parameters.fingerprint(), parameters.scratch_bytes());
        ty = quote!(#ptxkit::safe::SafeKernel);
        value = quote! {
            let kernel = #value;
            unsafe { #ptxkit::__private::safe_handle(kernel, #fingerprint, #ptxkit::__private::dynamic_bytes(#bytes)) }
        };
    }
    Ok(quote! {
        #registry

        #(#attrs)*
        #[allow(clippy::type_complexity, clippy::unnecessary_safety_doc, clippy::extra_unused_type_parameters)]
        #vis const fn #name #generics() -> #ty<(#(#handle,)*)> #bounds {
            #device_items
            #features
            #value
        }
    })
}
