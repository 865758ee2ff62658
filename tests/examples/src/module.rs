//! The PTX of all examples.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use ptxkit_build::{Arch, Builder};
use ptxkit_host::{Device, Kernels, Module};

/// Each doctest is a process of its own. The first of a run builds the module, and the others wait
/// for it. rustdoc compiles them anew for each run, so a file that is older than they are is stale.
fn built_for_this_run(path: &Path) -> io::Result<String> {
    let mut file = File::options().append(true).create(true).open(path)?;
    file.lock()?;
    let run_began = fs::metadata(std::env::current_exe()?)?.modified()?;
    if file.metadata()?.len() == 0 || file.metadata()?.modified()? < run_began {
        file.set_len(0)?;
        let builder =
            Builder::new(env!("CARGO_PKG_NAME")).manifest_path(env!("CARGO_MANIFEST_PATH"));
        let ptx = builder.build(Arch::SM_90A).unwrap_or_else(|error| panic!("{error}"));
        file.write_all(ptx.text().as_bytes())?;
    }
    fs::read_to_string(path)
}

/// The text of the module.
pub fn ptx() -> String {
    built_for_this_run(&Path::new(env!("OUT_DIR")).join("examples.ptx")).unwrap()
}

/// The module, on a simulator of its own.
pub fn module() -> Module {
    Device::simulator(Default::default()).load(&kernels()).unwrap_or_else(|error| panic!("{error}"))
}

/// The module as `include_kernels!` would give it, with no machine code.
pub fn kernels() -> Kernels {
    // SAFETY: the build step made the text, and there are no builds.
    unsafe { Kernels::new(vec![&*ptx().leak()].leak(), &[]) }
}
