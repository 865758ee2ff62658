//! The special registers whose values no launch fixes, by the rules that tie them together.

use anyhow::{Result, ensure};
use ptxkit_check_kernels::registers::special::{self as kernels, Registers};
use ptxkit_host::Launch;

use crate::Rig;
use crate::check::checks;
use crate::compare::same_per_thread;

checks![in "numbers::registers" => place_and_time @ 75, exit @ 75];

/// Whether the halves, read between two readings of the whole, lie between them.
fn is_between([before, low, high, after]: [u64; 4]) -> bool {
    let since = u64::from((low as u32).wrapping_sub(before as u32));
    before <= after && since <= after - before && (before >> 32..=after >> 32).contains(&high)
}

fn place_and_time(rig: &Rig) -> Result<()> {
    const BLOCKS: usize = 8;
    let launch = |shared: u32| -> Result<Vec<Registers>> {
        let mut out = rig.output(BLOCKS * 96)?;
        let shape = Launch::blocks(BLOCKS as u32).dynamic_shared(shared);
        rig.launch(kernels::special_registers, shape, (&mut out,))?;
        Ok(out.to_vec()?)
    };
    let (first, second) = (launch(0)?, launch(1000)?);
    ensure!(first[0].gridid != second[0].gridid, "two launches have one `%gridid`");
    ensure!(first[0].globaltimer[0] < second[0].globaltimer[3], "`%globaltimer` stands still");

    for (threads, shared) in [(first, 0), (second, 1024)] {
        for one in &threads {
            let reserved = if rig.has("90") { shared..=shared + 2048 } else { 0..=0 };
            let rules = [
                ("%gridid", one.gridid == threads[0].gridid),
                ("%current_graph_exec", one.current_graph_exec == 0),
                ("%warpid", one.warpid < one.nwarpid && [32, 48, 64].contains(&one.nwarpid)),
                ("%smid", one.smid < one.nsmid && one.nsmid == threads[0].nsmid),
                ("%total_smem_size", one.total_smem_size == shared),
                ("%aggr_smem_size", reserved.contains(&one.aggr_smem_size)),
                ("%clock", is_between(one.clock) && one.clock[0] < one.clock[3]),
                ("%globaltimer", is_between(one.globaltimer)),
            ];
            for (register, holds) in rules {
                ensure!(holds, "`{register}` is wrong in {one:#?}");
            }
        }
        for block in threads.chunks(96) {
            let slots = [0, 32, 64].map(|thread| block[thread].warpid);
            ensure!(
                slots[0] != slots[1] || slots[1] != slots[2],
                "three warps are in slot {}",
                slots[0]
            );
            ensure!(block.iter().all(|one| one.smid == block[0].smid), "a block is on two SMs");
        }
        ensure!(threads.iter().any(|one| one.smid != threads[0].smid), "all blocks are on one SM");
    }
    Ok(())
}

fn exit(rig: &Rig) -> Result<()> {
    let mut out = rig.output(96)?;
    rig.launch(kernels::exit_in_turn, Launch::blocks(1), (3, &mut out))?;
    same_per_thread(&out.to_vec()?, |thread| (thread % 5).min(3))
}
