//! One run: check everything, fill the buffers, launch, and write the results.

use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use ptxkit::mem::Plain;
use ptxkit_host::sim::printable;
use ptxkit_host::{Buffer, Device, Error, Module, Signature, View, ViewMut};

use crate::argument::{self, Argument};
use crate::npy::{self, Array};
use crate::options::Options;
use crate::output::{self, Output};
use crate::report::{Report, say};
use crate::{input, names, outcomes};

/// A buffer on the device, and where it goes afterwards.
struct Made<'a> {
    name: Option<&'a str>,
    buffer: Buffer<u8>,
    path: Option<&'a Path>,
    array: Option<Array>,
}

fn make<'a>(
    device: &Device,
    name: Option<&'a str>,
    wanted: &'a argument::Buffer,
) -> Result<Made<'a>> {
    let (buffer, array) = match wanted {
        argument::Buffer::In(path) | argument::Buffer::InOut(path) => input::upload(device, path)?,
        argument::Buffer::Out { array, path, is_zeroed } => {
            let buffer =
                if *is_zeroed { device.zeroed(array.bytes) } else { device.alloc(array.bytes) };
            let buffer =
                buffer.with_context(|| format!("cannot make the buffer for {}", path.display()))?;
            (buffer, npy::is_named(path).then(|| array.clone()))
        }
    };
    Ok(Made { name, buffer, path: wanted.output(), array })
}

/// The bytes of an argument and their alignment. `address` is asked for each buffer, and each pointer.
fn encode<'a>(
    argument: &'a Argument,
    address: &mut impl FnMut(&'a Argument) -> Result<u64>,
) -> Result<(Vec<u8>, usize)> {
    match argument {
        Argument::Value(bytes, align) => Ok((bytes.clone(), *align)),
        Argument::Buffer(_) | Argument::Pointer(..) => {
            Ok((address(argument)?.to_le_bytes().to_vec(), 8))
        }
        Argument::Struct(fields) => {
            let (mut bytes, mut most) = (Vec::new(), 1);
            for field in fields {
                let (field, align) = encode(field, address)?;
                bytes.resize(bytes.len().next_multiple_of(align), 0);
                bytes.extend(field);
                most = most.max(align);
            }
            bytes.resize(bytes.len().next_multiple_of(most), 0);
            Ok((bytes, most))
        }
    }
}

fn address<'a>(device: &Device, made: &mut Vec<Made<'a>>, argument: &'a Argument) -> Result<u64> {
    let Argument::Pointer(name, offset) = argument else {
        let Argument::Buffer(wanted) = argument else { unreachable!("it has no address") };
        return Ok(made.push_mut(make(device, None, wanted)?).buffer.address());
    };
    let found = made.iter().find(|it| it.name == Some(name));
    let Made { buffer, .. } = found.with_context(|| {
        format!("no buffer is named `{name}`: make one with --buffer {name}=...")
    })?;
    ensure!(
        *offset <= buffer.len() as u64,
        "the offset {offset} is past the {} bytes of `{name}`",
        buffer.len()
    );
    Ok(buffer.address() + offset)
}

fn set_variable<'a>(
    module: &Module,
    name: &str,
    value: &'a Argument,
    made: &mut Vec<Made<'a>>,
) -> Result<()> {
    let device = module.device();
    let (start, size) =
        module.variable(name).with_context(|| format!("the module has no variable `{name}`"))?;
    let bytes = match value {
        Argument::Buffer(argument::Buffer::In(path)) => input::upload(device, path)?.0.to_vec()?,
        Argument::Buffer(_) => {
            bail!("give `{name}` the address of a buffer with --buffer and ptr:")
        }
        _ => encode(value, &mut |it| address(device, made, it))?.0,
    };
    ensure!(bytes.len() == size, "`{name}` has {size} bytes, but got {}", bytes.len());
    // SAFETY: these are the variable's own bytes, and no kernel is running.
    Ok(unsafe { ViewMut::from_raw(device, start, size) }.copy_from_host(&bytes)?)
}

fn reserve_outputs(options: &Options) -> Result<(Vec<Output>, Report)> {
    let unnamed = options
        .arguments
        .iter()
        .filter_map(|it| if let Argument::Buffer(buffer) = it { Some(buffer) } else { None });
    let paths = options
        .buffers
        .iter()
        .map(|(_, buffer)| buffer)
        .chain(unnamed)
        .filter_map(argument::Buffer::output);
    for path in paths.clone().chain(options.checking.json.as_deref()) {
        let is_module = same_file::is_same_file(path, &options.file).unwrap_or(false);
        ensure!(!is_module, "{} is the module itself: write to another file", path.display());
    }
    let mut outputs = Vec::new();
    for path in paths {
        outputs.push(Output::reserve(path, &outputs)?);
    }
    let report = Report::new(&options.checking, &outputs)?;
    Ok((outputs, report))
}

