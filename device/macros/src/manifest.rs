//! What the macros need to know from the `Cargo.toml` of the crate that uses them.

use std::path::PathBuf;
use std::{env, fs};

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote_spanned;
use toml_edit::{Document, Item};

/// The path of ptxkit, which a manifest can rename. Errors about it point at `span`.
pub fn ptxkit(span: Span) -> TokenStream {
    let name = match crate_name("ptxkit") {
        Ok(FoundCrate::Name(name)) => name,
        _ => "ptxkit".to_owned(),
    };
    let name = Ident::new(&name, span);
    quote_spanned!(span=> ::#name)
}

fn entries(table: Option<&Item>) -> impl Iterator<Item = (&str, &Item)> {
    table.and_then(Item::as_table_like).into_iter().flat_map(|table| table.iter())
}

/// The names that can be features, as those of optional dependencies can.
pub fn features() -> Vec<String> {
    let path =
        env::var_os("CARGO_MANIFEST_DIR").map(|folder| PathBuf::from(folder).join("Cargo.toml"));
    let manifest = path.and_then(|path| Document::parse(fs::read_to_string(path).ok()?).ok());
    let Some(root) = manifest.as_ref().map(Document::as_item) else { return Vec::new() };
    let sections = entries(root.get("target")).map(|(_, section)| section).chain([root]);
    let dependencies = sections.flat_map(|section| entries(section.get("dependencies")));
    let optional = dependencies.filter(|(_, entry)| entry.get("optional").is_some());
    entries(root.get("features")).chain(optional).map(|(name, _)| name.to_owned()).collect()
}
