//! Turns rustc's unoptimised bitcode into PTX, with the toolchain's own LLVM.
//!
//! Running LLVM here, and not inside rustc, is what lets the build say which calls are convergent
//! before any pass can copy one, and mend what the NVPTX back end gets wrong.

mod api;
mod atomics;
mod builtins;
mod convergence;
mod link;
mod module;
pub mod proof;
#[path = "device/protocol.rs"]
mod protocol;
mod rewrite;
mod value;

use std::ffi::{CStr, CString, OsString, c_char};
use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, PoisonError};
use std::{env, fs, panic, thread};

use api::llvm;
pub use builtins::PREFIX as BUILTIN_PREFIX;
use module::{Context, Machine, Outcome, c_string};

use crate::{problem, toolchain};

/// The files of the two crates that stand in for `core`'s atomics.
pub const ATOMICS: [(&str, &str); 3] = [
    ("atomics.rs", include_str!("device/atomics.rs")),
    ("narrow.rs", include_str!("device/narrow.rs")),
    ("protocol.rs", include_str!("device/protocol.rs")),
];

/// What decides the PTX besides its inputs, so that a result is not kept across a change to it.
pub const RECIPE: [&str; 9] = [
    include_str!("api.rs"),
    include_str!("atomics.rs"),
    include_str!("builtins.rs"),
    include_str!("convergence.rs"),
    include_str!("link.rs"),
    include_str!("mod.rs"),
    include_str!("module.rs"),
    include_str!("rewrite.rs"),
    include_str!("value.rs"),
];

/// The function by which the device crate says that a program has large matrices in registers.
const LONG_REPEAT: &str = "ptxkit_long_repeat";
/// LLVM's own pipeline inlines every `#[inline(always)]` before it simplifies anything, and then takes time in
/// proportion to a kernel's variables times its branches. With large matrices this order is three times as fast.
const INSIDE_OUT: &str = "cgscc(inline,function(sroa<modify-cfg>,instcombine<no-verify-fixpoint>,simplifycfg)),globaldce";

/// Names a library to load in place of the toolchain's, or `none`.
pub const VARIABLE: &str = "PTXKIT_LLVM";

pub fn named_library() -> Option<OsString> {
    env::var_os(VARIABLE).filter(|path| !path.is_empty())
}

/// Loads the toolchain's LLVM, or says why it cannot.
pub fn load() -> Result<(), String> {
    let is_library = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // The file that only ends in `.so` is a script for the linker.
        name.starts_with("libLLVM") && (name.contains(".so.") || name.ends_with(".dylib"))
    };
    let path = match named_library() {
        Some(path) if path == "none" => return Err("PTXKIT_LLVM is `none`".to_owned()),
        Some(path) => path.into(),
        None => {
            let folder = toolchain::sysroot().map_err(|error| error.to_string())?.join("lib");
            let files = fs::read_dir(&folder).into_iter().flatten().flatten();
            let found = files.map(|file| file.path()).find(is_library);
            found.ok_or_else(|| format!("{} has no libLLVM", folder.display()))?
        }
    };
    api::load(&path)
}

/// One program, and how to compile it.
pub struct Job {
    /// rustc's static library.
    pub archive: Vec<u8>,
    /// The bitcode of `compiler_builtins`, and of [`ATOMICS`].
    pub builtins: Vec<u8>,
    pub atomics: Vec<u8>,
    pub narrow: Vec<u8>,
    pub sm: u32,
    /// As in `-Copt-level`.
    pub level: String,
    /// As in `-Cllvm-args`.
    pub options: Vec<String>,
    /// The folders whose code is not the user's.
    pub libraries: Vec<PathBuf>,
    /// Whether a kernel whose proof fails is built all the same, without its mark.
    pub keeps_unproved: bool,
}

