//! The functions that the driver supplies: `vprintf` and `__assertfail`.

use super::printf;
use crate::decode::{Decoded, Decoder, Slot};
use crate::isa::Operation;
use crate::lanes::{self, Mask};
use crate::machine::{Checked, Executor, Flow, Step};
use crate::poison::Poison;
use crate::{Assertion, FindingKind, limits};

/// Longer strings are cut short.
const STRING_BYTES: u64 = 1 << 20;

/// The system calls, and the functions of CUDA's device runtime.
fn is_in_the_driver(name: &str) -> bool {
    matches!(name, "vprintf" | "__assertfail" | "malloc" | "free")
        || name.trim_start_matches('_').starts_with("cuda")
}

pub fn decode(
    decoder: &mut Decoder,
    name: &str,
    arguments: Vec<Slot>,
    results: &[Slot],
) -> Decoded {
    let is_scalar = |slot: &Slot| slot.words() == 1;
    match (name, arguments.as_slice()) {
        _ if !is_in_the_driver(name) => Err(decoder.malformed(format!(
            "`{name}` is declared but not defined, so a driver would refuse the module too"
        ))),
        _ if !arguments.iter().chain(results).all(is_scalar) => Err(decoder.lacks(name)),
        ("vprintf", &[format, values]) => {
            decoder.emit(Print { format, values, result: results.first().copied() })
        }
        ("__assertfail", &[message, file, line, function, _]) => {
            decoder.emit(AssertFail { message, file, line, function })
        }
        _ => Err(decoder.lacks(name)),
    }
}

impl Executor<'_> {
    fn argument(&self, slot: Slot, lane: usize) -> u64 {
        self.read_slot(&self.frame, slot, 0, lane).0
    }

    /// A value that the host will see, and so must be defined.
    pub fn load_for_host(&mut self, lane: usize, address: u64, size: u8) -> Checked<u64> {
        let (value, poison) = self.load_one(lane, address, size)?;
        if poison.is_some() {
            self.report_undefined(poison, lane, "is printed");
        }
        Ok(value)
    }

    /// Up to a NUL, or `most` bytes; `None` for a null pointer.
    pub fn load_string(&mut self, lane: usize, address: u64, most: u64) -> Checked<Option<String>> {
        if address == 0 {
            return Ok(None);
        }
        let mut bytes = Vec::new();
        for offset in 0..most.min(STRING_BYTES) {
            match self.load_for_host(lane, address.wrapping_add(offset), 1)? {
                0 => break,
                byte => bytes.push(byte as u8),
            }
        }
        Ok(Some(String::from_utf8_lossy(&bytes).into_owned()))
    }
}

struct Print {
    format: Slot,
    values: Slot,
    result: Option<Slot>,
}

impl Operation for Print {
    fn calls(&self) -> bool {
        true
    }

    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        for lane in lanes::each(lanes) {
            let format = executor.argument(self.format, lane);
            let values = executor.argument(self.values, lane);
            // As in CUDA, the result is the count of arguments, or -1 with no format.
            let count = match executor.load_string(lane, format, u64::MAX)? {
                Some(format) => {
                    let (text, count) = printf::format(executor, lane, &format, values)?;
                    if executor.device.output.len() + text.len() <= limits::OUTPUT_BYTES {
                        executor.device.output += &text;
                    } else {
                        executor.device.dropped_prints += 1;
                    }
                    count
                }
                None => u32::MAX,
            };
            if let Some(result) = self.result {
                let frame = executor.frame;
                executor.write_slot(&frame, result, 0, lane, (count.into(), Poison::NONE));
            }
        }
        Ok(Flow::Next)
    }
}

struct AssertFail {
    message: Slot,
    file: Slot,
    line: Slot,
    function: Slot,
}

impl Operation for AssertFail {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        let lane = lanes::first(lanes);
        let mut string = |slot| -> Checked<String> {
            let address = executor.argument(slot, lane);
            Ok(executor.load_string(lane, address, u64::MAX)?.unwrap_or_default())
        };
        let message = string(self.message)?;
        let file = string(self.file)?;
        let function = string(self.function)?;
        let line = executor.argument(self.line, lane) as u32;
        let title = format!("assertion failed at {file}:{line}: {message}");
        let mut finding = executor.finding(FindingKind::Assertion, title, lane, "fails here");
        let thread = executor.grid.thread(executor.warp.id.thread(lane));
        finding.assertion = Some(Assertion {
            message,
            file,
            line,
            function,
            block: thread.block,
            thread: thread.index,
        });
        Err(finding.into())
    }
}
