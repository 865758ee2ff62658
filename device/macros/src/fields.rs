//! `#[derive(Fields)]`: a struct of parameters becomes one parameter.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Data, DataStruct, DeriveInput, Fields, parse_quote};

pub fn expand(item: DeriveInput) -> syn::Result<TokenStream> {
    let DeriveInput { vis, ident: name, mut generics, data, .. } = item;
    let Data::Struct(DataStruct { fields: Fields::Named(fields), .. }) = data else {
        return Err(syn::Error::new_spanned(
            name,
            "only a struct with named fields can derive `Fields`",
        ));
    };
    let ptxkit = crate::manifest::ptxkit(Span::call_site());
    let parameter = quote!(#ptxkit::launch::Parameter);
    let private = quote!(#ptxkit::__private);
    let names: Vec<_> = fields.named.iter().map(|field| &field.ident).collect();
    let types: Vec<_> = fields.named.iter().map(|field| &field.ty).collect();
    let visibilities = fields.named.iter().map(|field| &field.vis);
    let numbered =
        |stem: &str| Vec::from_iter((0..names.len()).map(|index| format_ident!("{stem}{index}")));
    let [hosts, heads, tails] = ["Argument", "head", "tail"].map(numbered);
    generics.make_where_clause().predicates.extend(
        types.iter().map(|ty| -> syn::WherePredicate { parse_quote!(#ty: #private::Field) }),
    );
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let host_name = format_ident!("{name}Arguments");
    let doc = format!("What the host passes for the fields of [`{name}`].");
    Ok(quote! {
        #[doc = #doc]
        #[allow(missing_docs, dead_code)]
        #vis struct #host_name<#(#hosts),*> {
            #(#visibilities #names: #hosts),*
        }

        const _: () = {
            #[repr(C)]
            pub struct __PtxkitParts #generics #bounds {
                #(#heads: <#types as #parameter>::Head, #tails: <#types as #parameter>::Tail,)*
            }

            impl #parameters #name #arguments #bounds {
                /// The argument for a parameter of this type.
                #[allow(dead_code)]
                #vis fn argument<#(#hosts),*>(
                    fields: #host_name<#(#hosts),*>,
                ) -> #ptxkit::safe::FieldArguments<Self, (#(#hosts,)*)> {
                    #private::field_arguments((#(fields.#names,)*))
                }
            }

            impl #parameters #ptxkit::launch::parameter::Sealed for #name #arguments #bounds {}

            impl #parameters #parameter for #name #arguments #bounds {
                type Head = __PtxkitParts #arguments;
                type Tail = ();

                #[inline(always)]
                unsafe fn assemble<const INDEX: usize>(parts: Self::Head, _: ()) -> Self {
                    unsafe { Self { #(#names: <#types as #parameter>::assemble::<INDEX>(parts.#heads, parts.#tails)),* } }
                }
            }

            unsafe impl #parameters #ptxkit::safe::SafeParameter for #name #arguments #bounds {
                const PRINT: u64 = #private::fingerprint("fields", &[#(<#types as #ptxkit::safe::SafeParameter>::PRINT),*]);
                type Lent<'launch> = Self;

                #[inline(always)]
                fn lend(self, _: &()) -> Self {
                    self
                }
            }

            unsafe impl #parameters #private::Field for #name #arguments #bounds {}

            unsafe impl #parameters #private::HasFields for #name #arguments #bounds {
                type Types = (#(#types,)*);
            }
        };
    })
}