impl Job {
    /// Gives no text for a program with no kernel.
    fn run(&self) -> Outcome<String> {
        let context = Context::new();
        let program = link::program(&context, &self.archive)?;
        let Some(kernel) = program.functions().into_iter().find(|it| it.is_kernel()) else {
            return Ok(String::new());
        };
        // These hold the user's flags too.
        let [cpu, features] =
            [c"target-cpu", c"target-features"].map(|name| kernel.attribute(name));
        let machine = Machine::new(&cpu.unwrap_or_default(), &features.unwrap_or_default())?;
        let level = &self.level;

        machine.run("globaldce", &program)?;
        link::refuse_called_kernels(&program)?;
        convergence::mark(&program);
        let (proved, unproved): (Vec<_>, Vec<_>) =
            proof::prove(&program, &machine, &self.libraries)?
                .into_iter()
                .partition(|it| it.problems.is_empty());
        if !unproved.is_empty() && !self.keeps_unproved {
            let problems: Vec<_> = unproved.into_iter().flat_map(|it| it.problems).collect();
            let text = problem::render(&problems);
            return Err(text.strip_prefix("error: ").unwrap_or(&text).to_owned());
        }
        let marks: String =
            proved.iter().map(|it| ptxkit_ptx::safe::mark(&it.kernel, it.fingerprint)).collect();
        if level != "0" && program.functions().into_iter().any(|it| it.name().contains(LONG_REPEAT))
        {
            machine.run(INSIDE_OUT, &program)?;
        }
        machine.run(&format!("lto-pre-link<O{level}>,lto<O{level}>"), &program)?;
        // These come after, so that constants have been folded and only the orderings in use are left.
        atomics::lower(&program, self.sm);
        if link::library(&program, &self.atomics, true)? {
            machine.run(&format!("default<O{level}>"), &program)?;
        }
        link::library(&program, &self.narrow, false)?;
        builtins::lower(&program);
        link::library(&program, &self.builtins, false)?;
        machine.run("globaldce", &program)?;
        Ok(machine.print(&program)? + &marks)
    }
}

/// Where the running job's outcome goes.
static OUTCOME: Mutex<Option<Sender<Outcome<String>>>> = Mutex::new(None);

fn report(outcome: Outcome<String>) {
    let sender = OUTCOME.lock().unwrap_or_else(PoisonError::into_inner).take();
    let _ = sender.map(|sender| sender.send(outcome));
}

/// LLVM ends the process if this returns. So its thread stays here, and the build goes on without it.
extern "C" fn give_up(reason: *const c_char) {
    // SAFETY: LLVM passes a string.
    let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy();
    report(Err(format!("LLVM cannot compile this for a GPU: {reason}")));
    loop {
        thread::park();
    }
}

/// Compiles a program. LLVM must have been [loaded](load).
pub fn compile(job: Job) -> Outcome<String> {
    /// LLVM's options and its handler belong to the whole process.
    static TURN: Mutex<()> = Mutex::new(());
    /// Its passes recurse.
    const STACK_BYTES: usize = 64 << 20;

    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let words = ["ptxkit"].into_iter().chain(job.options.iter().map(String::as_str));
    let words: Vec<CString> = words.map(c_string).collect();
    let pointers: Vec<*const c_char> = words.iter().map(|word| word.as_ptr()).collect();
    // SAFETY: no other job is running, and rustc has already accepted these options.
    unsafe {
        llvm!(reset_options());
        llvm!(LLVMParseCommandLineOptions(pointers.len() as i32, pointers.as_ptr(), c"".as_ptr()));
        llvm!(LLVMResetFatalErrorHandler());
        llvm!(LLVMInstallFatalErrorHandler(give_up));
    }
    let (sender, outcome) = mpsc::channel();
    *OUTCOME.lock().unwrap_or_else(PoisonError::into_inner) = Some(sender);
    let broken = || Err("ptxkit-build failed inside LLVM; please report this".to_owned());
    let work = move || report(panic::catch_unwind(|| job.run()).unwrap_or_else(|_| broken()));
    thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(work)
        .map_err(|cause| cause.to_string())?;
    outcome.recv().unwrap_or_else(|_| broken())
}
