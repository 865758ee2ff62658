//! A decoded kernel.

use std::collections::BTreeSet;
use std::sync::Arc;

use ptxkit_ptx::syntax::{LocationId, Position};
use rustc_hash::FxHashMap;

use crate::isa::Operation;
use crate::lanes::Lanes;
use crate::memory::SharedLayout;
use crate::module::Image;

/// An index into [`Program::code`].
pub type Pc = u32;

pub struct Program {
    pub image: Arc<Image>,
    pub code: Vec<Instruction>,
    /// Every immediate, across a warp.
    pub constants: Vec<Lanes>,
    /// By the index of their function in the module.
    pub routines: FxHashMap<usize, Routine>,
    pub kernel: usize,
    pub parameter_offsets: Vec<u64>,
    pub shared: SharedLayout,
}

impl Program {
    /// The registers that decide what these instructions of the kernel do to anything but registers. A count
    /// of tries is not among them. `None` if there are none, or if they hold a call.
    pub fn steering_registers(&self, [first, last]: [Pc; 2]) -> Option<BTreeSet<u32>> {
        let code = self.code.get(first as usize..=last as usize)?;
        let mut slots = BTreeSet::new();
        loop {
            let known = slots.len();
            for Instruction { operation, reads, only_writes, .. } in code.iter().rev() {
                if operation.calls() {
                    return None;
                }
                if only_writes
                    .as_ref()
                    .is_none_or(|all| all.iter().any(|it| slots.contains(&it.register)))
                {
                    slots.extend(reads);
                }
            }
            if slots.len() == known {
                return Some(slots);
            }
        }
    }
}

pub struct Routine {
    pub entry: Pc,
    pub registers: u32,
    /// The first registers are the ones that may be read before they are written.
    pub lasting_registers: u32,
    pub frame_bytes: u32,
    pub frame_align: u32,
    pub parameters: Vec<Slot>,
    pub results: Vec<Slot>,
}

pub struct Instruction {
    pub operation: Box<dyn Operation>,
    pub guard: Option<Guard>,
    /// The registers that it reads.
    pub reads: Box<[u32]>,
    /// What it writes, if it does nothing else. An undefined guard then acts as the condition of a `selp`
    /// would.
    pub only_writes: Option<Box<[Destination]>>,
    /// Prepares an operand of the next instruction, and is not counted.
    pub is_helper: bool,
    pub position: Position,
    pub location: Option<LocationId>,
}

#[derive(Clone)]
pub struct Guard {
    pub predicate: Source,
    pub is_negated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// Counted from the base of the frame.
    Register(u32),
    Constant(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Destination {
    pub register: u32,
    /// Ones in the register's declared width.
    pub mask: u64,
}

/// The state space that an instruction names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressSpace {
    Generic,
    Global,
    Const,
    Param,
    Local,
    SharedBlock,
    SharedCluster,
}

#[derive(Clone, Copy)]
pub struct Address {
    pub space: AddressSpace,
    pub base: Source,
    pub offset: i64,
    /// Whether the base is an offset in the current frame.
    pub is_in_frame: bool,
}

/// Where an argument or a result of a call is.
#[derive(Clone, Copy)]
pub enum Slot {
    Immediate(Source),
    Register(Destination),
    /// Both are multiples of 8.
    Frame {
        offset: u32,
        size: u32,
    },
}
