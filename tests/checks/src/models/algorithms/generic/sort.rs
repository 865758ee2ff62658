//! Sorts, against the standard library's stable one.

use std::cmp::Ordering;
use std::fmt::Debug;

use anyhow::Result;
use fastrand::Rng;
use ptxkit::math::Bf16;
use ptxkit::mem::Plain;
use ptxkit_algorithms::Direction::{self, Ascending, Descending};
use ptxkit_algorithms::{Algorithms, Order, scratch};
use ptxkit_algorithms_device::sort::PAIR_TILE;
use ptxkit_jobs::SortKey;

use super::super::Guarded;
use super::{Shape, load, random_map, same_bits};
use crate::Rig;
use crate::check::checks;

checks![keys_of_each_width, ranges_of_bits, indices_of_floats, values_of_any_type, kinds_of_data];

/// What is sorted, and how.
struct Case<'a, K> {
    shape: &'a Shape,
    keys: Vec<K>,
    order: Order,
    /// For each place of the result, the position of the item that belongs there.
    sources: Vec<usize>,
}

impl<'a, K: SortKey + Debug> Case<'a, K> {
    fn new(
        shape: &'a Shape,
        key: impl FnMut(usize) -> K,
        direction: Direction,
        compare: impl Fn(K, K) -> Ordering,
    ) -> Self {
        let (keys, mut sources) =
            (Vec::from_iter((0..shape.len()).map(key)), Vec::from_iter(0..shape.len()));
        for range in shape.ranges() {
            sources[range].sort_by(|&a, &b| match direction {
                Ascending => compare(keys[a], keys[b]),
                Descending => compare(keys[b], keys[a]),
            });
        }
        Self { shape, keys, order: direction.into(), sources }
    }

    fn same<V: Plain + Debug>(
        &self,
        device: &Guarded<V>,
        value: impl Fn(usize) -> V,
    ) -> Result<()> {
        let what = format!("{}, in {:?}", self.shape.describe::<K>(), self.order);
        same_bits(device.read()?, self.sources.iter().map(|&source| value(source)), &what)
    }

    fn sort_keys(&self, jobs: &Algorithms) -> Result<()> {
        let (device, len) = (jobs.device(), self.keys.len());
        let (keys, split) =
            (Guarded::holding(device, len % 4, &self.keys)?, self.shape.upload(device)?);
        let mut sorted = Guarded::new(device, 1, len)?;
        let mut memory = Guarded::new(device, 3, scratch::sort_keys::<K>(len, split.split()))?;
        jobs.sort_keys_into(
            keys.view(),
            split.split(),
            self.order.clone(),
            sorted.view_mut(),
            memory.view_mut(),
        )?;
        memory.check()?;
        self.same(&sorted, |source| self.keys[source])
    }

    fn argsort(&self, jobs: &Algorithms) -> Result<()> {
        let (device, len, order) = (jobs.device(), self.keys.len(), self.order.clone());
        let (keys, split) =
            (Guarded::holding(device, len % 4, &self.keys)?, self.shape.upload(device)?);
        let (mut sorted, mut indices) =
            (Guarded::new(device, 0, len)?, Guarded::new(device, 1, len)?);
        let mut memory = Guarded::new(device, 3, scratch::argsort::<K>(len, split.split()))?;
        let (to, places) = (sorted.view_mut(), indices.view_mut());
        jobs.argsort_into(keys.view(), split.split(), order, to, places, memory.view_mut())?;
        memory.check()?;
        let in_segments =
            Vec::from_iter(self.shape.ranges().into_iter().flat_map(|range| 0..range.len() as u32));
        self.same(&sorted, |source| self.keys[source])?;
        self.same(&indices, |source| in_segments[source])
    }

    fn sort_by_key<V: Plain + Debug>(
        &self,
        jobs: &Algorithms,
        value: impl FnMut(usize) -> V,
    ) -> Result<()> {
        let (device, len, order) = (jobs.device(), self.keys.len(), self.order.clone());
        let (items, split) = (Vec::from_iter((0..len).map(value)), self.shape.upload(device)?);
        let (keys, values) =
            (Guarded::holding(device, 0, &self.keys)?, Guarded::holding(device, 1, &items)?);
        let (mut sorted, mut moved) =
            (Guarded::new(device, 0, len)?, Guarded::new(device, len % 2, len)?);
        let mut memory = Guarded::new(device, 3, scratch::sort_by_key::<K, V>(len, split.split()))?;
        let (to, beside) = (sorted.view_mut(), moved.view_mut());
        jobs.sort_by_key_into(
            keys.view(),
            values.view(),
            split.split(),
            order,
            to,
            beside,
            memory.view_mut(),
        )?;
        memory.check()?;
        self.same(&sorted, |source| self.keys[source])?;
        self.same(&moved, |source| items[source])
    }
}

/// Each with a direction. The lengths lie around the sizes of teams and of tiles.
fn shapes(rig: &Rig) -> Vec<(Shape, Direction)> {
    let rng = &mut rig.rng();
    let mut shapes = vec![
        Shape::Whole(0),
        Shape::Whole(16_001),
        Shape::Rows { rows: 19, len: 70 },
        Shape::ragged(rng, &[35, 273, 1100, 2304, 4400, 8705], 60),
    ];
    if !rig.is_simulated() {
        shapes.extend(
            [1, 4608, 4609, 8704, 8705, PAIR_TILE, PAIR_TILE + 1, 15_872, 15_873, 2_000_003]
                .map(Shape::Whole),
        );
        let rows = [
            (10_001, 1),
            (3000, 17),
            (3001, 18),
            (999, 256),
            (77, 4353),
            (150, 8705),
            (9, 128_256),
        ];
        shapes.extend(rows.map(|(rows, len)| Shape::Rows { rows, len }));
        let long = Vec::from_iter((0..300).map(|_| rng.usize(..1 << 16) >> rng.u8(..10)));
        shapes.extend([1, 30_000].map(|short| Shape::ragged(rng, &long, short)));
    }
    shapes.into_iter().zip([Ascending, Descending].into_iter().cycle()).collect()
}

