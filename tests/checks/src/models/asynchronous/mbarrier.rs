//! `mbarrier`, against the ISA's account of its counts.

use anyhow::Result;
use ptxkit_check_kernels::asynchronous::mbarrier as kernels;
use ptxkit_host::Launch;

use crate::Rig;
use crate::check::checks;
use crate::compare::{same_items, same_per_thread};
use crate::inputs::words;

checks![counts @ 80, scoped_counts @ 90, every_wait @ 80, shrinking_block @ 80];

struct Model {
    expected: u32,
    pending: u32,
    bytes: i32,
    phase: u32,
}

impl Model {
    fn new(count: u32) -> Self {
        Self { expected: count, pending: count, bytes: 0, phase: 0 }
    }

    /// Gives the pending count from before.
    fn arrive(&mut self, count: u32) -> u32 {
        let before = self.pending;
        self.pending -= count;
        self.expect(0);
        before
    }

    fn drop_out(&mut self, count: u32) -> u32 {
        self.expected -= count;
        self.arrive(count)
    }

    /// Gives how many phases have completed.
    fn expect(&mut self, bytes: i32) -> u32 {
        self.bytes += bytes;
        if self.pending == 0 && self.bytes == 0 {
            (self.phase, self.pending) = (self.phase + 1, self.expected);
        }
        self.phase
    }
}

fn counts(rig: &Rig) -> Result<()> {
    let mut out = rig.output(1)?;
    rig.launch(kernels::mbarrier_counts, Launch::blocks(1), (&mut out,))?;
    let mut barrier = Model::new(20);
    let mut seen = Vec::new();
    barrier.arrive(1);
    seen.push(barrier.arrive(3));
    barrier.drop_out(1);
    seen.push(barrier.drop_out(5));
    barrier.arrive(8);
    seen.extend([barrier.arrive(1), barrier.phase]);
    barrier.arrive(1);
    seen.extend([barrier.phase, u32::from(barrier.phase > 1), barrier.arrive(1)]);
    same_items(&out.to_vec()?[0], seen, |step| format!("step {step}"))
}

fn scoped_counts(rig: &Rig) -> Result<()> {
    let mut out = rig.output(1)?;
    rig.launch(kernels::mbarrier_scoped_counts, Launch::blocks(2), (&mut out,))?;
    let mut barrier = Model::new(8);
    barrier.arrive(2);
    barrier.drop_out(3);
    let midway = barrier.arrive(1);
    barrier.expect(48 + 16);
    barrier.arrive(1);
    barrier.drop_out(1);
    let seen =
        [midway, barrier.phase, barrier.expect(32 - 80), barrier.expect(-16), barrier.arrive(1)];
    same_items(out.to_vec()?[0].as_flattened(), [seen; 16], |index| format!("form {}", index % 8))
}

fn every_wait(rig: &Rig) -> Result<()> {
    let forms = if rig.has("90") { 30 } else { 2 };
    let mut out = rig.output(forms as usize)?;
    rig.launch(kernels::mbarrier_waits, Launch::blocks(1), (&mut out,))?;
    same_items(&out.to_vec()?, (0..forms).map(|form| [0, 100 + form]), |form| {
        format!("form {form}")
    })
}

fn shrinking_block(rig: &Rig) -> Result<()> {
    let mut model = words(rig, 128);
    let mut values = rig.upload(model.as_chunks().0)?;
    rig.launch(kernels::phases_of_a_shrinking_block, Launch::blocks(1), (&mut values,))?;
    for left in [128, 96, 64, 32] {
        let old = model.clone();
        (0..left).for_each(|rank| model[rank] = old[rank].wrapping_add(old[(rank + 33) % left]));
    }
    same_per_thread(&values.to_vec()?[0], |thread| model[thread as usize])
}
