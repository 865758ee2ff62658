//! Functions that no single instruction defines, and the layout of the 16-bit floats.

use std::fmt::Debug;

use anyhow::{Context, Result, ensure};
use half::{bf16, f16};
use ptxkit::launch::Instance;
use ptxkit::math::{Bf16, E4M3, E5M2, F16, Float, Tf32};
use ptxkit::mem::Plain;
use ptxkit::raw::Limb;
use ptxkit_alu::Type;
use ptxkit_check_kernels::numbers::compound::{self as kernels, generic_floats, long_numbers};
use ptxkit_host::Launch;

use super::operands;
use crate::Rig;
use crate::check::checks;
use crate::compare::same_items;

checks![long_arithmetic @ 75, generic_over_floats @ 75, truth_tables @ 75, only_fma_fuses @ 75, same_as_the_half_crate, nans_through_conversions];

const CASES: usize = 2048;

/// Compares the device's results, and the host's, with the model's.
fn both<I: Copy + Debug, O: PartialEq + Debug>(
    inputs: &[I],
    device: &[O],
    host: impl Fn(I) -> O,
    model: impl Fn(I) -> O,
) -> Result<()> {
    let model = || inputs.iter().map(|&one| model(one));
    let describe = |at| format!("{:x?}", inputs[at] as I);
    same_items(device, model(), describe)?;
    let on_host: Vec<O> = inputs.iter().map(|&one| host(one)).collect();
    same_items(&on_host, model(), describe).context("on the host")
}

/// Carries from each column of byte sums into the next. It gives the bytes, and what is left over.
fn settle(columns: impl Iterator<Item = i64>) -> (Vec<u8>, i64) {
    let mut carry = 0;
    let digit = |column: i64| {
        let sum = column + carry;
        carry = sum >> 8;
        sum as u8
    };
    (columns.map(digit).collect(), carry)
}

fn long_model<T: bytemuck::Pod + From<bool>, const N: usize>(operands: [[T; N]; 2]) -> [[T; N]; 5] {
    let [a, b] = operands.each_ref().map(|limbs| {
        bytemuck::cast_slice::<T, u8>(limbs).iter().map(|&byte| i64::from(byte)).collect::<Vec<_>>()
    });
    let (sum, carry) = settle(a.iter().zip(&b).map(|(a, b)| a + b));
    let (difference, borrow) = settle(a.iter().zip(&b).map(|(a, b)| a - b));
    let column = |at: usize| (0..=at).filter_map(|i| Some(a.get(i)? * b.get(at - i)?)).sum();
    let (product, _) = settle((0..2 * a.len()).map(column));
    let limbs = |bytes: &[u8]| {
        std::array::from_fn(|at| {
            bytemuck::pod_read_unaligned(&bytes[at * size_of::<T>()..][..size_of::<T>()])
        })
    };
    let flags = std::array::from_fn(|at| (if at == 1 { borrow } else { carry } != 0).into());
    [limbs(&sum), limbs(&difference), limbs(&product), limbs(&product[a.len()..]), flags]
}

fn long<T, const N: usize>(rig: &Rig, narrow: fn(u64) -> T) -> Result<()>
where
    T: Limb + Plain + bytemuck::Pod + From<bool> + PartialEq + Debug,
    long_numbers<T, N>: Instance,
{
    let mut rng = rig.rng();
    // Carries run far only through limbs of all ones or all zeros.
    let mut limb = |_| narrow([0, 1, u64::MAX, u64::MAX, rng.u64(..)][rng.usize(..5)]);
    let inputs: Vec<[[T; N]; 2]> =
        (0..CASES).map(|_| [(); 2].map(|()| std::array::from_fn(&mut limb))).collect();
    let mut out = rig.output(CASES)?;
    rig.launch(long_numbers::<T, N>, Launch::threads(CASES), (&rig.upload(&inputs)?, &mut out))?;
    both(&inputs, &out.to_vec()?, kernels::long, long_model)
}

fn long_arithmetic(rig: &Rig) -> Result<()> {
    long::<u32, 8>(rig, |bits| bits as u32)?;
    long::<u64, 3>(rig, |bits| bits)
}

fn generic<T: Float>(rig: &Rig, round: fn(f32) -> f32) -> Result<()>
where
    generic_floats<T>: Instance,
{
    let rows = operands::rows(&mut rig.rng(), &[Type::F32; 5], CASES);
    let inputs: Vec<[f32; 5]> =
        rows.iter().map(|row| std::array::from_fn(|at| f32::from_bits(row[at] as u32))).collect();
    let mut out = rig.output(CASES)?;
    rig.launch(generic_floats::<T>, Launch::threads(CASES), (&rig.upload(&inputs)?, &mut out))?;
    let bits = |row: [f32; 7]| row.map(|value| (!value.is_nan()).then(|| value.to_bits()));
    let model = |values: [f32; 5]| {
        let [a, b, c, d, e] = values.map(round);
        bits([a, b, c, d, e, round(a / b), round(c.sqrt())])
    };
    let device: Vec<_> = out.to_vec()?.into_iter().map(bits).collect();
    both(&inputs, &device, |values| bits(kernels::through::<T>(values)), model)
}

