//! Runs a kernel's PTX, and compares its output with the reference's.

use ptxkit_host::{Error, Launch, Module};

use crate::generate::{Field, Kernel};
use crate::{Fault, Step};

/// Runs `kernel`, on the simulator or on a card. Its statics are not reset, so it can run only once
/// for each load of the module.
///
/// # Safety
/// The module holds PTX that was built from this kernel, or it is on the simulator.
pub unsafe fn run_and_compare(
    module: &Module,
    kernel: &Kernel,
    expected: &[u64],
) -> Result<(), Fault> {
    // SAFETY: the caller's promise.
    let actual = unsafe { run(module, kernel) }.map_err(|error| Step::Run.fault(error))?;
    first_difference(kernel, expected, &actual)
        .map_or(Ok(()), |text| Err(Step::Compare.fault(text)))
}

/// # Safety
/// As for [`run_and_compare`].
unsafe fn run(module: &Module, kernel: &Kernel) -> Result<Vec<u64>, Error> {
    let input = module.device().upload(&kernel.input)?;
    let output = module.device().zeroed::<u64>(kernel.output_words())?;
    let words = [input.address(), input.len() as u64, output.address(), output.len() as u64];
    let bytes = words.map(u64::to_le_bytes);
    let arguments = bytes.each_ref().map(|bytes| bytes.as_slice());
    let launch = Launch::blocks(kernel.shape.blocks as u32);
    // SAFETY: every generated kernel takes these two slices, and keeps the promises of a launch.
    unsafe { module.launch_raw(&kernel.name(), launch, &arguments) }?;
    output.to_vec()
}

/// Goes through the fields before the threads, since a wrong value spreads to later fields.
fn first_difference(kernel: &Kernel, expected: &[u64], actual: &[u64]) -> Option<String> {
    let layout = &kernel.output_layout;
    layout.fields.iter().find_map(|field| {
        let both = |thread| [expected, actual].map(|buffer| layout.read(buffer, thread, field));
        let thread =
            (0..kernel.shape.threads()).find(|&thread| both(thread)[0] != both(thread)[1])?;
        let [wanted, got] = both(thread).map(|bits| show(field, bits));
        let subject = field.variable.as_deref().unwrap_or("the digest");
        let mut lines = vec![
            format!(
                "{subject} in word {} of thread {thread} is {got}, and {wanted} on the host",
                field.word
            ),
            format!("it comes from: {}", field.expression),
        ];
        lines.extend(operands(kernel, expected, thread, field));
        Some(lines.join("\n"))
    })
}

fn show(field: &Field, bits: u128) -> String {
    match field.variable {
        Some(_) => format!("{} ({bits:#x})", field.scalar.show(bits)),
        None => format!("{bits:#x}"),
    }
}

/// The values of the variables that a field's expression names. A digest has no one set of them.
fn operands(kernel: &Kernel, expected: &[u64], thread: usize, result: &Field) -> Vec<String> {
    if result.variable.is_none() {
        return Vec::new();
    }
    let names: Vec<&str> =
        result.expression.split(|letter: char| !letter.is_alphanumeric()).collect();
    let mut lines = Vec::new();
    for (layout, buffer) in
        [(&kernel.input_layout, &*kernel.input), (&kernel.output_layout, expected)]
    {
        for field in &layout.fields {
            if let Some(name) = field.variable.as_deref().filter(|name| names.contains(name)) {
                let value = show(field, layout.read(buffer, thread, field));
                lines.push(format!("where {name}: {} = {value}", field.scalar));
            }
        }
    }
    lines
}
