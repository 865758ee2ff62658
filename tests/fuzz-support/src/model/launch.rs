//! Starts the threads, and tells each which one it is.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::panic::Location;
use std::sync::{Arc, Mutex};
use std::thread;

use crate::model::block::Block;
use crate::model::meeting::Meeting;
use crate::model::memory::Global;

pub const LANES: usize = 32;

/// What the threads of one block have in common.
pub struct Common {
    pub index: usize,
    pub block: Meeting,
    pub warps: Vec<Meeting>,
    /// Each shared variable, by the place that declares it.
    pub variables: Mutex<HashMap<&'static Location<'static>, Vec<u32>>>,
}

#[derive(Clone)]
pub struct Thread {
    pub rank: usize,
    pub common: Arc<Common>,
}

thread_local!(static CURRENT: OnceCell<Thread> = const { OnceCell::new() });

pub fn current() -> Thread {
    CURRENT.with(|thread| thread.get().expect("only a kernel's threads get here").clone())
}

fn run_block(index: usize, threads: usize, body: &(dyn Fn() + Sync)) {
    let common = Arc::new(Common {
        index,
        block: Meeting::new(threads),
        warps: (0..threads / LANES).map(|_| Meeting::new(LANES)).collect(),
        variables: Mutex::default(),
    });
    thread::scope(|scope| {
        for rank in 0..threads {
            let thread = Thread { rank, common: common.clone() };
            scope.spawn(move || {
                CURRENT.with(|current| _ = current.set(thread));
                body();
            });
        }
    });
}

/// Runs a kernel on `inputs` words of the standard input, and prints its `outputs` words. Words are
/// little-endian.
pub fn launch<const THREADS: u32>(
    kernel: fn(Block<THREADS>, &[u64], Global<[u64]>),
    blocks: usize,
    inputs: usize,
    outputs: usize,
) -> io::Result<()> {
    let mut bytes = vec![0; inputs * size_of::<u64>()];
    io::stdin().read_exact(&mut bytes)?;
    let input: Vec<u64> = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
    let mut output = vec![0_u64; outputs];
    let global = Global::new(output.as_mut_slice());
    for index in 0..blocks {
        run_block(index, THREADS as usize, &|| kernel(Block, &input, global));
    }
    let bytes: Vec<u8> = output.into_iter().flat_map(u64::to_le_bytes).collect();
    io::stdout().write_all(&bytes)
}
