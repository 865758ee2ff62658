use std::fmt::Debug;

use anyhow::{Context, Result, ensure};
use ptxkit::launch::Instance;
use ptxkit::operator::Operator;
use ptxkit::prelude::{Max, Plain, Shuffle, Sum};
use ptxkit_check_kernels::collectives::warp as kernels;
use ptxkit_check_kernels::support::affine::{Affine, Compose};
use ptxkit_host::Launch;

use super::Model;
use crate::Rig;
use crate::check::checks;
use crate::compare::same_per_thread;
use crate::inputs::{has, lane_masks};

checks![reductions_and_scans, every_operator, matches_and_compaction, reservations];

/// A kind of group, as the kernels number them, in blocks of this size.
#[derive(Clone, Copy, Debug)]
struct Layout {
    kind: u32,
    size: u32,
}

impl Layout {
    fn all() -> impl Iterator<Item = Self> {
        let whole = (0..6).map(|kind| Self { kind, size: 64 });
        whole.chain(
            [1, 2, 31, 45].into_iter().flat_map(|size| (0..3).map(move |kind| Self { kind, size })),
        )
    }

    /// The threads in the group of `thread`, in order.
    fn members(self, masks: &[u32], thread: u32) -> Vec<usize> {
        let (block, rank) = (thread / self.size, thread % self.size);
        let width = [32, 32, 8, 32, 8, 4][self.kind as usize];
        let side = |rank: u32| matches!(self.kind, 1 | 2) && has(masks[block as usize], rank % 32);
        let peers = (0..self.size)
            .filter(|&other| other / width == rank / width && side(other) == side(rank));
        peers.map(|other| (block * self.size + other) as usize).collect()
    }
}

fn scans<Op: Model<T> + Operator<T> + Default, T: Plain + Shuffle + PartialEq + Debug>(
    rig: &Rig,
) -> Result<()>
where
    kernels::warp_scans<Op, T>: Instance,
{
    let mut rng = rig.rng();
    let masks = lane_masks(&mut rng, rig.scaled(64, 12));
    let initial = Op::input(&mut rng);
    for layout in Layout::all() {
        let input: Vec<T> =
            (0..masks.len() * layout.size as usize).map(|_| Op::input(&mut rng)).collect();
        let launch = Launch::blocks(masks.len() as u32).block(layout.size);
        let mut out = rig.output(input.len())?;
        rig.launch(
            kernels::warp_scans::<Op, T>,
            launch,
            (layout.kind, &rig.upload(&masks)?, initial, &rig.upload(&input)?, &mut out),
        )?;
        let model = |thread: u32| {
            let members = layout.members(&masks, thread);
            let below = |end: usize| {
                members.iter().filter(move |&&member| member < end).map(|&member| input[member])
            };
            let fold = |end: usize| below(end).reduce(Op::apply).unwrap_or(initial);
            [
                fold(usize::MAX),
                fold(thread as usize + 1),
                below(thread as usize).fold(initial, Op::apply),
            ]
        };
        same_per_thread(&out.to_vec()?, model)
            .with_context(|| format!("{:?} in {layout:?}", kernels::warp_scans::<Op, T>()))?;
    }
    Ok(())
}

fn reductions_and_scans(rig: &Rig) -> Result<()> {
    scans::<Sum, u32>(rig)?;
    scans::<Max, i32>(rig)?;
    scans::<Sum, f32>(rig)?;
    scans::<Compose, Affine>(rig)
}

