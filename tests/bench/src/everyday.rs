//! The four example kernels, beside their twins in CUDA C++ and in unsafe Rust.

use std::ffi::c_void;

use anyhow::{Result, ensure};
use fastrand::Rng;
use libloading::Library;
use ptxkit::math::{Bf16, F16, I8x4};
use ptxkit::mem::Packed;
use ptxkit_check_kernels::safe::twins;
use ptxkit_everyday as kernels;
use ptxkit_host::{Array, ArrayMut, Buffer, Launch, Module};
use ptxkit_test_tools::bundle::own_arch;
use ptxkit_test_tools::kernels::SAFE;

use crate::Bench;
use crate::bench::peer;
use crate::clock::{Contender, Timing};
use crate::pytorch::PyTorch;
use crate::table::{Row, Work};

const ROWS: u32 = 16384;
const LEN: u32 = 4096;
const ITEMS: usize = ROWS as usize * LEN as usize;
const SHAPE: [usize; 2] = [ROWS as usize, LEN as usize];

struct Suite<'a> {
    bench: &'a Bench,
    module: Module,
    unsafe_twins: Module,
    twins: &'static Library,
    rng: Rng,
}

/// Fails unless each of our results is within `tolerance` of the twin's, as a share of the largest.
fn agree<T: Copy + Into<f32>>(ours: &[T], theirs: &[T], tolerance: f32) -> Result<()> {
    let bound =
        tolerance * theirs.iter().fold(0.0, |largest: f32, &item| largest.max(item.into().abs()));
    let is_close = |(&a, &b): (&T, &T)| (a.into() - b.into()).abs() <= bound;
    ensure!(
        bound > 0.0 && ours.iter().zip(theirs).all(is_close),
        "our results differ from the twin's"
    );
    Ok(())
}

