//! Makes each panic tell the host where it happened.
//!
//! `core`'s panics take the address of a formatting function, and ptxas then gives the kernel a
//! stack and the registers of the hungriest such function: over 130 for one bounds check. So kernels
//! are built with `panic = "immediate-abort"`, in which a panic is a bare trap. This pass numbers
//! those traps, lists them in comments, and has them store the number and the thread before they
//! trap. `ptxkit-host` reads both; docs/architecture.md has the format.

use std::fmt::Write;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::messages::{Site, Sources};

/// Holds the address of 16 bytes that the host can read after a trap, or 0.
const SLOT: &str = "__ptxkit_panic_slot";

/// PTX is ASCII, and a comment ends with its line.
fn escaped(text: &str) -> String {
    const SEPARATORS: &AsciiSet = &CONTROLS.add(b' ').add(b'%');
    utf8_percent_encode(text, SEPARATORS).to_string()
}

#[derive(Default)]
pub struct Panics {
    table: String,
    count: u32,
    sources: Sources,
    is_in_function: bool,
}

impl Panics {
    /// What stands in place of a trap.
    pub fn jump(&mut self, site: &Site<'_>) -> String {
        self.count += 1;
        self.is_in_function = true;
        let (file, message) = (escaped(site.user.file), escaped(&self.sources.message(site)));
        let _ = writeln!(
            self.table,
            "// ptxkit-panic: {} {file} {} {message}",
            self.count, site.user.line
        );
        format!("\tmov.b32 %panic_site, {};\n\tbra $L__panic;", self.count)
    }

    /// The declaration for the start of the function that is ending, and the code for its end.
    pub fn end_function(&mut self) -> Option<(&'static str, String)> {
        std::mem::take(&mut self.is_in_function).then(|| ("\t.reg .b32 \t%panic_site;\n", report()))
    }

    /// The declaration and the table, for the start of the module.
    pub fn header(&self) -> String {
        match self.count {
            0 => String::new(),
            _ => format!("\n.visible .global .align 8 .u64 {SLOT};\n{}", self.table),
        }
    }
}

/// One store holds the whole record, so threads that panic together need no lock.
fn report() -> String {
    format!(
        "$L__panic:
\t{{
\t.reg .pred %has_slot;
\t.reg .b64 %slot;
\t.reg .b32 %thread, %block_x, %block_yz, %part;
\tmov.u32 %thread, %tid.x;
\tmov.u32 %part, %tid.y;
\tmad.lo.u32 %thread, %part, 1024, %thread;
\tmov.u32 %part, %tid.z;
\tmad.lo.u32 %thread, %part, 1048576, %thread;
\tmov.u32 %block_x, %ctaid.x;
\tmov.u32 %block_yz, %ctaid.y;
\tmov.u32 %part, %ctaid.z;
\tmad.lo.u32 %block_yz, %part, 65536, %block_yz;
\tld.global.u64 %slot, [{SLOT}];
\tsetp.ne.u64 %has_slot, %slot, 0;
\t@%has_slot st.volatile.global.v4.u32 [%slot], {{%panic_site, %thread, %block_x, %block_yz}};
\tmembar.sys;
\ttrap;
\texit;
\t}}"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_text_stays_on_one_ascii_line() {
        assert_eq!(escaped("a b\n%é"), "a%20b%0A%25%C3%A9");
    }
}
