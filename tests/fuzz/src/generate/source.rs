//! The text around a kernel's statements.

use super::draft::Draft;

pub fn module(seed: u64, draft: &Draft) -> String {
    let Draft { shape, input_layout, output_layout, functions, body, .. } = draft;
    indent(&format!(
        r#"//! Generated from the seed {seed}, for a grid of {blocks}.

        use core::array::from_fn;
        use core::hint::black_box;
        use core::sync::atomic::*;

        use ptxkit::matrix::{{Accumulator, Fragment}};
        use ptxkit::prelude::*;
        use ptxkit::{{operator, raw}};
        use ptxkit_fuzz_support::*;

        const THREADS: u32 = {block_size};
        const INPUTS: usize = {inputs};
        const OUTPUTS: usize = {outputs};

        {functions}#[cfg_attr(target_arch = "nvptx64", kernel)]
        pub fn {name}(block: Block<THREADS>, input: &[u64], output: Global<[u64]>) {{
            let thread = block.global_index();
            let own = &input[thread * INPUTS..][..INPUTS];
            // SAFETY: each thread has `OUTPUTS` words of its own.
            let log = unsafe {{ Log::new(output.at(thread * OUTPUTS).as_ptr().get()) }};
            {body}}}"#,
        blocks = shape.blocks,
        block_size = shape.block_size,
        inputs = input_layout.words,
        outputs = output_layout.words,
        name = super::name(seed),
    ))
}

/// Indents by the braces that start and end lines. rustfmt would take longer than the generator.
pub fn indent(text: &str) -> String {
    let mut depth = 0;
    let mut indented = String::new();
    for line in text.lines().map(str::trim) {
        depth -= usize::from(line.starts_with('}'));
        indented += format!("{}{line}", "    ".repeat(depth)).trim_end();
        indented.push('\n');
        depth += usize::from(line.ends_with('{'));
    }
    indented
}