impl Suite<'_> {
    fn random<T>(&mut self, len: usize, item: impl Fn(&mut Rng) -> T) -> Vec<T> {
        (0..len).map(|_| item(&mut self.rng)).collect()
    }

    fn race(
        &self,
        case: &str,
        bytes: usize,
        ours: Contender<'_>,
        theirs: Contender<'_>,
        with_unsafe: Contender<'_>,
    ) -> Result<Timing> {
        let times =
            self.bench.race(&mut [&mut || ours(), &mut || theirs(), &mut || with_unsafe()])?;
        let row = |case, peer, theirs| Row {
            case,
            work: Work::Bytes(bytes),
            ours: times[0],
            peer,
            theirs,
        };
        let other_case = format!("{case}/unsafe");
        self.bench.report(row(case, "CUDA C++", times[1]))?;
        self.bench.report(row(&other_case, "unsafe Rust", times[2]))?;
        Ok(times[0])
    }

    fn rmsnorm(&mut self, case: &str) -> Result<Timing> {
        let device = &self.bench.device;
        let item = |rng: &mut Rng| Bf16::from_f32(rng.f32() * 4.0 - 2.0);
        let input = device.upload(&self.random(ITEMS, item))?;
        let weights = device.upload(&self.random(LEN as usize, item))?;
        let mut output = device.zeroed(ITEMS)?;
        let twin_output = device.zeroed::<Bf16>(ITEMS)?;
        let ours = |output: &mut Buffer<Bf16>| -> Result<()> {
            let arguments =
                (Array::new(&input, SHAPE)?, &weights, 1e-5, ArrayMut::new(output, SHAPE)?);
            Ok(self.module.run(kernels::rmsnorm::rmsnorm::<Bf16>, arguments)?)
        };
        let mut spare = device.zeroed(ITEMS)?;
        let mut with_unsafe = || {
            let arguments = (&input, &weights, 1e-5, &mut spare);
            // SAFETY: there is one block for each row.
            Ok(unsafe {
                self.unsafe_twins.launch(
                    twins::rmsnorm::twin_rmsnorm::<Bf16, 8>,
                    Launch::blocks(ROWS),
                    arguments,
                )
            }?)
        };
        // SAFETY: these are the function's parameters, and the buffers have these sizes.
        let mut theirs = || unsafe {
            peer!(self.twins, launch_rmsnorm(self.bench.stream() => *mut c_void, input.address() => u64,
                weights.address() => u64, ROWS => u32, LEN => u32, 1e-5 => f32, twin_output.address() => u64))
        };
        ours(&mut output).and(theirs())?;
        agree(&output.to_vec()?, &twin_output.to_vec()?, 1.0 / 128.0)?;
        self.race(case, 4 * ITEMS, &mut || ours(&mut output), &mut theirs, &mut with_unsafe)
    }

    fn softmax(&mut self, case: &str) -> Result<Timing> {
        let device = &self.bench.device;
        let logit =
            |rng: &mut Rng| if rng.u8(..) < 16 { f32::NEG_INFINITY } else { rng.f32() * 8.0 };
        let input = device.upload(&self.random(ITEMS, logit))?;
        let mut output = device.zeroed(ITEMS)?;
        let twin_output = device.zeroed::<f32>(ITEMS)?;
        let ours = |output: &mut Buffer<f32>| -> Result<()> {
            let arguments = (Array::new(&input, SHAPE)?, ArrayMut::new(output, SHAPE)?);
            Ok(self.module.run(kernels::softmax::softmax, arguments)?)
        };
        let mut spare = device.zeroed(ITEMS)?;
        let mut with_unsafe = || {
            let arguments = (&input, LEN as usize, &mut spare);
            // SAFETY: there is one block for each row.
            Ok(unsafe {
                self.unsafe_twins.launch(
                    twins::softmax::twin_softmax,
                    Launch::blocks(ROWS),
                    arguments,
                )
            }?)
        };
        // SAFETY: as in `rmsnorm`.
        let mut theirs = || unsafe {
            peer!(self.twins, launch_softmax(self.bench.stream() => *mut c_void, input.address() => u64,
                ROWS => u32, LEN => u32, twin_output.address() => u64))
        };
        ours(&mut output).and(theirs())?;
        agree(&output.to_vec()?, &twin_output.to_vec()?, 1e-5)?;
        self.race(case, 8 * ITEMS, &mut || ours(&mut output), &mut theirs, &mut with_unsafe)
    }

    fn q4_matvec(&mut self, case: &str) -> Result<Timing> {
        const ROWS: usize = 28672;
        const GROUPS: usize = 8192 / 32;
        let device = &self.bench.device;
        let weights =
            device.upload(&self.random(ROWS * GROUPS, |rng| Packed::from_fn(|_| rng.u32(..))))?;
        let weight_scales =
            device.upload(&self.random(ROWS * GROUPS, |rng| F16::from_f32(rng.f32() / 64.0)))?;
        let bytes =
            |rng: &mut Rng| [(); 2].map(|()| Packed::from_fn(|_| I8x4::from_bits(rng.u32(..))));
        let vector = device.upload(&self.random(GROUPS, bytes))?;
        let vector_scales = device.upload(&self.random(GROUPS, Rng::f32))?;
        let mut output = device.zeroed(ROWS)?;
        let twin_output = device.zeroed::<f32>(ROWS)?;
        let ours = |output: &mut Buffer<f32>| -> Result<()> {
            let arguments = (&weights, &weight_scales, &vector, &vector_scales, output);
            Ok(self.module.run(kernels::q4_matvec::q4_matvec, arguments)?)
        };
        let launch = Launch::blocks(ROWS.div_ceil(twins::q4_matvec::ROWS_PER_BLOCK) as u32);
        let mut spare = device.zeroed(ROWS)?;
        let mut with_unsafe = || {
            let arguments = (&weights, &weight_scales, &vector, &vector_scales, &mut spare);
            // SAFETY: the grid has one dimension.
            Ok(unsafe {
                self.unsafe_twins.launch(twins::q4_matvec::twin_q4_matvec, launch, arguments)
            }?)
        };
        // SAFETY: as in `rmsnorm`.
        let mut theirs = || unsafe {
            peer!(self.twins, launch_q4_matvec(self.bench.stream() => *mut c_void, weights.address() => u64,
                weight_scales.address() => u64, vector.address() => u64, vector_scales.address() => u64,
                ROWS as u32 => u32, GROUPS as u32 => u32, twin_output.address() => u64))
        };
        ours(&mut output).and(theirs())?;
        agree(&output.to_vec()?, &twin_output.to_vec()?, 1e-5)?;
        self.race(
            case,
            ROWS * GROUPS * 18,
            &mut || ours(&mut output),
            &mut theirs,
            &mut with_unsafe,
        )
    }

    fn compact(&mut self, case: &str) -> Result<Timing> {
        const ITEMS: usize = 1 << 26;
        const LIMIT: u32 = 1 << 31;
        let device = &self.bench.device;
        let input = device.upload(&self.random(ITEMS, |rng| rng.u32(..)))?;
        let mut kept = device.zeroed(ITEMS)?;
        let twin_kept = device.zeroed::<u32>(ITEMS)?;
        let mut count = device.zeroed(1)?;
        let mut twin_count = device.zeroed::<usize>(1)?;
        let blocks = ITEMS.div_ceil(kernels::compact::TILE) as u32;
        let mut ours = |kept: &mut Buffer<u32>| -> Result<()> {
            count.as_view_mut().fill_bytes(0)?;
            Ok(self.module.run_blocks(
                kernels::compact::compact,
                blocks,
                (&input, LIMIT, (kept, &mut count)),
            )?)
        };
        let (mut spare, mut spare_count) = (device.zeroed(ITEMS)?, device.zeroed(1)?);
        let mut with_unsafe = || {
            spare_count.as_view_mut().fill_bytes(0)?;
            let arguments = (&input, LIMIT, &mut spare, &mut spare_count);
            // SAFETY: the grid has one dimension.
            Ok(unsafe {
                self.unsafe_twins.launch(
                    twins::compact::twin_compact,
                    Launch::blocks(blocks),
                    arguments,
                )
            }?)
        };
        let mut theirs = || {
            twin_count.as_view_mut().fill_bytes(0)?;
            // SAFETY: as in `rmsnorm`.
            unsafe {
                peer!(self.twins, launch_compact(self.bench.stream() => *mut c_void, input.address() => u64,
                    ITEMS => usize, LIMIT => u32, twin_kept.address() => u64, twin_count.address() => u64))
            }
        };
        ours(&mut kept).and(theirs())?;
        // The tiles come in any order, so this compares a sum of hashes.
        let digest = |items: Vec<u32>| {
            items.iter().fold(0_u64, |sum, &item| sum.wrapping_add(u64::from(item).wrapping_pow(3)))
        };
        let our_digest = digest(kept.to_vec()?);
        let their_digest = digest(twin_kept.to_vec()?);
        ensure!(our_digest != 0 && our_digest == their_digest, "we keep other items than the twin");
        self.race(case, 6 * ITEMS, &mut || ours(&mut kept), &mut theirs, &mut with_unsafe)
    }
}

