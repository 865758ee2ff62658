//! The host's time for 1000 launches of a kernel that does nothing, beside a bare `cuLaunchKernel`.

use std::ffi::c_void;
use std::ptr;

use anyhow::{Result, ensure};
use cust::sys;
use ptxkit::launch::Kernel;
use ptxkit::prelude::*;
use ptxkit_host::{Buffer, Device, Error, Launch, Module, Parameters};

use crate::bench::Bench;
use crate::clock::{Timing, on_host};
use crate::table::{Row, Work};

const ROUNDS: usize = 301;

#[kernel]
fn three_slices(_: Block<32>, _scale: f32, _a: &[f32], _b: &[f32], _c: Global<[f32]>) {}

#[kernel]
#[allow(clippy::too_many_arguments, reason = "that is what is measured")]
fn eight_slices(
    _: Block<32>,
    _a: &[f32],
    _b: &[f32],
    _c: &[f32],
    _d: &[f32],
    _e: &[f32],
    _f: &[f32],
    _g: Global<[f32]>,
    _h: Global<[f32]>,
) {
}

fn ptx(name: &str, parameters: &Parameters) -> String {
    let declare = |(index, bytes): (usize, &[u8])| format!(".param .b{} p{index}", 8 * bytes.len());
    let list = Vec::from_iter(parameters.iter().enumerate().map(declare)).join(", ");
    format!(
        ".version 7.0\n.target sm_80\n.address_size 64\n.entry {name}({list}) .reqntid 32 {{ ret; }}\n"
    )
}

/// How the typed launch is made.
#[derive(Clone, Copy, PartialEq)]
enum Setting {
    Plain,
    /// The device has a second stream, so each argument is checked against its work.
    TwoStreams,
    /// The thread has no current context, so each launch makes one current. The peer's is current.
    NoContext,
}

fn race<P>(
    bench: &Bench,
    (case, setting): (&str, Setting),
    kernel: Kernel<P>,
    encode: impl FnOnce(&mut [Buffer<f32>; 8]) -> Result<Parameters, Error>,
    typed: impl Fn(&Module, &mut [Buffer<f32>; 8]) -> Result<(), Error>,
) -> Result<()> {
    if !bench.wants(case) {
        return Ok(());
    }
    let device = Device::gpu(0)?;
    let _second = (setting == Setting::TwoStreams).then(|| device.new_stream()).transpose()?;
    let buffers: Vec<_> = (0..8).map(|_| device.zeroed(1024)).collect::<Result<_, _>>()?;
    let mut buffers: [Buffer<f32>; 8] = buffers.try_into().expect("there are eight");
    let parameters = encode(&mut buffers)?;
    let text = ptx(kernel.name(), &parameters);
    let module = device.load(&text)?;
    let theirs = cust::module::Module::from_ptx(&text, &[])?;
    let function = theirs.get_function(kernel.name())?.to_raw();
    let stream = device.main_stream().as_raw().expect("the device is a card").cast();
    let mut pointers: Vec<*mut c_void> = parameters.pointers();

    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        let mut context = ptr::null_mut();
        // SAFETY: the context is put back, and the kernel does nothing with its arguments.
        unsafe {
            sys::cuCtxGetCurrent(&mut context);
            sys::cuCtxSetCurrent(if setting == Setting::NoContext {
                ptr::null_mut()
            } else {
                context
            });
            let ours = on_host(&device, &mut || Ok(typed(&module, &mut buffers)?));
            sys::cuCtxSetCurrent(context);
            samples[0].push(ours?);
            samples[1].push(on_host(&device, &mut || {
                let (arguments, extra) = (pointers.as_mut_ptr(), ptr::null_mut());
                let status =
                    sys::cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, stream, arguments, extra);
                ensure!(status == sys::CUresult::CUDA_SUCCESS, "the bare launch failed");
                Ok(())
            })?);
        }
    }
    let [ours, theirs] = samples.map(Timing::of);
    bench.report(Row { case, work: Work::Host, ours, peer: "driver", theirs })
}

pub fn run(bench: &Bench) -> Result<()> {
    for case in [
        ("host/launch", Setting::Plain),
        ("host/launch-two-streams", Setting::TwoStreams),
        ("host/launch-no-context", Setting::NoContext),
    ] {
        race(
            bench,
            case,
            three_slices(),
            |[a, b, c, ..]| Parameters::new(three_slices, (1.0, &*a, &*b, c)),
            // SAFETY: the kernel does nothing.
            |module, [a, b, c, ..]| unsafe {
                module.launch(three_slices, Launch::threads(32), (1.0, &*a, &*b, c))
            },
        )?;
    }
    race(
        bench,
        ("host/launch-eight-slices", Setting::TwoStreams),
        eight_slices(),
        |[a, b, c, d, e, f, g, h]| {
            Parameters::new(eight_slices, (&*a, &*b, &*c, &*d, &*e, &*f, g, h))
        },
        // SAFETY: as above.
        |module, [a, b, c, d, e, f, g, h]| unsafe {
            module.launch(eight_slices, Launch::threads(32), (&*a, &*b, &*c, &*d, &*e, &*f, g, h))
        },
    )
}
