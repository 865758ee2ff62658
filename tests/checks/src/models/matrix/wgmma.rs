//! Every form of `wgmma`, dense and sparse, and every layout that a descriptor can name.

use anyhow::{Context, Result};
use fastrand::Rng;
use ptxkit::raw::V4;
use ptxkit_check_kernels::matrix::wgmma::{self as kernels, CHAINS, ITEMS, REGION_ROWS, Registers};
use ptxkit_host::Launch;

use super::item;
use crate::Rig;
use crate::check::checks;
use crate::compare::same_items;

checks![every_form @ 90a, descriptors @ 90a, base_offsets @ 90a];

/// A 64 × `n` accumulator row by row, from where the ISA's figures put its items.
fn unpack(registers: &Registers, sums: &str, n: usize) -> Vec<f64> {
    let item = |row: usize, column: usize| {
        let thread = row / 16 * 32 + row % 8 * 4 + column % 8 / 2;
        let bit = (column / 8 * 4 + row % 16 / 8 * 2 + column % 2) * item::bits(sums);
        item::value(sums, registers[thread][bit / 64] >> (bit % 64))
    };
    (0..64 * n).map(|index| item(index / n, index % n)).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(x, y)| x * y).sum()
}

/// Packs 16 bytes of exact items, and appends their values to `values`.
fn piece(name: &str, rng: &mut Rng, values: &mut Vec<f64>) -> V4 {
    let bits = item::bits(name);
    let packed = (0..128 / bits).fold(0_u128, |packed, index| {
        let word = item::exact(name, rng);
        values.push(item::value(name, word));
        packed | u128::from(word) << (index * bits)
    });
    V4(bytemuck::cast(packed))
}

fn every_form(rig: &Rig) -> Result<()> {
    let mut rng = rig.rng();
    let mut image = vec![V4::default(); ITEMS.len() * REGION_ROWS * 2];
    let mut rows = vec![Vec::new(); ITEMS.len() * REGION_ROWS];
    for (row, values) in rows.iter_mut().enumerate() {
        for half in 0..2 {
            image[row / 8 * 16 + half * 8 + row % 8] =
                piece(ITEMS[row / REGION_ROWS], &mut rng, values);
        }
    }
    let region = |name| ITEMS.iter().position(|&item| item == name).unwrap_or(0) * REGION_ROWS;
    // About half of the integer sums pass the limit, and some come back.
    let near_limit = (i32::MAX - 1_000_000) as u32;
    let starts = [5_f32.to_bits(), 0x4500_4500, near_limit, near_limit];
    let launch = Launch::blocks(1).dynamic_shared(size_of_val(&*image) as u32);
    let image = rig.upload(&image)?;

    let model = |chain: usize, row: usize, column: usize| {
        let (sums, factors) = CHAINS[chain];
        factors.iter().fold(item::value(sums, starts[chain].into()), |sum, &[a, b]| {
            let (a_row, b_row) = (&rows[region(a) + row], region(b) + 64 + column);
            let run = if a == "Tf32" { 1 } else { 2 };
            let sparse = |half: usize| {
                let runs = rows[b_row].chunks(run).chain(rows[b_row + 8].chunks(run));
                a_row.chunks(run).zip(runs.skip(half).step_by(2)).map(|(x, y)| dot(x, y)).sum()
            };
            let dense = dot(a_row, &rows[b_row]);
            let products = if a == "B1" {
                [dense, dense, 0.0, 0.0]
            } else {
                [dense, dense, sparse(0), sparse(1)]
            };
            products.iter().fold(sum, |sum, product| item::kept(sums, sum + product))
        })
    };
    let models: Vec<Vec<f64>> = (0..CHAINS.len())
        .map(|chain| (0..64 * 256).map(|index| model(chain, index / 256, index % 256)).collect())
        .collect();
    for &(widths, kernel) in kernels::WIDTHS {
        let mut out = rig.output(CHAINS.len())?;
        rig.launch(kernel, launch, (&image, starts, &mut out))?;
        for ((registers, (sums, _)), model) in out.to_vec()?.iter().zip(CHAINS).zip(&models) {
            let n = widths[usize::from(item::is_integer(sums))];
            let model = model.chunks(256).flat_map(|row| &row[..n]).copied();
            let describe = |index| format!("[{}, {}]", index / n, index % n);
            same_items(&unpack(registers, sums, n), model, describe)
                .with_context(|| format!("in the {sums} sums of m64n{n}"))?;
        }
    }
    Ok(())
}

