//! What stands in the parentheses of `#[kernel(..)]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::parse::{Parse, Parser};
use syn::spanned::Spanned;
use syn::{AngleBracketedGenericArguments, Expr, LitInt, Token};

#[derive(Default)]
pub struct Options {
    pub is_safe: bool,
    max_threads: Option<Expr>,
    min_blocks: Option<Expr>,
    max_registers: Option<Expr>,
    pub min_sm: Option<LitInt>,
    pub instances: Vec<AngleBracketedGenericArguments>,
}

impl Options {
    pub fn parse(tokens: TokenStream) -> syn::Result<Self> {
        let mut options = Self::default();
        let parser = syn::meta::parser(|option| {
            let name = option.path.require_ident()?.to_string();
            let repeated = match name.as_str() {
                "safe" => std::mem::replace(&mut options.is_safe, true),
                "max_threads" => options.max_threads.replace(option.value()?.parse()?).is_some(),
                "min_blocks" => options.min_blocks.replace(option.value()?.parse()?).is_some(),
                "max_registers" => {
                    options.max_registers.replace(option.value()?.parse()?).is_some()
                }
                "min_sm" => options.min_sm.replace(option.value()?.parse()?).is_some(),
                "instances" => {
                    let list;
                    syn::parenthesized!(list in option.input);
                    let was_given = !options.instances.is_empty();
                    options.instances.extend(list.parse_terminated(Parse::parse, Token![,])?);
                    was_given
                }
                _ => {
                    return Err(option.error(
                        "expected `safe`, `max_threads`, `min_blocks`, `max_registers`, `min_sm` or \
                         `instances`; shapes are parameters, such as `Block<256>` and `Cluster<4>`",
                    ));
                }
            };
            if repeated { Err(option.error("this option is given twice")) } else { Ok(()) }
        });
        parser.parse2(tokens)?;
        Ok(options)
    }

    /// Calls that leave markers in the PTX, which the build step turns into directives.
    pub fn directives(&self) -> TokenStream {
        let marker = |function: &str, value: &Option<Expr>| {
            let function = format_ident!("{function}");
            value.as_ref().map(|value| {
                let ptxkit = crate::manifest::ptxkit(value.span());
                quote_spanned!(value.span()=> #ptxkit::__private::#function::<{ #value }>();)
            })
        };
        let markers = [
            marker("max_threads", &self.max_threads),
            marker("min_blocks", &self.min_blocks),
            marker("max_registers", &self.max_registers),
        ];
        quote!(#(#markers)*)
    }
}
