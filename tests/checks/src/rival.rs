//! Other work on the card, beside a whole job.

use anyhow::{Result, ensure};

use crate::Rig;

/// Runs `run` many times while another stream fights it for the memory and the multiprocessors, and requires the same bits each
/// time.
pub fn same_bits_under_load<T: PartialEq>(
    rig: &Rig,
    mut run: impl FnMut() -> Result<T>,
) -> Result<()> {
    let rival = rig.device.new_stream()?;
    let len = rig.scaled(1 << 29, 1 << 10);
    let (from, mut to) = (rig.zeroed::<u8>(len)?, rig.output::<u8>(len)?);
    let idle = run()?;
    rig.device.synchronize()?;
    for round in 0..rig.scaled(30, 1) {
        for _ in 0..rig.scaled(100, 1) {
            rival.copy(&mut to, &from)?;
        }
        ensure!(run()? == idle, "round {round} under load gave other bits than an idle card");
    }
    Ok(rival.synchronize()?)
}
