//! The special registers that say where and when a thread runs, and `exit`.

use ptxkit::prelude::*;
use ptxkit::raw;

#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Registers {
    pub gridid: u64,
    pub current_graph_exec: u64,
    pub warpid: u32,
    pub nwarpid: u32,
    pub smid: u32,
    pub nsmid: u32,
    pub total_smem_size: u32,
    /// 0 below sm_90.
    pub aggr_smem_size: u32,
    /// The whole clock, its lower half, its upper half, and the whole again.
    pub clock: [u64; 4],
    /// As `clock`.
    pub globaltimer: [u64; 4],
}

#[kernel]
pub fn special_registers(_: Block<96>, out: Global<[Registers]>) {
    let registers = Registers {
        gridid: raw::gridid(),
        current_graph_exec: raw::current_graph_exec(),
        warpid: raw::warpid(),
        nwarpid: raw::nwarpid(),
        smid: raw::smid(),
        nsmid: raw::nsmid(),
        total_smem_size: raw::total_smem_size(),
        aggr_smem_size: ptxkit::if_sm!(90 { raw::aggr_smem_size() } else { 0 }),
        clock: [raw::clock64(), raw::clock().into(), raw::clock_hi().into(), raw::clock64()],
        globaltimer: [
            raw::globaltimer(),
            raw::globaltimer_lo().into(),
            raw::globaltimer_hi().into(),
            raw::globaltimer(),
        ],
    };
    crate::support::report(out, registers);
}

/// Each thread counts the rounds that it lives through. It exits in the round that its rank names.
#[kernel]
pub fn exit_in_turn(block: Block<96>, rounds: u32, out: Global<[u32]>) {
    for round in 0..rounds {
        crate::support::report(out, round);
        if round == block.rank() % 5 {
            raw::exit();
        }
    }
    crate::support::report(out, rounds);
}
