//! Matrix products, beside cuBLAS.

mod cublas;
mod shapes;

use anyhow::{Result, ensure};
use fastrand::Rng;
use ptxkit::math::{Bf16, E4M3, F16};
use ptxkit::matrix::Half;
use ptxkit::tensor::TensorElement;
use ptxkit_algorithms::gemm::{Activation, Gemm, Layout, Plan};
use ptxkit_host::{Buffer, Device, View};

use crate::Bench;
use crate::clock::Contender;
use crate::table::{Row, Work};
use cublas::{Cublas, Request};
use shapes::{COLD, MAX_EXTENT, MAX_ITEMS, SWEEP, Shape};

/// The stem of the cases that time every plan. They run only if the filter starts with it.
const PLANS: &str = "gemm-plans";

struct Case {
    stem: &'static str,
    shape: Shape,
}

impl Case {
    fn name(&self) -> String {
        let [m, n, k] = self.shape;
        format!("{}/{m}x{n}x{k}", self.stem)
    }
}

fn cases(bench: &Bench) -> Result<Vec<Case>> {
    let mut groups = vec![
        ("gemm", SWEEP.to_vec()),
        ("gemm-cold", COLD.to_vec()),
        ("gemm-host", vec![[1024; 3], [1, 4096, 4096], [777, 3000, 5000]]),
        ("gemm-random", shapes::random(2, 100)),
    ];
    let others = ["gemm-f16", "gemm-nn", "gemm-gelu", "gemm-sm80", "gemm-fp8", "gemm-fp8-precise"];
    groups.extend(others.map(|stem| (stem, vec![[4096; 3], [16, 14336, 4096]])));
    if bench.is_asked_for(PLANS) {
        groups = vec![(PLANS, [SWEEP, &shapes::random(1, 400)].concat())];
    }
    for &(stem, _) in &groups {
        if let Some(named) = bench.filter_after(stem).and_then(shapes::parse) {
            let case = |shape| Ok(Case { stem, shape: shapes::fitting(shape)? });
            return named.into_iter().map(case).collect();
        }
    }
    let cases = groups
        .into_iter()
        .flat_map(|(stem, shapes)| shapes.into_iter().map(move |shape| Case { stem, shape }));
    Ok(cases.filter(|case| bench.wants(&case.name())).collect())
}

/// Normally distributed items: a card draws less power, and so runs faster, on simpler ones.
fn normal<T: TensorElement>(device: &Device, len: usize, round: fn(f32) -> T) -> Result<Buffer<T>> {
    let mut rng = Rng::with_seed(8);
    let mut draw =
        || (-2.0 * (1.0 - rng.f32()).ln()).sqrt() * (std::f32::consts::TAU * rng.f32()).cos();
    // They repeat after a prime, so that no two rows of a matrix are alike.
    let pool = device.upload(&Vec::from_iter((0..4_194_301).map(|_| round(draw()))))?;
    let mut items = device.alloc(len)?;
    for start in (0..len).step_by(pool.len()) {
        let count = pool.len().min(len - start);
        items.slice_mut(start..start + count).copy_from(pool.slice(..count))?;
    }
    Ok(items)
}

