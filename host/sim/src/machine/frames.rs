//! Stack frames. A chain of calls fixes where its registers and local memory lie, so each distinct
//! chain is stored once, and a thread's whole stack is one number.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::point::{FrameId, Point};
use crate::decode::{Program, Slot};

#[derive(Clone, Copy)]
pub struct Frame {
    /// The call that made it; absent for the kernel's.
    pub call: Option<Point>,
    pub function: usize,
    pub depth: u32,
    pub register_base: u32,
    pub register_top: u32,
    pub local_base: u32,
    pub local_top: u32,
}

pub struct Frames {
    /// Each with the caller's places for its results.
    pub(super) frames: Vec<(Frame, Arc<[Slot]>)>,
    pub(super) ids: FxHashMap<(Point, usize), FrameId>,
}

impl Frames {
    pub fn new(program: &Program) -> Self {
        let routine = &program.routines[&program.kernel];
        let kernel = Frame {
            call: None,
            function: program.kernel,
            depth: 0,
            register_base: 0,
            register_top: routine.registers,
            local_base: 0,
            local_top: routine.frame_bytes,
        };
        Self { frames: vec![(kernel, Arc::default())], ids: FxHashMap::default() }
    }

    #[inline]
    pub fn get(&self, id: FrameId) -> &Frame {
        &self.frames[id as usize].0
    }
}
