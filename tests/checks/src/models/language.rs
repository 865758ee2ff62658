//! Ordinary Rust gives in a kernel what it gives on the host.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use ptxkit::launch::Kernel;
use ptxkit::prelude::Global;
use ptxkit_check_kernels::language::{self as kernels, atomics, convergence, resources};
use ptxkit_check_kernels::support::probe::{Operands, Probes};
use ptxkit_host::Launch;

use crate::check::checks;
use crate::{Rig, Verdict};

checks! {
    floats @ 80,
    integers @ 80,
    slices @ 80,
    strings @ 80,
    calls @ 80,
    deep_recursion @ 80,
    other_crates @ 80,
    atomics_on_the_stack @ 80,
    updates_keep_their_ordering @ 80,
    lock_within_a_warp @ 80,
    narrow_atomics @ 80,
    aligned_instructions_stay_whole @ 80,
    aligned_calls_stay_whole @ 80,
    unusual_parameters @ 80,
}

/// Random bits of any length, or a number at an edge of some type.
fn operand(rng: &mut Rng) -> u128 {
    let power = 1_u128 << rng.choice([0, 7, 8, 15, 16, 24, 31, 32, 53, 63, 64, 127]).unwrap_or(0);
    let float =
        rng.choice([0.0, f64::INFINITY, f64::NAN, 1e-40, 5e-324, 0.5, power as f64]).unwrap_or(0.0);
    let float = if rng.bool() { float } else { -float };
    let nudge = rng.i128(-1..=1);
    match rng.u8(..8) {
        0 => power.wrapping_add_signed(nudge),
        1 => power.wrapping_neg().wrapping_add_signed(nudge),
        2 => u128::from((float as f32).to_bits()).wrapping_add_signed(nudge),
        3 => u128::from(float.to_bits()).wrapping_add_signed(nudge),
        4 => rng.u128(..) >> rng.u32(..128),
        _ => rng.u128(..),
    }
}

pub fn compare(rig: &Rig, all: &[Probes], count: usize) -> Result<Verdict> {
    all.iter().try_for_each(|probes| compare_one(rig, probes, count))?;
    let marks = Vec::from_iter(all.iter().flat_map(|probes| probes.needs_stock));
    Ok(match marks.iter().filter(|needs| ***needs && rig.is_by_rust_cuda()).count() {
        0 => ().into(),
        skipped => Verdict::Passed(format!(
            "{skipped} of {} lines are skipped, since Rust-CUDA miscompiles them",
            marks.len()
        )),
    })
}

fn compare_one(rig: &Rig, probes: &Probes, count: usize) -> Result<()> {
    let is_by_rust_cuda = rig.is_by_rust_cuda();
    let mut rng = rig.rng();
    let remainders = [[1.0, 0.1], [2_749_682_432.0, 36.0], [1e20, 360.0]];
    let known = remainders.into_iter().flat_map(|pair: [f64; 2]| {
        [pair.map(|x| (x as f32).to_bits().into()), pair.map(|x| x.to_bits().into())]
    });
    let random = (0..rig.scaled(20_000, count)).map(|_| [operand(&mut rng), operand(&mut rng)]);
    let operands: Vec<Operands> = known.chain(random).collect();

    let mut results = rig.output(operands.len() * probes.texts.len())?;
    let launch = Launch::blocks(operands.len().div_ceil(32) as u32);
    rig.launch(|| probes.kernel, launch, (&rig.upload(&operands)?, &mut results))?;
    for (&[a, b], row) in operands.iter().zip(results.to_vec()?.chunks(probes.texts.len())) {
        let mut expected = Vec::new();
        (probes.on_host)([a, b], &mut |result| expected.push(result));
        for (((text, needs_stock), found), expected) in
            probes.texts.iter().zip(probes.needs_stock).zip(row).zip(expected)
        {
            ensure!(
                *found == expected || is_by_rust_cuda && *needs_stock,
                "in `{}`, `{text}` differs from the host's for a = {a:#x} and b = {b:#x}",
                probes.kernel.name()
            );
        }
    }
    Ok(())
}

fn body<'a>(rig: &'a Rig, kernel: &str) -> Result<&'a str> {
    let rest = rig.ptx(kernel)?.split(&format!(".entry {kernel}(")).nth(1);
    rest.and_then(|rest| rest.split("\n}").next()).context("the kernel has no body")
}

fn floats(rig: &Rig) -> Result<Verdict> {
    compare(rig, &[kernels::floats::of_f32::PROBES, kernels::floats::of_f64::PROBES], 500)
}

fn integers(rig: &Rig) -> Result<Verdict> {
    use kernels::integers::*;
    let unsigned = [of_u8::PROBES, of_u16::PROBES, of_u32::PROBES, of_u64::PROBES, of_u128::PROBES];
    let signed = [of_i8::PROBES, of_i16::PROBES, of_i32::PROBES, of_i64::PROBES, of_i128::PROBES];
    compare(rig, &Vec::from_iter(unsigned.into_iter().chain(signed)), 200)
}

fn slices(rig: &Rig) -> Result<Verdict> {
    compare(rig, &[kernels::slices::of_slices::PROBES], 50)
}

fn strings(rig: &Rig) -> Result<Verdict> {
    compare(rig, &[kernels::text::of_str::PROBES], 100)
}