/// Both sum in `f32`, in their own orders, so they may round to neighbouring values.
fn compare<C: Half>(case: &str, slack: f32, [ours, theirs]: [View<'_, C>; 2]) -> Result<()> {
    let run = ours.len().min(1 << 16);
    for start in [0, (ours.len() - run) / 2, ours.len() - run] {
        let [ours, theirs] = [ours, theirs].map(|items| items.slice(start..start + run).to_vec());
        for (index, (ours, theirs)) in (start..).zip(ours?.into_iter().zip(theirs?)) {
            let [ours, theirs] = [ours, theirs].map(C::to_f32);
            ensure!(
                (ours - theirs).abs() <= theirs.abs() / 128.0 + slack,
                "in {case}, item {index} of C is {ours}, and cuBLAS has {theirs}"
            );
        }
    }
    Ok(())
}

/// The memory of all cases of one type.
struct Memory<T: TensorElement, C: Half> {
    types: [i32; 2],
    /// A starts it, and B is in its second half.
    factors: Buffer<T>,
    results: [Buffer<C>; 2],
    bias: Buffer<C>,
    scale: Buffer<f32>,
}

impl<T: TensorElement, C: Half> Memory<T, C> {
    fn new(device: &Device, types: [i32; 2], round: fn(f32) -> T) -> Result<Self> {
        let results = [device.alloc(MAX_ITEMS)?, device.alloc(MAX_ITEMS)?];
        let (bias, scale) = (normal(device, MAX_EXTENT, C::from_f32)?, device.upload(&[0.5])?);
        Ok(Self { types, factors: normal(device, 2 * MAX_ITEMS, round)?, results, bias, scale })
    }

    fn time(&mut self, bench: &Bench, gemm: &Gemm, cublas: &Cublas, case: &Case) -> Result<()> {
        let Self { types, factors, results: [ours, theirs], bias, scale } = self;
        let (name, [m, n, k]) = (case.name(), case.shape);
        let request = Request {
            extents: case.shape,
            types: *types,
            is_b_transposed: case.stem == "gemm-nn",
            is_fast: case.stem == "gemm-fp8",
            scale: (size_of::<T>() == 1).then(|| scale.address()),
            bias: (case.stem == "gemm-gelu").then(|| bias.address()),
        };
        let layout = if request.is_b_transposed {
            Layout::new(case.shape).b_transposed()
        } else {
            Layout::new(case.shape)
        };
        // A cold case takes each B from further on, and comes back to the first after a gigabyte.
        let copies = if case.stem == "gemm-cold" { MAX_ITEMS / (n * k) } else { 1 };
        let turn = std::cell::Cell::new(0);
        let next_b = || factors.slice(MAX_ITEMS + turn.replace(turn.get() + 1) % copies * n * k..);
        let our_c = std::cell::RefCell::new(ours);
        let run_ours = |plan: Option<Plan>| {
            let mut c = our_c.borrow_mut();
            let mut product = gemm.product(&*factors, next_b(), &mut **c, layout);
            if request.scale.is_some() {
                product = product.scales(&*scale, &*scale);
            }
            if request.is_fast {
                product = product.fast_accumulation();
            }
            if request.bias.is_some() {
                product = product.bias(bias.slice(..n)).activation(Activation::Gelu);
            }
            Ok(plan.into_iter().fold(product, |product, plan| product.plan(plan)).run()?)
        };
        let prepared = cublas.prepare(request)?;
        let addresses = || [factors.address(), next_b().address(), theirs.address()];
        // SAFETY: each buffer has room for any case.
        let mut light = || unsafe { cublas.multiply(&prepared, addresses()) };
        // SAFETY: likewise.
        let mut plain = || unsafe { cublas.multiply_plainly(request, addresses()) };

        let mut plans = vec![None];
        if case.stem == PLANS {
            let all =
                gemm.product(&*factors, &*factors, &mut **our_c.borrow_mut(), layout).plans()?;
            plans =
                all.into_iter().take(if m * n * k > 1 << 35 { 20 } else { 48 }).map(Some).collect();
        }
        light()?;
        // Near 0 what counts is the error of the sum itself, which grows with its terms and their number.
        let slack =
            if size_of::<T>() == 1 { 0.25 } else { 0.01 * (k as f32 / 8192.0).max(1.0).powf(1.5) };
        for &plan in plans.iter().step_by(7) {
            turn.set(0);
            our_c.borrow_mut().slice_mut(..m * n).fill_bytes(0xff)?;
            run_ours(plan)?;
            compare(&name, slack, [our_c.borrow().slice(..m * n), theirs.slice(..m * n)])?;
        }

        // The peer is whichever of cuBLAS's two entries is faster. A kernel is up to 0.5 µs faster right after itself, so only that one
        // takes turns with ours.
        let has_plain = request.scale.is_none() && request.bias.is_none();
        let times =
            if has_plain { bench.race_briefly(&mut [&mut light, &mut plain])? } else { Vec::new() };
        let peer: Contender<'_> =
            if has_plain && times[1].median < times[0].median { &mut plain } else { &mut light };
        for plan in plans {
            let contenders: &mut [Contender<'_>] = &mut [&mut || run_ours(plan), peer];
            let flops = Work::Flops(2.0 * (m * n * k) as f64);
            let (times, work) = match case.stem {
                PLANS => (bench.race_briefly(contenders)?, flops),
                "gemm-host" => (bench.race_on_host(contenders)?, Work::Host),
                _ => (bench.race(contenders)?, flops),
            };
            let case = &plan.map_or(name.clone(), |plan| format!("{name}/{plan}"));
            bench.report(Row { case, work, ours: times[0], peer: "cuBLAS", theirs: times[1] })?;
        }
        Ok(())
    }
}

pub fn run(bench: &Bench, ptx: &str) -> Result<()> {
    let cases = cases(bench)?;
    if cases.is_empty() {
        return Ok(());
    }
    let device = &bench.device;
    let cublas = Cublas::new(device, bench.stream())?;
    // SAFETY: it is that crate's PTX.
    let gemm = unsafe { Gemm::from_ptx(device, ptx) }?;
    // SAFETY: likewise.
    let older = unsafe { Gemm::from_ptx(device, ptx) }?.without_wgmma();
    let of_type = |word: &'static str| {
        cases.iter().filter(move |case| {
            ["f16", "fp8"].into_iter().find(|it| case.stem.contains(it)).unwrap_or("") == word
        })
    };

    let mut memory = Memory::<Bf16, Bf16>::new(device, [cublas::BF16; 2], Bf16::from_f32)?;
    of_type("").try_for_each(|case| {
        memory.time(bench, if case.stem == "gemm-sm80" { &older } else { &gemm }, &cublas, case)
    })?;
    drop(memory);
    let mut memory = Memory::<F16, F16>::new(device, [cublas::F16; 2], F16::from_f32)?;
    of_type("f16").try_for_each(|case| memory.time(bench, &gemm, &cublas, case))?;
    drop(memory);
    if device.sm() < 90 {
        println!(
            "skipped: the products of fp8, for which this bundle has kernels only from sm_90 on"
        );
        return Ok(());
    }
    let mut memory =
        Memory::<E4M3, Bf16>::new(device, [cublas::E4M3, cublas::BF16], E4M3::from_f32)?;
    of_type("fp8").try_for_each(|case| memory.time(bench, &gemm, &cublas, case))
}
