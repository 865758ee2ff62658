//! The forms that the device crate declares, read from what its macros expand to.

use std::collections::BTreeSet;
use std::env;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cargo_metadata::Message;

use super::shape::shape;

/// One function with `#[instruction]`.
#[derive(Debug)]
pub struct Function {
    /// Its name in Rust.
    pub name: String,
    /// The architecture that its gate names, such as `90a`.
    pub sm: Option<String>,
    /// The shape of each of its `asm!` blocks.
    pub forms: BTreeSet<String>,
}

fn output_of(command: &mut Command) -> Result<String> {
    let output = command.current_dir(crate::workspace::root()).output()?;
    let complaints = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed:\n{complaints}");
    Ok(String::from_utf8(output.stdout)?)
}

/// The device crate after macro expansion. That needs no `core` for the GPU, only its `cfg`.
fn expansion() -> Result<String> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    let messages =
        output_of(cargo.args(["build", "-p", "ptxkit-macros", "--message-format=json"]))?;
    let macros =
        Message::parse_stream(messages.as_bytes()).flatten().find_map(|message| match message {
            Message::CompilerArtifact(built) if built.target.name == "ptxkit_macros" => {
                built.filenames.into_iter().next()
            }
            _ => None,
        });
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    rustc.env("RUSTC_BOOTSTRAP", "1").args(["device/src/lib.rs", "--crate-name=ptxkit"]);
    rustc.args(["--crate-type=lib", "--edition=2024", "-Zunpretty=expanded"]);
    rustc.args(["-Aexplicit_builtin_cfgs_in_flags", "--cfg=target_arch=\"nvptx64\""]);
    rustc.arg("--cfg=target_feature=\"sm_90a\"");
    output_of(
        rustc.arg(format!("--extern=ptxkit_macros={}", macros.context("cargo built no macros")?)),
    )
}

/// The shape of the block whose text, from its opening quote on, this is.
fn block_shape(block: &str) -> Option<String> {
    let (template, rest) = block.split_once("\",")?;
    let mut text = template.replace("{{", "\u{1}").replace("\\n", " ").replace("\\t", " ");
    for (index, operand) in rest.split_once("options(")?.0.split(',').enumerate() {
        let is_constant = operand.split_whitespace().next() == Some("const");
        text = text.replace(&format!("{{{index}}}"), if is_constant { "0" } else { "%r0" });
    }
    Some(shape(&text.replace('\u{1}', "{").replace("}}", "}")))
}

/// Reads the function that follows the docs which `#[instruction]` writes.
fn function(text: &str) -> Option<Function> {
    let (docs, rest) = text.split_once("#[inline(always)]")?;
    let indent = docs.rsplit('\n').next()?;
    let body = rest.split(&format!("\n{indent}}}")).next()?;
    let name = body.split_once("fn ")?.1.split(['<', '(']).next()?.to_owned();
    let sm = docs.split_once("Needs sm_").and_then(|(_, rest)| rest.split('.').next());
    let forms = body.split("asm!(\"").skip(1).map(block_shape).collect::<Option<BTreeSet<_>>>()?;
    (!forms.is_empty()).then(|| Function { name, sm: sm.map(str::to_owned), forms })
}

/// Every function with `#[instruction]`.
pub fn declared() -> Result<Vec<Function>> {
    let read = |text: &str| {
        let start: String = text.chars().take(200).collect();
        function(text).with_context(|| format!("cannot read the declaration of {start}"))
    };
    let functions: Vec<Function> =
        expansion()?.split(r"\n# PTX\n```text\n").skip(1).map(read).collect::<Result<_>>()?;
    ensure!(!functions.is_empty(), "the device crate's expansion has no declarations");
    Ok(functions)
}
