//! Takes the calls of all the processes that have loaded the library.

use std::collections::HashMap;
use std::io;
use std::os::unix::net::UnixListener;
use std::sync::{Arc, LazyLock, Mutex, PoisonError, Weak};
use std::thread;

use super::call::{Call, Functions};
use super::client::Client;
use super::process::{Process, Rules};
use super::protocol::{self, ARGUMENTS, receive};
use super::status::{self, Done, Failure, NOT_INITIALIZED, NOT_SUPPORTED, SUCCESS, refuse};
use super::symbols::{self, Symbol};
use super::{context, copy, device, graph, launch, memory, module, stream, tensor_map};

/// These may come before `cuInit`.
const EARLY: Functions = &[
    ("cuInit", |call| {
        call.process.is_initialised = true;
        Ok(())
    }),
    ("cuDriverGetVersion", |call| call.answer(13_000_u32)),
    ("cuGetErrorName", |call| describe_status(call, |name| name)),
    ("cuGetErrorString", |call| {
        describe_status(call, |name| {
            name.replace("CUDA_", "").replace("ERROR_", "").replace('_', " ").to_lowercase()
                + ", on the ptxkit simulator"
        })
    }),
    ("cuGetProcAddress cuGetProcAddress_v2", find_function),
    ("cuGetExportTable", |_| {
        refuse(
            NOT_SUPPORTED,
            "the CUDA runtime cannot run on the simulator: load PTX through the driver API",
        )
    }),
];

const CHAPTERS: [Functions; 10] = [
    EARLY,
    context::FUNCTIONS,
    copy::FUNCTIONS,
    device::FUNCTIONS,
    graph::FUNCTIONS,
    launch::FUNCTIONS,
    memory::FUNCTIONS,
    module::FUNCTIONS,
    stream::FUNCTIONS,
    tensor_map::FUNCTIONS,
];

static SYMBOLS: LazyLock<Vec<Symbol>> = LazyLock::new(symbols::all);

type Handler = fn(&mut Call) -> Done;

/// Each with whether it needs `cuInit`.
static HANDLERS: LazyLock<HashMap<&str, (Handler, bool)>> = LazyLock::new(|| {
    let rows = CHAPTERS
        .iter()
        .enumerate()
        .flat_map(|(number, rows)| rows.iter().map(move |row| (row, number > 0)));
    rows.flat_map(|(&(forms, handler), is_late)| {
        forms.split_whitespace().map(move |form| (form, (handler, is_late)))
    })
    .collect()
});

fn describe_status(call: &mut Call, text: fn(String) -> String) -> Done {
    let [status, out] = call.arguments();
    let address = status::name(status as u32).map(|name| call.lend(&text(name))).transpose()?;
    call.client.put(out, address.unwrap_or(0))?;
    Ok(address.map(drop).ok_or(status::INVALID_VALUE)?)
}

fn find_function(call: &mut Call) -> Done {
    const PER_THREAD: u64 = 2;
    let [name, out, release, flags, verdict] = call.arguments();
    let name = call.client.name(name)?;
    let forms = || SYMBOLS.iter().enumerate().filter(|(_, symbol)| symbol.function == name);
    let fits = |symbol: &Symbol| {
        symbol.release <= release as u32 && (symbol.suffix.is_empty() || flags & PER_THREAD != 0)
    };
    let found = forms().rfind(|(_, symbol)| fits(symbol));
    call.client.put(
        out,
        found.map_or(Ok(0), |(number, _)| call.client.ask(&[protocol::LOCATE, number as u64]))?,
    )?;
    match call.symbol.form.ends_with("_v2") {
        true => call.client.offer(
            verdict,
            if found.is_some() { 0 } else { 1 + u32::from(forms().next().is_some()) },
        ),
        false => Ok(found.map(drop).ok_or(status::NOT_FOUND)?),
    }
}

fn dispatch(call: &mut Call) -> Done {
    match HANDLERS.get(call.symbol.form.as_str()) {
        None => refuse(NOT_SUPPORTED, "the simulator does not have this function"),
        Some((_, true)) if !call.process.is_initialised => Err(NOT_INITIALIZED.into()),
        Some((handler, _)) => handler(call),
    }
}

type Processes = Mutex<HashMap<[u64; 2], Weak<Mutex<Process>>>>;

fn converse(client: &Client, processes: &Processes, rules: &Rules) -> io::Result<()> {
    let key = receive(&*client.stream())?;
    let process = {
        let mut processes = processes.lock().unwrap_or_else(PoisonError::into_inner);
        let known = processes.entry(key).or_default();
        let process =
            known.upgrade().unwrap_or_else(|| Arc::new(Process::new(key[0], rules).into()));
        *known = Arc::downgrade(&process);
        process
    };
    loop {
        let [number, thread, words @ ..] = receive::<{ ARGUMENTS + 2 }>(&*client.stream())?;
        let symbol = SYMBOLS.get(number as usize).ok_or(io::ErrorKind::InvalidData)?;
        let process = &mut *process.lock().unwrap_or_else(PoisonError::into_inner);
        let Failure(status, why) =
            dispatch(&mut Call { rules, process, client, symbol, thread, words })
                .err()
                .unwrap_or(SUCCESS.into());
        if !why.is_empty() {
            rules.report.note(format!(
                "{} gives {}: {why}",
                symbol.form,
                status::name(status).unwrap_or_default()
            ));
        }
        drop(client.order(&[protocol::RETURN, status.into()])?);
    }
}

pub fn serve(listener: &UnixListener, rules: &Rules) {
    let processes = Processes::default();
    thread::scope(|scope| {
        for stream in listener.incoming().flatten() {
            scope.spawn(|| converse(&Client::new(stream), &processes, rules));
        }
    });
}
