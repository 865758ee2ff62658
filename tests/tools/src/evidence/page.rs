//! docs/instructions.md.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use ptxkit_build::Arch;

use super::required::{CUDA_PTX, rows};
use super::shape::subject;
use super::{Contents, Found, Function, Place};

/// The modifiers that belong to the name of a family, where they follow the mnemonic.
const IN_NAME: [&str; 14] = [
    "approx",
    "async",
    "bulk",
    "cluster",
    "ld_reduce",
    "mbarrier",
    "mma_async",
    "prefetch",
    "proxy",
    "red",
    "reduce",
    "st",
    "tensor",
    "warp",
];

fn family(form: &str) -> String {
    let subject = subject(form);
    if subject.starts_with('%') {
        return "special registers".to_owned();
    } else if subject.contains(".cc.") {
        return "carry chains".to_owned();
    }
    let mut words = subject.split('.');
    let mnemonic = words.next();
    let name: Vec<&str> =
        mnemonic.into_iter().chain(words.take_while(|word| IN_NAME.contains(word))).collect();
    name.join(".")
}

#[derive(Default)]
struct Row<'a> {
    /// Those of the functions, as a number and a name.
    gates: BTreeSet<(u32, &'a str)>,
    functions: BTreeSet<&'a str>,
    /// Whether each ran on a card, ran on the simulator, or is only in a kernel.
    forms: BTreeMap<&'a str, [bool; 3]>,
}

impl Row<'_> {
    fn counts(&self) -> [usize; 4] {
        let count = |column: usize| self.forms.values().filter(|evidence| evidence[column]).count();
        [self.forms.len(), count(0), count(1), count(2)]
    }

    fn text(&self, family: &str) -> String {
        let gates: Vec<&str> = self.gates.iter().map(|&(_, name)| name).collect();
        let sm = match gates.split_first() {
            Some((first, rest)) if !rest.is_empty() => {
                format!("{first} (some {})", rest.join(", "))
            }
            _ => gates.concat(),
        };
        let [forms, gpu, simulator, assembled] = self.counts();
        let functions = self.functions.len();
        let family = if family.contains(' ') { family.to_owned() } else { format!("`{family}`") };
        format!("| {family} | {sm} | {functions} | {forms} | {gpu} | {simulator} | {assembled} |\n")
    }
}

/// The text of the page, given what the kernels for sm_90a contain.
pub fn page(functions: &[Function], found: &Found) -> Result<String> {
    let contents = Contents::new(functions, found);
    let shapes = found.shapes();
    let runs = [contents.launched(Place::Gpu)?, contents.launched(Place::Simulator)?];
    let card = runs[0].source.split(", built for").next().unwrap_or_default();
    let mut families = BTreeMap::<String, Row>::new();
    for function in functions {
        let sm = function.sm.as_deref().unwrap_or("any");
        for form in &function.forms {
            let row = families.entry(family(form)).or_default();
            row.gates.insert((sm.trim_end_matches('a').parse().unwrap_or(0), sm));
            row.functions.insert(&function.name);
            let [gpu, simulator] = runs.each_ref().map(|run| run.forms.contains(form.as_str()));
            let is_idle = shapes.contains(form.as_str()) && !gpu && !simulator;
            row.forms.insert(form, [gpu, simulator, is_idle]);
        }
    }
    let table: String = families.iter().map(|(family, row)| row.text(family)).collect();
    let [forms, gpu, simulator, assembled] =
        [0, 1, 2, 3].map(|column| families.values().map(|row| row.counts()[column]).sum::<usize>());
    let offered = rows(CUDA_PTX, Arch::SM_90A).count();
    let covered = rows(CUDA_PTX, Arch::SM_90A).filter(|form| found.has(form)).count();
    Ok(format!(
        "\
# Instructions

<!-- Written by `cargo xtask evidence`. Do not edit. -->

`ptxkit::raw` declares {forms} forms of PTX instructions. A form is one opcode with all its modifiers
and the kinds of its operands. The check kernels hold {covered} of the {offered} opcodes and special
registers that NVIDIA's `cuda::ptx` offers up to sm_90a and PTX 9.0. Blackwell's own instructions are
not covered.

The counts come from the PTX of the check kernels for sm_90a, and from records of the launches in one
run on a card and one on the simulator. A kernel whose forms have changed since its record does not count.

| column | a form counts if it is in a kernel that |
|---|---|
| GPU | was launched on an {card}, by a check that did not fail |
| simulator | was launched on the simulator, by a check that did not fail |
| assembled only | ptxas assembles, and that neither run launched |

`multimem` is assembled, not run, since it needs several cards. A hint to a cache is shown to run and to
leave results intact. Some types and modifiers need a newer architecture than their function: rustdoc
gives those.

| family | minimum SM | functions | forms | GPU | simulator | assembled only |
|---|---|--:|--:|--:|--:|--:|
{table}| all | | {} | {forms} | {gpu} | {simulator} | {assembled} |

To renew the records, give `cargo xtask test-gpu` and `cargo xtask verify --seed 0` the option
`--record FILE`, and pass the files to `cargo xtask evidence --gpu FILE --simulator FILE`.

`cargo test -p ptxkit-test-tools` fails if this page is stale, if a declared form is in no kernel, or if
the kernels for sm_80, sm_90a, sm_100 or sm_120 lack a form of the lists in `tests/tools/data`.
",
        functions.len()
    ))
}

/// One line for each function that has forms which are in no kernel.
pub fn unused(functions: &[Function], found: &Found) -> Vec<String> {
    let shapes = found.shapes();
    let line = |function: &Function| {
        let forms = function.forms.iter().filter(|form| !shapes.contains(form.as_str()));
        let missing: Vec<&str> = forms.map(|form| subject(form)).collect();
        let count = missing.len();
        let all = function.forms.len();
        let examples = missing[..count.min(3)].join(", ");
        (count > 0).then(|| format!("raw::{}: {count} of {all}, such as {examples}", function.name))
    };
    functions.iter().filter_map(line).collect()
}
