//! Attention, by each of its kernels, against a reference in `f64`.

mod decode;
mod forward;
mod refusals;
pub(super) mod tensor;

use anyhow::Result;
use ptxkit_algorithms::attention::Attention;

use crate::{Check, Rig, Verdict};

pub fn all() -> Vec<Check> {
    [forward::CHECKS, decode::CHECKS, refusals::CHECKS].concat()
}

fn load(rig: &Rig) -> Result<Attention> {
    // SAFETY: it is that crate's PTX.
    Ok(unsafe { Attention::from_ptx(&rig.device, rig.ptx("attention_merge_Bf16_64")?) }?
        .multiprocessors(rig.scaled(u32::MAX, 2)))
}

/// The rig's own kernel, and if that is another, the one for sm_80.
fn both(rig: &Rig) -> Result<Vec<Attention>> {
    let own = load(rig)?;
    let older = rig.has("90a").then(|| own.on(&rig.device.main_stream()).without_wgmma());
    Ok([own].into_iter().chain(older).collect())
}

fn worst(errors: impl IntoIterator<Item = Result<f64>>) -> Result<Verdict> {
    let worst =
        errors.into_iter().try_fold(0.0, |worst, error| error.map(|error| error.max(worst)))?;
    Ok(Verdict::Passed(format!("the worst error is {worst:.3} of the bound")))
}