/// The order of NaNs among themselves is not promised, so a case has only one.
fn by_float(a: f32, b: f32) -> Ordering {
    a.is_nan().cmp(&b.is_nan()).then(a.total_cmp(&b))
}

fn any_float(rng: &mut Rng) -> f32 {
    const NAN: f32 = f32::from_bits(0xffc1_0000);
    match (rng.u8(..8), f32::from_bits(rng.u32(..))) {
        (0, _) => [NAN, f32::INFINITY, f32::NEG_INFINITY, 0.0, -0.0][rng.usize(..5)],
        (1..4, any) if !any.is_nan() => any,
        _ => f32::from(rng.i16(..)) / 64.0,
    }
}

fn keys_of_each_width(rig: &Rig) -> Result<()> {
    let (jobs, rng) = (load(rig)?, &mut rig.rng());
    for (shape, direction) in &shapes(rig) {
        Case::new(shape, |_| rng.i8(..), *direction, |a, b| a.cmp(&b)).sort_keys(&jobs)?;
        Case::new(shape, |_| any_float(rng), *direction, by_float).sort_keys(&jobs)?;
        let key = |_| f64::from(rng.i32(..)) * f64::from(rng.i32(..)) / 3.0;
        Case::new(shape, key, *direction, |a, b| a.total_cmp(&b)).sort_keys(&jobs)?;
    }
    Ok(())
}

/// Keys that tie differ in their other bits, so this shows that keys alone keep their order too.
fn ranges_of_bits(rig: &Rig) -> Result<()> {
    let (jobs, rng) = (load(rig)?, &mut rig.rng());
    for ((shape, direction), bits) in
        shapes(rig).iter().zip([5..6, 3..14, 0..8, 20..32, 1..31].into_iter().cycle())
    {
        let part = |key: i32| match bits.end {
            32 => i64::from(key >> bits.start),
            end => i64::from(key) & ((1 << end) - (1 << bits.start)),
        };
        let case = Case::new(shape, |_| rng.i32(..), *direction, |a, b| part(a).cmp(&part(b)));
        let case = Case { order: direction.bits(bits.clone()), ..case };
        case.sort_keys(&jobs)?;
        case.argsort(&jobs)?;
    }
    Ok(())
}

fn indices_of_floats(rig: &Rig) -> Result<()> {
    let (jobs, rng) = (load(rig)?, &mut rig.rng());
    let check = |(shape, direction): &_| {
        Case::new(shape, |_| any_float(rng), *direction, by_float).argsort(&jobs)
    };
    shapes(rig).iter().try_for_each(check)
}

fn values_of_any_type(rig: &Rig) -> Result<()> {
    let (jobs, rng) = (load(rig)?, &mut rig.rng());
    for (shape, direction) in &shapes(rig) {
        // These have an instance of their own.
        let key = |_| Bf16::from_bits((any_float(rng).to_bits() >> 16) as u16);
        let case = Case::new(shape, key, *direction, |a, b| by_float(a.to_f32(), b.to_f32()));
        case.sort_by_key(&jobs, |index| !(index as u64))?;

        let case = Case::new(shape, |_| rng.u32(..200), *direction, |a, b| a.cmp(&b));
        let case = Case { order: direction.bits(0..8), ..case };
        case.sort_by_key(&jobs, |index| index as f32)?;
        case.sort_by_key(&jobs, |_| random_map(rng))?;
        case.sort_by_key(&jobs, |index| [index as u8, 1, (index >> 8) as u8])?;
        if !rig.is_simulated() {
            case.sort_by_key(&jobs, |index| index as u16)?;
            case.sort_by_key(&jobs, |index| [index as f64; 5])?;
            case.sort_by_key(&jobs, |index| index as u128)?;
        }
    }
    Ok(())
}

/// Each way to rank a warp's keys: all alike, crowded, and spread.
fn kinds_of_data(rig: &Rig) -> Result<()> {
    let (jobs, rng) = (load(rig)?, &mut rig.rng());
    let shape = Shape::Whole(rig.scaled(3_000_001, 9001));
    let kinds: [fn(&mut Rng, u32) -> u32; 5] = [
        |_, _| 7,
        |_, index| index,
        |_, index| !index / 700,
        |rng, _| rng.u32(..) & rng.u32(..) & rng.u32(..) & rng.u32(..),
        |rng, _| if rng.u16(..1000) == 0 { 0 } else { u32::MAX },
    ];
    for kind in kinds {
        let case = Case::new(&shape, |index| kind(rng, index as u32), Ascending, |a, b| a.cmp(&b));
        case.argsort(&jobs)?;
        if !rig.is_simulated() {
            case.sort_keys(&jobs)?;
            let key = |index| u64::from(kind(rng, index as u32)) * 0x1_0000_0001;
            Case::new(&shape, key, Descending, |a, b| a.cmp(&b)).sort_keys(&jobs)?;
        }
    }
    Ok(())
}