pub fn run(bench: &Bench, ptx: &str) -> Result<()> {
    let mut suite = Suite {
        bench,
        // SAFETY: the build step made it.
        module: unsafe { bench.device.load_trusted(ptx) }?,
        unsafe_twins: bench.device.load(&bench.ptx_for(SAFE.name, own_arch(bench.device.sm()))?)?,
        twins: bench.peers("everyday")?,
        rng: Rng::with_seed(5),
    };
    let mut for_pytorch = Vec::new();
    if let Some(case) = Some("kernel/rmsnorm").filter(|case| bench.wants(case)) {
        let inputs = "x = torch.randn(16384, 4096).bfloat16(); w = x[0].clone()";
        for_pytorch.push((
            case,
            suite.rmsnorm(case)?,
            4,
            inputs,
            "torch.nn.functional.rms_norm(x, [4096], w, 1e-5)",
        ));
    }
    if let Some(case) = Some("kernel/softmax").filter(|case| bench.wants(case)) {
        for_pytorch.push((
            case,
            suite.softmax(case)?,
            8,
            "x = torch.randn(16384, 4096)",
            "torch.softmax(x, 1)",
        ));
    }
    if let Some(case) = Some("kernel/q4-matvec").filter(|case| bench.wants(case)) {
        suite.q4_matvec(case)?;
    }
    if let Some(case) = Some("kernel/compact").filter(|case| bench.wants(case)) {
        suite.compact(case)?;
    }
    if !for_pytorch.is_empty()
        && let Some(mut pytorch) = PyTorch::find()
    {
        for (case, ours, bytes_per_item, inputs, call) in for_pytorch {
            pytorch.run(inputs)?;
            let case = &format!("{case}/pytorch");
            let work = Work::Bytes(bytes_per_item * ITEMS);
            bench.report(Row { case, work, ours, peer: "PyTorch", theirs: pytorch.time(call)? })?;
        }
    }
    Ok(())
}
