//! Attention as a PyTorch operator, beside PyTorch's own with its back end forced.

use anyhow::Result;
use ptxkit_test_tools::bench::OPERATOR;

use crate::Bench;
use crate::pytorch::PyTorch;
use crate::table::{Row, Work};

/// The tokens of all sequences of a case, and the items of all heads of a token.
const TOKENS: usize = 16384;
const WIDTH: usize = 2048;

struct Case {
    name: String,
    /// Python that makes the inputs.
    inputs: String,
    ours: String,
    peer: &'static str,
    is_causal: bool,
    work: Work,
}

fn normal(name: &str, shape: [usize; 4]) -> String {
    format!("{name} = torch.randn({shape:?}, dtype=torch.bfloat16); ")
}

fn forward(dimension: usize, tokens: usize, is_causal: bool, uses_wgmma: bool) -> Case {
    let shape = [TOKENS / tokens, WIDTH / dimension, tokens, dimension];
    let (stem, peer) =
        if uses_wgmma { ("attention", "cuDNN") } else { ("attention-sm80", "Flash2") };
    Case {
        name: format!("{stem}/d{dimension}/{tokens}{}", if is_causal { "/causal" } else { "" }),
        inputs: ["q", "k", "v"].map(|name| normal(name, shape)).concat(),
        ours: format!(
            "torch.ops.ptxkit.attention(q, k, v, bool({}), None, bool({}))",
            u8::from(is_causal),
            u8::from(uses_wgmma)
        ),
        peer,
        is_causal,
        work: Work::Flops(
            (4 * shape.iter().product::<usize>() * tokens) as f64
                / if is_causal { 2.0 } else { 1.0 },
        ),
    }
}

fn decode([batch, keys]: [usize; 2]) -> Case {
    let cache = [batch, 8, keys, 128];
    Case {
        name: format!("decode/{batch}x{keys}"),
        inputs: normal("q", [batch, 32, 1, 128])
            + &normal("k", cache)
            + &normal("v", cache)
            + "pages = in_pages(k, v, 16)",
        ours: "torch.ops.ptxkit.decode(q, *pages)".to_owned(),
        peer: "cuDNN",
        is_causal: false,
        work: Work::Bytes(4 * cache.iter().product::<usize>()),
    }
}

fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for (uses_wgmma, dimension) in [(true, 64), (true, 128), (false, 64), (false, 128)] {
        // The last two lengths are no multiple of any tile.
        for tokens in [1024, 4096, 16384, 300, 3001] {
            cases.extend(
                [false, true].map(|is_causal| forward(dimension, tokens, is_causal, uses_wgmma)),
            );
        }
    }
    cases.extend([[32, 4096], [1, 131_072], [1, 4096], [200, 500], [7, 30_001]].map(decode));
    cases
}

pub fn run(bench: &Bench, _: &str) -> Result<()> {
    let cases = Vec::from_iter(cases().into_iter().filter(|case| bench.wants(&case.name)));
    let Some(mut torch) = (!cases.is_empty()).then(PyTorch::find).flatten() else { return Ok(()) };
    // As numbers, so that no path can be taken for Python.
    let [script, library] = OPERATOR.map(|file| {
        format!("os.fsdecode(bytes({:?}))", bench.file(file).as_os_str().as_encoded_bytes())
    });
    torch.run(&format!(
        "import os, runpy; globals().update(runpy.run_path({script})); register({library})"
    ))?;
    for Case { name, inputs, ours, peer, is_causal, work } in cases {
        let backend = if peer == "cuDNN" { "CUDNN_ATTENTION" } else { "FLASH_ATTENTION" };
        let theirs =
            format!("by_pytorch(SDPBackend.{backend}, q, k, v, bool({}))", u8::from(is_causal));
        torch.run(&inputs)?;
        torch.run(&format!(
            "torch.testing.assert_close({ours}, {theirs}, rtol=2**-6, atol=2**-7)"
        ))?;
        let [ours, theirs] = torch.race([&ours, &theirs])?;
        bench.report(Row { case: &name, work, ours, peer, theirs })?;
    }
    Ok(())
}
