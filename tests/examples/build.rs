//! Collects the examples. `kernels.rs` gets the kernels among them, and `pages.rs` gets the Rust of
//! the manual as doctests.

use std::path::{Path, PathBuf};
use std::{env, fs};

use quote::ToTokens;
use syn::parse::Parser;
use syn::{Block, Item, Stmt, UseTree};

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The files at or under `path`, in order.
fn files(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else { return vec![path.to_owned()] };
    let mut entries: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries.iter().flat_map(|entry| files(entry)).collect()
}

fn doc_comments(source: &str) -> String {
    let comments = source.lines().filter_map(|line| {
        let line = line.trim_start();
        line.strip_prefix("///").or(line.strip_prefix("//!"))
    });
    comments.map(|comment| format!("{}\n", comment.strip_prefix(' ').unwrap_or(comment))).collect()
}

/// Each fenced block of Markdown whose label `is_rust`: that label, and the code with nothing hidden.
fn code_blocks(markdown: &str, is_rust: impl Fn(&str) -> bool) -> Vec<(String, String)> {
    let mut blocks = Vec::new();
    let mut lines = markdown.lines().map(str::trim_start);
    while let Some(label) = lines.find_map(|line| line.strip_prefix("```")) {
        let code = lines.by_ref().take_while(|line| *line != "```");
        let code =
            code.map(|line| format!("{}\n", line.strip_prefix("# ").unwrap_or(line))).collect();
        if is_rust(label) {
            blocks.push((label.to_owned(), code));
        }
    }
    blocks
}

fn is_for_the_host(item: &Item) -> bool {
    match item {
        Item::Use(import) => matches!(&import.tree, UseTree::Path(path)
            if ["std", "cudarc", "cust"].iter().any(|name| path.ident == name)
                || path.ident.to_string().starts_with("ptxkit_")),
        Item::Fn(function) => function.sig.ident == "main",
        _ => false,
    }
}

/// An example's items, without the statements that launch and check them.
fn device_side(code: &str) -> String {
    let statements = Block::parse_within
        .parse_str(code)
        .unwrap_or_else(|error| panic!("an example is not Rust: {error}\n{code}"));
    let items = statements.iter().filter_map(|statement| match statement {
        Stmt::Item(item) if !is_for_the_host(item) => Some(item.to_token_stream().to_string()),
        _ => None,
    });
    items.collect::<Vec<_>>().join("\n")
}

/// The three files of the tutorial's project as one program, with our PTX in place of its build's.
fn tutorial(blocks: &[(String, String)]) -> Vec<(String, String)> {
    let [(_, kernels), build_script, (label, main)] = blocks else {
        panic!("the tutorial should have its kernels, its build script and its `main`");
    };
    let main = main
        .replace(r#"include_kernels!("kernels")"#, "ptxkit_examples::kernels()")
        .replace("#[test]", "")
        .replace(
            "fn main() -> Result<(), Error> {",
            "fn main() -> Result<(), Error> { each_run_is_reversed()?;",
        );
    let program = format!("mod kernels {{\n{kernels}}}\n{main}");
    vec![(label.clone(), program), ("no_run".to_owned(), build_script.1.clone())]
}

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let [source, host, readme, docs] =
        ["device/src", "host/src/safe", "README.md", "docs"].map(|name| root.join(name));
    for path in [&source, &host, &readme, &docs] {
        println!("cargo::rerun-if-changed={}", path.display());
    }

    let mut examples = Vec::new();
    for path in [files(&source), files(&host)].concat() {
        for (_, code) in code_blocks(&doc_comments(&read(&path)), str::is_empty) {
            let is_checked = code.contains("ptxkit_examples::") && code.contains("assert");
            assert!(
                is_checked || !code.contains("#[kernel"),
                "an example in {} has a kernel, so it must launch that and assert a result:\n{code}",
                path.display()
            );
            examples.push(code);
        }
    }

    let mut pages = String::new();
    let manual = [readme].into_iter().chain(files(&docs));
    for path in manual.filter(|path| path.extension().is_some_and(|extension| extension == "md")) {
        let text = read(&path).replace("#![no_std]", "");
        let mut blocks = code_blocks(&text, |label| label.starts_with("rust"));
        examples.extend(blocks.iter().map(|(_, code)| code.clone()));
        let name = path.file_stem().unwrap().to_string_lossy().replace('-', "_").to_lowercase();
        if name == "getting_started" {
            blocks = tutorial(&blocks);
        }
        for (number, (label, code)) in blocks.iter().enumerate() {
            assert!(!label.contains("ignore"), "{} has Rust that is not compiled", path.display());
            let doc = format!("```{label}\n{code}```");
            pages += &format!("#[doc = {doc:?}]\nmod {name}_{number} {{}}\n");
        }
    }

    let with_kernels = examples.iter().filter(|code| code.contains("#[kernel"));
    let module = |(number, code): (usize, &String)| {
        format!("pub mod example_{number} {{\n{}\n}}\n", device_side(code))
    };
    let kernels: String = with_kernels.enumerate().map(module).collect();
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    fs::write(out.join("kernels.rs"), kernels).unwrap();
    fs::write(out.join("pages.rs"), pages).unwrap();
}