fn every_operator(rig: &Rig) -> Result<()> {
    let mut rng = rig.rng();
    let masks = lane_masks(&mut rng, 64);
    // Each block has some bits that are always set and some that never are.
    let input: Vec<u32> =
        (0..64 * 32).map(|thread| rng.u32(..) & !(1 << (thread / 64)) | 0x100).collect();
    let mut out = rig.output(input.len())?;
    rig.launch(
        kernels::each_operator,
        Launch::blocks(64),
        (&rig.upload(&masks)?, &rig.upload(&input)?, &mut out),
    )?;
    let operators: [fn(u32, u32) -> u32; 13] = [
        u32::wrapping_add,
        u32::wrapping_add,
        u32::min,
        |a, b| (a as i32).min(b as i32) as u32,
        u32::max,
        |a, b| (a as i32).max(b as i32) as u32,
        |a, b| a & b,
        |a, b| a & b,
        |a, b| a | b,
        |a, b| a | b,
        |a, b| a ^ b,
        |a, b| a ^ b,
        |_, b| b,
    ];
    same_per_thread(&out.to_vec()?, |thread| {
        let members = Layout { kind: 1, size: 32 }.members(&masks, thread);
        operators.map(|operator| {
            members.iter().map(|&member| input[member]).reduce(operator).unwrap_or(0)
        })
    })
}

fn matches_and_compaction(rig: &Rig) -> Result<()> {
    let mut rng = rig.rng();
    let masks = lane_masks(&mut rng, rig.scaled(64, 16));
    for layout in Layout::all() {
        // In block `b`, the first `b % 4` words are the same in every thread.
        let mut key = |thread: u32| {
            [0, 1, 2]
                .map(|word| if word < thread / layout.size % 4 { 0 } else { rng.u32(..2) << 31 })
        };
        let keys: Vec<[u32; 3]> = (0..masks.len() as u32 * layout.size).map(&mut key).collect();
        let launch = Launch::blocks(masks.len() as u32).block(layout.size);
        let mut out = rig.output(keys.len())?;
        rig.launch(
            kernels::matches,
            launch,
            (layout.kind, &rig.upload(&masks)?, &rig.upload(&keys)?, &mut out),
        )?;
        let model = |thread: u32| {
            let members = layout.members(&masks, thread);
            let own = thread as usize;
            let lane = |member: usize| member as u32 % layout.size % 32;
            let peers = |words: usize| {
                members
                    .iter()
                    .filter(|&&member| keys[member][..words] == keys[own][..words])
                    .map(|&member| 1 << lane(member))
                    .sum::<u32>()
            };
            let [one, two, three] = [1, 2, 3].map(|words| u32::from(peers(words) == peers(0)));
            let rank = members.iter().filter(|&&member| member < own).count();
            let kept = members.iter().filter(|&&member| keys[member][0] == 0).nth(rank);
            [
                peers(1),
                peers(2),
                peers(3),
                one,
                two,
                three,
                kept.map_or(0, |&member| 100 + lane(member)),
            ]
        };
        same_per_thread(&out.to_vec()?, model).with_context(|| format!("in {layout:?}"))?;
    }
    Ok(())
}

/// The ranges of each key must tile its counter, which starts just below 2³².
fn reservations(rig: &Rig) -> Result<()> {
    const START: u64 = (1 << 32) - 10;
    let mut rng = rig.rng();
    let blocks = rig.scaled(400, 8);
    let requests: Vec<[u32; 2]> = (0..blocks * 45).map(|_| [rng.u32(..3), rng.u32(1..9)]).collect();
    let mut counters = rig.upload(&[START; 6])?;
    let mut out = rig.output(requests.len())?;
    rig.launch(
        kernels::reserve,
        Launch::blocks(blocks).block(45),
        (&rig.upload(&requests)?, &mut counters, &mut out),
    )?;
    let starts = out.to_vec()?;
    for (counter, &end) in counters.to_vec()?.iter().enumerate() {
        let own = requests.iter().zip(&starts).filter(|([key, _], _)| *key as usize == counter / 2);
        let mut ranges: Vec<(u64, u32)> = own
            .map(|(&[_, count], starts)| (starts[counter % 2], [count, 1][counter % 2]))
            .collect();
        ranges.sort_unstable();
        let tiled = ranges.iter().try_fold(START, |next, &(start, count)| {
            (start == next).then_some(next + u64::from(count))
        });
        ensure!(tiled == Some(end), "the ranges from counter {counter} overlap or leave gaps");
    }
    Ok(())
}