fn calls(rig: &Rig) -> Result<Verdict> {
    compare(rig, &[kernels::calls::of_calls::PROBES], 100)
}

fn deep_recursion(rig: &Rig) -> Result<()> {
    let depth = 150;
    let mut out = rig.output(64)?;
    rig.device.reserve_stack(32 << 10)?;
    rig.launch(kernels::calls::recurses, Launch::blocks(2), (depth, &mut out))?;
    let expected = (0..64).map(|seed| kernels::calls::descend(seed, depth));
    ensure!(out.to_vec()?.into_iter().eq(expected), "it gives {:?}", out.to_vec()?);
    Ok(())
}

fn other_crates(rig: &Rig) -> Result<Verdict> {
    compare(rig, &[kernels::crates::of_crates::PROBES], 200)
}

fn atomics_on_the_stack(rig: &Rig) -> Result<Verdict> {
    compare(rig, &[atomics::on_the_stack::PROBES], 100)
}

fn updates_keep_their_ordering(rig: &Rig) -> Result<()> {
    for round in 0..rig.scaled(200, 4) {
        let mut data = rig.zeroed(1)?;
        rig.launch(atomics::hand_over_by_update, Launch::blocks(2), (round, &mut data))?;
        ensure!(data.to_vec()? == [42], "round {round} gives {:?}", data.to_vec()?);
    }
    let blocks = rig.scaled(2000, 6);
    let mut count = rig.zeroed(1)?;
    rig.launch(atomics::count_under_a_lock, Launch::blocks(blocks), (&mut count,))?;
    ensure!(count.to_vec()? == [blocks], "{blocks} blocks count to {:?}", count.to_vec()?);
    Ok(())
}

fn lock_within_a_warp(rig: &Rig) -> Result<()> {
    // Without what the build puts after the store, this would hang a card.
    let code = body(rig, "unlock_before_a_barrier")?;
    let mut after = code.lines().skip_while(|line| !line.contains("st.release")).skip(1);
    ensure!(
        after.next().is_some_and(|line| line.contains("pmevent")),
        "nothing follows the release"
    );

    let mut out = rig.output(128)?;
    rig.launch(
        atomics::unlock_before_a_barrier,
        Launch::blocks(1),
        (&mut rig.zeroed(1)?, &mut out),
    )?;
    ensure!(out.to_vec()? == [128; 128], "it gives {:?}", out.to_vec()?);
    Ok(())
}

fn narrow_atomics(rig: &Rig) -> Result<()> {
    let blocks = rig.scaled(100, 2);
    let mut out = rig.output(1)?;
    for is_last in [false, true] {
        rig.launch(atomics::update_neighbours, Launch::blocks(blocks), (is_last, &mut out))?;
    }
    let threads = u64::from(blocks) * 32;
    let mut bytes = [0_u8; 3];
    for index in 0..threads as usize {
        bytes[index % 3] = bytes[index % 3].wrapping_add(index as u8 % 3 + 1);
    }
    let [a, b, c] = bytes.map(u64::from);
    let found = out.to_vec()?[0];
    let expected = [a, b, c, (threads - 1).wrapping_neg(), threads << 33];
    ensure!(found == expected, "they hold {found:?}, and should hold {expected:?}");
    Ok(())
}

fn aligned_instructions_stay_whole(rig: &Rig) -> Result<()> {
    stay_whole(rig, &[convergence::mma_inlined()])
}

fn aligned_calls_stay_whole(rig: &Rig) -> Result<()> {
    use convergence::*;
    stay_whole(
        rig,
        &[mma_called(), mma_called_twice_over(), mma_in_own_assembly(), mma_through_a_pointer()],
    )
}

type Product = Kernel<(&'static [f32], Global<[f32]>)>;

fn stay_whole(rig: &Rig, kernels: &[Product]) -> Result<()> {
    for (kernel, len) in kernels.iter().flat_map(|&kernel| [(kernel, 20), (kernel, 18)]) {
        // A copy may hang a card, so it must not get there.
        let body = body(rig, kernel.name())?;
        let copies = body.matches("mma.sync").count() + body.matches("\tcall").count();
        ensure!(copies == 1, "`{}` makes its call in {copies} places", kernel.name());

        let mut out = rig.output(len)?;
        rig.launch(|| kernel, Launch::blocks(1), (&rig.upload(&vec![2.0; len])?, &mut out))?;
        let expected: Vec<f32> =
            (0..len).map(|lane| 8.0 * (len - lane / 4 * 4).min(4) as f32).collect();
        ensure!(out.to_vec()? == expected, "`{}` gives {:?}", kernel.name(), out.to_vec()?);
    }
    Ok(())
}

fn unusual_parameters(rig: &Rig) -> Result<()> {
    let table = std::array::from_fn(|index| index as u32);
    let mut out = rig.output(32)?;
    rig.launch(resources::large_argument, Launch::blocks(1), (table, &mut out))?;
    ensure!(out.to_vec()?.into_iter().eq((63..2048).step_by(64)), "it gives {:?}", out.to_vec()?);
    let mut out = rig.output(1)?;
    rig.launch(resources::conditional_parameters, Launch::blocks(1), (6, &mut out))?;
    ensure!(out.to_vec()? == [7], "it gives {:?}", out.to_vec()?);
    Ok(())
}
