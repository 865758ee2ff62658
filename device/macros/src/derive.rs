//! `#[derive(Shuffle)]` and `#[derive(Plain)]`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::{Data, DeriveInput, Generics, Member, Meta, Token, Type, parse_quote};

/// The fields of a struct, and its generics with `bound` required of each field.
fn fields_with_bound(
    item: &DeriveInput,
    bound: &TokenStream,
) -> syn::Result<(Vec<Member>, Vec<Type>, Generics)> {
    let Data::Struct(data) = &item.data else {
        let message = "only a struct can derive this: in an enum or a union, some bit patterns \
                       are not values; store the variant as an integer in a struct";
        return Err(syn::Error::new_spanned(&item.ident, message));
    };
    let types: Vec<Type> = data.fields.iter().map(|field| field.ty.clone()).collect();
    let mut generics = item.generics.clone();
    for ty in &types {
        generics.make_where_clause().predicates.push(parse_quote!(#ty: #bound));
    }
    generics.make_where_clause().predicates.push(parse_quote!(Self: ::core::marker::Copy));
    Ok((data.fields.members().collect(), types, generics))
}

pub fn shuffle(item: DeriveInput) -> syn::Result<TokenStream> {
    let ptxkit = crate::manifest::ptxkit(Span::call_site());
    let shuffle = quote!(#ptxkit::warp::Shuffle);
    let (members, types, generics) = fields_with_bound(&item, &shuffle)?;
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let name = &item.ident;
    Ok(quote! {
        #[automatically_derived]
        unsafe impl #parameters #shuffle for #name #arguments #bounds {
            const PARTS: #ptxkit::__private::Parts =
                #ptxkit::__private::Parts::NONE #(.and(<#types as #shuffle>::PARTS))*;

            #[inline(always)]
            fn pack(self, __words: &mut #ptxkit::__private::Packer<'_>) {
                #(#shuffle::pack(self.#members, __words);)*
            }

            #[inline(always)]
            fn unpack(__words: &mut #ptxkit::__private::Packer<'_>) -> Self {
                Self { #(#members: #shuffle::unpack(__words)),* }
            }
        }
    })
}

fn has_fixed_layout(item: &DeriveInput) -> syn::Result<bool> {
    for attribute in item.attrs.iter().filter(|attribute| attribute.path().is_ident("repr")) {
        let hints = attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?;
        if hints.iter().any(|hint| hint.path().is_ident("C") || hint.path().is_ident("transparent"))
        {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn plain(item: DeriveInput) -> syn::Result<TokenStream> {
    let ptxkit = crate::manifest::ptxkit(Span::call_site());
    let plain = quote!(#ptxkit::mem::Plain);
    let (members, types, mut generics) = fields_with_bound(&item, &plain)?;
    if !has_fixed_layout(&item)? {
        let message = "add `#[repr(C)]`: without it the host and the GPU may order these fields \
                       differently";
        return Err(syn::Error::new_spanned(item.ident.to_token_stream(), message));
    }
    generics.make_where_clause().predicates.push(parse_quote!(Self: 'static));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let name = &item.ident;
    Ok(quote! {
        #[automatically_derived]
        unsafe impl #parameters #plain for #name #arguments #bounds {
            const HAS_PADDING: bool = #(<#types as #plain>::HAS_PADDING ||)*
                ::core::mem::size_of::<Self>() != 0 #(+ ::core::mem::size_of::<#types>())*;

            fn is_data(__offset: usize) -> bool {
                #(#ptxkit::__private::is_data_of_field::<#types>(
                    __offset,
                    ::core::mem::offset_of!(Self, #members),
                ) ||)* false
            }
        }
    })
}
