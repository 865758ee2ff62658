//! From a file of `cuda/` to PTX, which is kept beside the test program until its inputs change.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::OnceLock;
use std::{env, fs, process};

use ptxkit_build::toolchain::ensure_cuda;

/// A CUDA source file, compiled at its first use.
pub struct Source {
    name: &'static str,
    /// The flag that decides on optimisation and debug information.
    mode: &'static str,
    ptx: OnceLock<String>,
}

impl Source {
    /// `cuda/<name>.cu`, optimised and with source lines.
    pub const fn optimised(name: &'static str) -> Self {
        Self { name, mode: "-lineinfo", ptx: OnceLock::new() }
    }

    /// The same as a debug build, in which most calls stay calls and most addresses are generic.
    pub const fn debug(name: &'static str) -> Self {
        Self { name, mode: "-G", ptx: OnceLock::new() }
    }

    /// The PTX for sm_90.
    ///
    /// # Panics
    /// If CUDA cannot be installed, or nvcc fails.
    pub fn ptx(&self) -> &str {
        self.ptx.get_or_init(|| self.compile())
    }

    fn compile(&self) -> String {
        let cuda = ensure_cuda().unwrap_or_else(|error| panic!("{error}"));
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/foreign/cuda");
        let source = folder.join(self.name).with_extension("cu");
        let flags = ["-ptx", "-arch=sm_90", "-std=c++17", self.mode];

        let mut inputs = DefaultHasher::new();
        let texts = [&source, &folder.join("common.cuh")].map(|path| fs::read(path).unwrap());
        (texts, &source, flags, cuda.root(), cuda.version().unwrap()).hash(&mut inputs);
        let cache = env::current_exe().unwrap().with_file_name("foreign-ptx");
        let cached = cache.join(format!("{}-{:016x}.ptx", self.name, inputs.finish()));
        if !cached.exists() {
            // An interrupted run must not leave half a file under the final name.
            let draft = cached.with_extension(process::id().to_string());
            fs::create_dir_all(&cache).unwrap();
            let mut nvcc = cuda.command("nvcc");
            let output = nvcc.args(flags).arg(&source).arg("-o").arg(&draft).output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            fs::rename(draft, &cached).unwrap();
        }
        fs::read_to_string(cached).unwrap()
    }
}
