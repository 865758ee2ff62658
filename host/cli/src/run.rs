//! One run: check everything, fill the buffers, launch, and write the results.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use ptxkit::mem::Plain;
use ptxkit_host::Signature;
use ptxkit_host::{Buffer, Device, Module, View};

use crate::argument::Argument;
use crate::input;
use crate::options::Options;
use crate::output::{self, Output};

pub fn run(device: &Device, options: &Options) -> Result<()> {
    let Options { file, kernel, arguments, .. } = options;
    let module =
        device.load(&input::read_ptx(file)?).with_context(|| file.display().to_string())?;
    check(&module, options)?;

    let mut outputs = Vec::new();
    for path in arguments.iter().filter_map(Argument::output) {
        outputs.push(Output::reserve(path, &outputs)?);
    }
    let mut parameters = Vec::new();
    let mut buffers = Vec::new();
    for argument in arguments {
        let buffer = match argument {
            Argument::Value(bytes) => {
                parameters.push(bytes.clone());
                continue;
            }
            Argument::In(path) | Argument::InOut(path) => input::upload(device, path)?,
            Argument::Out(bytes, path) => device
                .zeroed(*bytes)
                .with_context(|| format!("cannot make the buffer for {}", path.display()))?,
        };
        parameters.push(buffer.address().to_le_bytes().to_vec());
        buffers.push((buffer, argument.output()));
    }

    let parameters: Vec<&[u8]> = parameters.iter().map(Vec::as_slice).collect();
    with_progress(kernel, || {
        // SAFETY: the buffers outlive the wait. Whoever names a kernel answers for what it does.
        unsafe { module.launch_raw(kernel, options.launch(), &parameters) }?;
        device.synchronize()
    })?;

    let mut results = Vec::new();
    for (buffer, path) in &buffers {
        let Some(path) = path else { continue };
        results.push(download(buffer, options.allow_undefined_output).map_err(|error| {
            let hint = match error.findings() {
                [] => "",
                _ => "; if the bytes are padding or scratch, pass --allow-undefined-output",
            };
            anyhow::Error::new(error).context(format!("{} is not written{hint}", path.display()))
        })?);
    }
    output::write_all(outputs.into_iter().zip(results).collect())
}

/// Refuses a wrong launch before any buffer is made.
fn check(module: &Module, options: &Options) -> Result<()> {
    let signature = module.kernel(&options.kernel)?;
    let name = &signature.name;
    let parameters = options.arguments.iter().map(|argument| match argument {
        Argument::Value(bytes) => bytes.as_slice(),
        _ => &[0; size_of::<u64>()],
    });
    let parameters: Vec<&[u8]> = parameters.collect();
    let (wanted, given) = (signature.parameters.len(), parameters.len());
    if wanted != given {
        bail!(
            "`{name}` has {wanted} parameters ({}), but got {given} arguments: give one --arg for \
             each; a Rust slice is a buffer and then u64:LENGTH",
            parameter_types(signature)
        );
    }
    ensure!(
        options.block.or(signature.required_block).is_some(),
        "`{name}` does not fix its block's shape: give one with --block"
    );
    Ok(module.check_raw(name, options.launch(), &parameters)?)
}

fn parameter_types(signature: &Signature) -> String {
    let types = signature.parameters.iter().map(|parameter| match parameter.type_name {
        "b8" if parameter.size > 1 => format!("{} bytes", parameter.size),
        name => format!(".{name}"),
    });
    types.collect::<Vec<_>>().join(", ")
}

fn with_progress<T>(kernel: &str, work: impl FnOnce() -> T) -> T {
    let (running, ended) = mpsc::channel::<()>();
    let start = Instant::now();
    thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(Duration::from_secs(10)) == Err(RecvTimeoutError::Timeout) {
                eprintln!("`{kernel}` is still running after {} s", start.elapsed().as_secs());
            }
        });
        let _running = running;
        work()
    })
}

/// A byte that the simulator takes for padding, and so lets be undefined.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct AnyByte(u8);

// SAFETY: any bits are a `u8`. This type is only ever downloaded, which fills padding too.
unsafe impl Plain for AnyByte {
    const HAS_PADDING: bool = true;

    fn is_data(_: usize) -> bool {
        false
    }
}

fn download(buffer: &Buffer<u8>, allow_undefined: bool) -> Result<Vec<u8>, ptxkit_host::Error> {
    if !allow_undefined {
        return buffer.to_vec();
    }
    let device = buffer.as_view().device();
    // SAFETY: these are the buffer's own bytes.
    let bytes = unsafe { View::<AnyByte>::from_raw(device, buffer.address(), buffer.len()) };
    Ok(bytes.to_vec()?.into_iter().map(|byte| byte.0).collect())
}
