//! The macros of `ptxkit`. Use them through that crate, which documents them.

mod derive;
mod fields;
mod gate;
mod instruction;
mod kernel;
mod manifest;

use proc_macro::TokenStream;

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}

#[allow(missing_docs, reason = "documented where ptxkit exports it")]
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    finish(kernel::expand(options.into(), function.into()))
}

#[allow(missing_docs, reason = "documented where ptxkit exports it")]
#[proc_macro_derive(Shuffle)]
pub fn derive_shuffle(item: TokenStream) -> TokenStream {
    finish(syn::parse(item).and_then(derive::shuffle))
}

#[allow(missing_docs, reason = "documented where ptxkit exports it")]
#[proc_macro_derive(Plain)]
pub fn derive_plain(item: TokenStream) -> TokenStream {
    finish(syn::parse(item).and_then(derive::plain))
}

#[allow(missing_docs, reason = "documented where ptxkit exports it")]
#[proc_macro_derive(Fields)]
pub fn derive_fields(item: TokenStream) -> TokenStream {
    finish(syn::parse(item).and_then(fields::expand))
}

/// Declares one function of `ptxkit::raw`. It works only inside that crate.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn instruction(declaration: TokenStream, function: TokenStream) -> TokenStream {
    finish(instruction::expand(declaration.into(), function.into()))
}

/// Links a hand-written function of `ptxkit::raw` to the ISA, as `#[instruction]` does by itself.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn isa_link(_: TokenStream, function: TokenStream) -> TokenStream {
    finish(syn::parse(function).and_then(instruction::with_link))
}

/// The device's half of `#[instruction]`.
#[doc(hidden)]
#[proc_macro]
pub fn instruction_forms(tokens: TokenStream) -> TokenStream {
    finish(instruction::expand_forms(tokens.into()))
}

/// Makes too old an architecture a clear error for a method. It is for `ptxkit` alone.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn gate_methods(_: TokenStream, item: TokenStream) -> TokenStream {
    finish(syn::parse(item).and_then(gate::expand))
}