/// A descriptor's fields, counted in 16-bit items.
#[derive(Clone, Copy, Debug)]
struct Layout {
    start: usize,
    leading: usize,
    stride: usize,
    /// The swizzle permutes 2 to this power of pieces.
    swizzle: usize,
    /// The 128-byte line at which the swizzle's pattern starts.
    base: usize,
    is_transposed: bool,
}

impl Layout {
    /// Items in a piece of 16 bytes: the ISA's T.
    const T: usize = 8;

    fn random(rng: &mut Rng, is_transposed: bool) -> Self {
        let swizzle = rng.usize(0..4);
        let pattern = if swizzle == 0 { Self::T } else { (8 * Self::T) << swizzle };
        // A step along K within the swizzle's span, as a loop over a tile takes.
        let step =
            if is_transposed || swizzle == 0 { 0 } else { 16 * rng.usize(0..1 << (swizzle - 1)) };
        let mut multiple = || pattern * rng.usize(0..=1024 / pattern);
        Self {
            start: multiple() + step,
            leading: multiple(),
            stride: multiple(),
            swizzle,
            base: 0,
            is_transposed,
        }
    }

    fn shifted(self, rng: &mut Rng) -> Self {
        let base = rng.usize(..1 << self.swizzle);
        Self { start: self.start + 64 * base, base, ..self }
    }

    fn bits(self) -> u64 {
        let field = |items: usize| (items / Self::T) as u64;
        let mode: u64 = [0, 3, 2, 1][self.swizzle];
        let offsets = field(self.start) | field(self.leading) << 16 | field(self.stride) << 32;
        offsets | (self.base as u64) << 49 | mode << 62
    }

    /// The ISA's table of canonical layouts.
    fn offset(self, row: usize, k: usize) -> usize {
        let Self { start, leading, stride, .. } = self;
        let t = Self::T;
        let width = t << self.swizzle;
        let plain = start
            + match (self.is_transposed, self.swizzle) {
                (true, 0) => row % t + row / t * stride + k % 8 * t + k / 8 * leading,
                (true, _) => row % width + row / width * leading + k % 8 * width + k / 8 * stride,
                (false, 0) => row % 8 * t + row / 8 * stride + k % t + k / t * leading,
                (false, _) => row % 8 * width + row / 8 * stride + k,
            };
        plain ^ (((plain >> 6) - self.base) & ((1 << self.swizzle) - 1)) << 3
    }
}

fn descriptors(rig: &Rig) -> Result<()> {
    check_layouts(rig, Layout::random)
}

fn base_offsets(rig: &Rig) -> Result<()> {
    check_layouts(rig, |rng, is_transposed| Layout::random(rng, is_transposed).shifted(rng))
}

fn check_layouts(rig: &Rig, layout: fn(&mut Rng, bool) -> Layout) -> Result<()> {
    let mut rng = rig.rng();
    let mut values = Vec::new();
    let image: Vec<V4> = (0..2048).map(|_| piece("F16", &mut rng, &mut values)).collect();
    let layouts: Vec<[Layout; 2]> = (0..rig.scaled(128, 32))
        .map(|number| [1, 2].map(|bit| layout(&mut rng, number & bit != 0)))
        .collect();
    let bits: Vec<[u64; 2]> = layouts.iter().map(|pair| pair.map(Layout::bits)).collect();

    let mut out = rig.output(bits.len())?;
    let launch = Launch::blocks(bits.len() as u32).dynamic_shared(size_of_val(&*image) as u32);
    let arguments = (&rig.upload(&image)?, &rig.upload(&bits)?, &mut out);
    rig.launch(kernels::wgmma_described, launch, arguments)?;
    for (registers, pair) in out.to_vec()?.iter().zip(layouts) {
        let [a, b] = pair.map(|layout| -> Vec<[f64; 16]> {
            (0..96).map(|row| std::array::from_fn(|k| values[layout.offset(row, k)])).collect()
        });
        let model = (0..64 * 96).map(|index| dot(&a[index / 96], &b[index % 96]));
        let describe = |index| format!("[{}, {}] with {pair:?}", index / 96, index % 96);
        same_items(&unpack(registers, "f32", 96), model, describe)?;
    }
    Ok(())
}
