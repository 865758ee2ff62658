//! The build's side: the code that records a panic, and the comments that describe each trap.

use std::fmt::Write;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::{ROW, SLOT};

/// Numbers the traps of one module, and gives the PTX that reports them.
///
/// ```
/// let mut writer = ptxkit_ptx::panic::PanicWriter::default();
/// let jump = writer.jump("src/lib.rs", 7, "too long");
/// assert!(jump.contains("bra") && writer.end_function().is_some());
/// assert!(writer.header().contains("// ptxkit-panic: 1 src/lib.rs 7 too%20long"));
/// ```
#[derive(Debug, Default)]
pub struct PanicWriter {
    table: String,
    count: u32,
    is_in_function: bool,
}

impl PanicWriter {
    /// The code that stands in place of a trap.
    pub fn jump(&mut self, file: &str, line: u64, message: &str) -> String {
        self.count += 1;
        self.is_in_function = true;
        let _ = writeln!(
            self.table,
            "{ROW}{} {} {line} {}",
            self.count,
            escaped(file),
            escaped(message)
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

/// PTX is ASCII, and a comment ends with its line.
fn escaped(text: &str) -> String {
    const SEPARATORS: &AsciiSet = &CONTROLS.add(b' ').add(b'%');
    utf8_percent_encode(text, SEPARATORS).to_string()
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