fn generic_over_floats(rig: &Rig) -> Result<()> {
    generic::<f32>(rig, |value| value)?;
    generic::<f64>(rig, |value| value)?;
    generic::<F16>(rig, |value| f16::from_f32(value).to_f32())?;
    generic::<Bf16>(rig, |value| bf16::from_f32(value).to_f32())
}

fn truth_tables(rig: &Rig) -> Result<()> {
    let mut rng = rig.rng();
    let inputs: Vec<[u32; 3]> = (0..CASES).map(|_| [(); 3].map(|()| rng.u32(..))).collect();
    let mut out = rig.output(CASES)?;
    rig.launch(
        kernels::three_word_logic,
        Launch::threads(CASES),
        (&rig.upload(&inputs)?, &mut out),
    )?;
    both(&inputs, &out.to_vec()?, kernels::logic, |[a, b, c]| {
        let bytes = [a.to_le_bytes(), b.to_le_bytes()].concat();
        let picked = c.to_le_bytes().map(|index| bytes[usize::from(index % 8)]);
        [a & b | c, a ^ !b & c, !a & b | a & !c, u32::from_le_bytes(picked)]
    })
}

/// (1 + ε)² is 1 + 2ε + ε², and only a fused operation keeps the last term.
fn only_fma_fuses(rig: &Rig) -> Result<()> {
    let operands = |epsilon: f32| [1.0 + epsilon, 1.0 + epsilon, -1.0 - 2.0 * epsilon];
    let single = f32::EPSILON;
    let half = F16::EPSILON.to_f32();
    let mut out = rig.output(1)?;
    let arguments = (operands(single), operands(half).map(F16::from_f32), &mut out);
    rig.launch(kernels::fusion, Launch::blocks(1).block(1), arguments)?;
    same_items(&out.to_vec()?, [[0.0, single * single, 0.0, half * half]], |_| {
        "the only one".to_owned()
    })
}

fn same_as_the_half_crate(_: &Rig) -> Result<()> {
    macro_rules! compare {
        ($ours:ident, $theirs:ident) => {
            let layouts = [std::alloc::Layout::new::<$ours>(), std::alloc::Layout::new::<$theirs>()];
            ensure!(layouts[0] == layouts[1], "the layouts are {layouts:?}");
            compare!($ours, $theirs: ZERO ONE EPSILON MIN_POSITIVE MAX MIN INFINITY NEG_INFINITY);
            for bits in 0..=u16::MAX {
                let ours = $ours::from_bits(bits);
                let theirs = $theirs::from_bits(bits);
                let classes = (ours.is_nan(), ours.is_finite()) == (theirs.is_nan(), theirs.is_finite());
                let value = ours.is_nan() || ours.to_f32().to_bits() == theirs.to_f32().to_bits();
                let back = ours.is_nan() || $ours::from_f32(theirs.to_f32()).to_bits() == bits;
                ensure!(classes && value && back, "{bits:#x} is {ours:?}, not {theirs:?}");
            }
        };
        ($ours:ident, $theirs:ident: $($constant:ident)*) => {$(
            ensure!($ours::$constant.to_bits() == $theirs::$constant.to_bits());
        )*};
    }
    compare!(F16, f16);
    compare!(Bf16, bf16);
    Ok(())
}

/// What docs/numbers.md says. `numbers::forms` holds the device to the same instructions as these.
fn nans_through_conversions(_: &Rig) -> Result<()> {
    for bits in [0x7f80_0001, 0xff80_1fff, 0x7f80_2000, 0x7fc0_0000, 0x7fff_ffff, 0xffff_ffff] {
        let nan = f32::from_bits(bits);
        let halves = [F16::from_f32(nan).to_f32(), Bf16::from_f32(nan).to_f32()];
        let bytes = [E4M3::from_f32(nan).to_f32(), E5M2::from_f32(nan).to_f32()];
        ensure!(halves.iter().chain(&bytes).all(|back| back.is_nan()), "{bits:#x} is lost");
        let back = Tf32::from_f32(nan).to_f32();
        let is_lost = bits & 0x007f_e000 == 0;
        ensure!(if is_lost { back.is_infinite() } else { back.is_nan() }, "{bits:#x} gives {back}");
    }
    let narrow = f64::from_bits(0x7ff0_0000_0000_0001);
    ensure!(F16::from_f64(narrow).is_nan() && Bf16::from_f64(narrow).is_nan());
    Ok(())
}