/// Gives the kernel's plain name, unless the kernels were only listed.
pub fn run(device: &Device, options: &Options) -> Result<Option<String>> {
    let file = &options.file;
    let module =
        device.load(&input::read_ptx(file)?).with_context(|| file.display().to_string())?;
    let Some(name) = &options.kernel else {
        let lines: String =
            module.kernels().iter().map(|kernel| names::describe(kernel) + "\n").collect();
        io::stdout()
            .write_all(printable(&lines).as_bytes())
            .context("cannot write the list of kernels")?;
        return Ok(None);
    };
    let kernel = names::find(module.kernels(), name)?;
    check(&module, kernel, options)?;
    let (outputs, report) = reserve_outputs(options)?;

    let mut made = Vec::<Made>::new();
    for (name, wanted) in &options.buffers {
        ensure!(
            made.iter().all(|it| it.name != Some(name)),
            "two buffers are named `{name}`: rename one"
        );
        made.push(make(device, Some(name), wanted)?);
    }
    let parameters = options
        .arguments
        .iter()
        .map(|it| Ok(encode(it, &mut |it| address(device, &mut made, it))?.0));
    let parameters: Vec<Vec<u8>> = parameters.collect::<Result<_>>()?;
    options
        .variables
        .iter()
        .try_for_each(|(name, value)| set_variable(&module, name, value, &mut made))?;

    let parameters: Vec<&[u8]> = parameters.iter().map(Vec::as_slice).collect();
    let launched = with_progress(name, || {
        // SAFETY: the buffers outlive the wait. Whoever names a kernel answers for what it does.
        unsafe { module.launch_raw(&kernel.name, options.launch(), &parameters) }?;
        device.synchronize()
    });
    made.retain(|it| it.path.is_some());
    device.with_simulator(|simulator| {
        report.add_launch(simulator);
        let describe = |it: &Made| {
            Some((it.buffer.address(), it.buffer.len(), it.path?.display().to_string()))
        };
        if !simulator.outcomes().is_empty() {
            say(&outcomes::describe(
                simulator.outcomes(),
                &Vec::from_iter(made.iter().filter_map(describe)),
            ));
        }
    });
    let results = launched
        .map_err(anyhow::Error::from)
        .and_then(|()| made.iter().map(|it| result(it, options)).collect::<Result<Vec<_>>>());
    let error = results.as_ref().err().and_then(|error| error.downcast_ref::<Error>());
    report.add(error.into_iter().flat_map(Error::findings));
    if let Some(Error::Panic(panic)) = error {
        report.add_panic(panic);
    }
    report.finish()?;
    output::write_all(outputs.into_iter().zip(results?).collect())?;
    Ok(Some(names::plain(&kernel.name)))
}

/// The bytes of a buffer's file.
fn result(Made { buffer, path, array, .. }: &Made, options: &Options) -> Result<Vec<u8>> {
    let mut bytes = download(buffer, options.checking.allow_undefined_output).map_err(|error| {
        let hint = match error.findings() {
            [] => "",
            _ => "; if the bytes are padding or scratch, pass --allow-undefined-output",
        };
        anyhow!(error)
            .context(format!("{} is not written{hint}", path.unwrap_or(Path::new("")).display()))
    })?;
    bytes.splice(..0, array.iter().flat_map(Array::header));
    Ok(bytes)
}

/// Refuses a wrong launch before any buffer is made.
fn check(module: &Module, signature: &Signature, options: &Options) -> Result<()> {
    let name = names::plain(&signature.name);
    let parameters =
        options.arguments.iter().map(|argument| Ok(encode(argument, &mut |_| Ok(0))?.0));
    let parameters: Vec<Vec<u8>> = parameters.collect::<Result<_>>()?;
    let (wanted, given) = (signature.parameters.len(), parameters.len());
    if wanted != given {
        bail!(
            "`{name}` has {wanted} parameters ({}), but got {given} arguments: give one --arg for \
             each; a Rust slice is a buffer and then u64:LENGTH",
            names::parameter_types(signature)
        );
    }
    ensure!(
        options.block.or(signature.required_block).is_some(),
        "`{name}` does not fix its block's shape: give one with --block"
    );
    Ok(module.check_raw(
        &signature.name,
        options.launch(),
        &Vec::from_iter(parameters.iter().map(Vec::as_slice)),
    )?)
}

fn with_progress<T>(kernel: &str, work: impl FnOnce() -> T) -> T {
    let (running, ended) = mpsc::channel::<()>();
    let start = Instant::now();
    thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(Duration::from_secs(10)) == Err(RecvTimeoutError::Timeout) {
                say(&format!("`{kernel}` is still running after {} s", start.elapsed().as_secs()));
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

fn download(buffer: &Buffer<u8>, allow_undefined: bool) -> Result<Vec<u8>, Error> {
    if !allow_undefined {
        return buffer.to_vec();
    }
    let device = buffer.as_view().device();
    // SAFETY: these are the buffer's own bytes.
    let bytes = unsafe { View::<AnyByte>::from_raw(device, buffer.address(), buffer.len()) };
    Ok(bytes.to_vec()?.into_iter().map(|byte| byte.0).collect())
}
