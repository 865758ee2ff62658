//! PTX that runs forms of the ALU on operands from a buffer.
//!
//! The forms of one kernel have the same sources, so it loads them once, and the driver's compiler
//! sees little more than one instruction and one store for each form.

use std::collections::BTreeMap;

use ptxkit_alu::{Operation, Type};

/// More forms in a kernel take the driver's compiler longer for each.
const FORMS_IN_KERNEL: usize = 64;

/// One instruction to try.
#[derive(Clone, Copy)]
pub struct Probe {
    pub operation: Operation,
    /// The truth table of a `lop3`, which must be an immediate.
    table: Option<u8>,
}

/// A kernel takes the sources, the results and the number of threads. Source `s` of thread `t` is
/// word `s * threads + t`, and the results of its probes are laid out in the same way.
pub struct Kernel {
    pub name: String,
    pub probes: Vec<Probe>,
}

fn register_type(ty: Type) -> String {
    if ty == Type::Pred { "pred".to_owned() } else { format!("b{}", ty.bits()) }
}

/// Every form that this architecture has.
pub fn kernels(sm: u32) -> Vec<Kernel> {
    let mut by_sources = BTreeMap::<String, Vec<Probe>>::new();
    for operation in ptxkit_alu::forms().filter(|form| form.minimum_sm() <= sm) {
        let tables = match operation.opcode() {
            "lop3.b32" => (0..=255).map(Some).collect(),
            "lop3.and.b32" | "lop3.or.b32" => [0x00, 0x80, 0x96, 0xe8].map(Some).to_vec(),
            _ => vec![None],
        };
        let probes = by_sources.entry(format!("{:?}", operation.sources())).or_default();
        probes.extend(tables.into_iter().map(|table| Probe { operation, table }));
    }
    let chunks = by_sources.values().flat_map(|probes| probes.chunks(FORMS_IN_KERNEL));
    let kernel = |(index, probes): (usize, &[Probe])| Kernel {
        name: format!("probes_{index}"),
        probes: probes.to_vec(),
    };
    chunks.enumerate().map(kernel).collect()
}

impl Probe {
    fn text(self) -> String {
        let operation = self.operation;
        let mut sources: Vec<String> =
            (0..operation.sources().len()).map(|at| format!("%s{at}")).collect();
        if let Some(table) = self.table {
            sources[3] = table.to_string();
        }
        let mut text = String::new();
        if let Some(flag) = sources.pop_if(|_| operation.reads_carry()) {
            text += &format!("selp.u32 %word, 1, 0, {flag}; add.cc.u32 %word, %word, -1;\n");
        }
        let first = format!("%r{}", register_type(operation.results()[0]));
        let has_predicate = operation.results().len() == 2 && !operation.writes_carry();
        let second = if has_predicate { "|%second" } else { "" };
        text += &format!("{} {first}{second}, {};\n", operation.opcode(), sources.join(", "));
        if operation.writes_carry() {
            text += "addc.u32 %word, 0, 0; setp.ne.u32 %second, %word, 0;\n";
        }
        for (&ty, register) in operation.results().iter().zip([first.as_str(), "%second"]) {
            text += &match ty {
                Type::Pred => {
                    format!("selp.u32 %word, 1, 0, {register}; st.global.b32 [%out], %word;")
                }
                _ => format!("st.global.{} [%out], {register};", register_type(ty)),
            };
            text += " add.u64 %out, %out, %stride;\n";
        }
        text
    }
}

impl Kernel {
    pub fn sources(&self) -> &'static [Type] {
        self.probes[0].operation.sources()
    }

    /// The number of results for each thread.
    pub fn results(&self) -> usize {
        self.probes.iter().map(|probe| probe.operation.results().len()).sum()
    }

    fn text(&self) -> String {
        let mut text = format!(
            ".visible .entry {}(.param .u64 sources, .param .u64 results, .param .u32 threads) {{
            .reg .b64 %in, %out, %stride, %offset, %rb64; .reg .b32 %word, %block, %size, %rb32;
            .reg .b16 %rb16; .reg .b8 %rb8; .reg .pred %rpred, %second;
            ld.param.u64 %in, [sources]; ld.param.u64 %out, [results]; ld.param.u32 %word, [threads];
            mul.wide.u32 %stride, %word, 8;
            mov.u32 %word, %tid.x; mov.u32 %block, %ctaid.x; mov.u32 %size, %ntid.x;
            mad.lo.u32 %word, %block, %size, %word; mul.wide.u32 %offset, %word, 8;
            cvta.to.global.u64 %in, %in; add.u64 %in, %in, %offset;
            cvta.to.global.u64 %out, %out; add.u64 %out, %out, %offset;\n",
            self.name
        );
        for (at, &ty) in self.sources().iter().enumerate() {
            let register = register_type(ty);
            text += &format!(".reg .{register} %s{at}; ");
            text += &match ty {
                Type::Pred => format!("ld.global.b32 %word, [%in]; setp.ne.u32 %s{at}, %word, 0;"),
                _ => format!("ld.global.{register} %s{at}, [%in];"),
            };
            text += " add.u64 %in, %in, %stride;\n";
        }
        text.extend(self.probes.iter().map(|probe| probe.text()));
        text + "ret;\n}\n"
    }
}

pub fn module(kernels: &[Kernel], sm: u32) -> String {
    // `lop3.and` needs 8.2.
    let version = if sm < 100 { "8.2" } else { "8.7" };
    let header = format!(".version {version}\n.target sm_{sm}\n.address_size 64\n");
    kernels.iter().map(Kernel::text).fold(header, |text, kernel| text + &kernel)
}
