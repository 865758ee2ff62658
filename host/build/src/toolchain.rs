//! Finds the parts of the toolchain, and installs them when asked.
//!
//! Building kernels needs only the source of `core`. With CUDA's ptxas, the build can also
//! embed machine code. What is installed here goes into [`cache_dir`], where every project finds it.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Error;
use crate::error::At;

/// The releases of rustc that ptxkit is tested with, oldest first.
pub const TESTED_RUSTC: &[&str] = &["1.95", "1.96"];

const CUDA_VERSION: &str = "13.0";
const CUDA_PACKAGES: [&str; 5] =
    ["cuda-nvcc", "cuda-cccl", "cuda-cuobjdump", "cuda-nvdisasm", "cuda-driver-dev"];
const RUST_LIBRARY: &str = "lib/rustlib/src/rust/library";

/// `PTXKIT_CACHE` if it is set, or else `ptxkit` in the user's cache folder.
pub fn cache_dir() -> Result<PathBuf, Error> {
    let chosen = env::var_os("PTXKIT_CACHE").filter(|path| !path.is_empty()).map(PathBuf::from);
    let path = chosen.or_else(|| Some(dirs::cache_dir()?.join("ptxkit"))).ok_or_else(|| {
        Error::Invalid("this user has no cache folder: set PTXKIT_CACHE to a folder".to_owned())
    })?;
    std::path::absolute(&path).at(&path)
}

/// Runs a command, and gives what it printed.
pub(crate) fn capture(command: &mut Command) -> Result<String, Error> {
    let words = [command.get_program()].into_iter().chain(command.get_args().take(2));
    let name = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    let failed = |output: String| Error::Command { command: name.clone(), output };
    let output = command.output().map_err(|cause| failed(cause.to_string()))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned()),
        false => Err(failed(String::from_utf8_lossy(&output.stderr).into_owned())),
    }
}

pub(crate) fn rustc() -> Command {
    Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
}

/// The version of the rustc in use, such as `1.95.0`.
pub fn rustc_version() -> Result<String, Error> {
    let line = capture(rustc().arg("--version"))?;
    Ok(line.split(' ').nth(1).unwrap_or(&line).to_owned())
}

/// A warning, if the rustc in use is not one that ptxkit is tested with.
///
/// ```
/// use ptxkit_build::toolchain::{TESTED_RUSTC, rustc_version, untested_rustc};
///
/// let version = rustc_version()?;
/// if untested_rustc()?.is_none() {
///     assert!(TESTED_RUSTC.iter().any(|tested| version.starts_with(tested)));
/// }
/// # Ok::<(), ptxkit_build::Error>(())
/// ```
pub fn untested_rustc() -> Result<Option<String>, Error> {
    let version = rustc_version()?;
    let is_it = |tested: &&str| version.strip_prefix(tested).is_some_and(is_stable_patch);
    Ok((!TESTED_RUSTC.iter().any(is_it)).then(|| {
        format!(
            "ptxkit is tested with rustc {}, and this is {version}. If a kernel does not build or \
             run as it should, try `rustup toolchain install {}`",
            TESTED_RUSTC.join(" and "),
            TESTED_RUSTC[TESTED_RUSTC.len() - 1]
        )
    }))
}

fn is_stable_patch(rest: &str) -> bool {
    rest.strip_prefix('.').is_some_and(|patch| patch.parse::<u32>().is_ok())
}

/// The toolchain's own folder.
pub(crate) fn sysroot() -> Result<PathBuf, Error> {
    capture(rustc().args(["--print", "sysroot"])).map(PathBuf::from)
}

/// A folder of the cache that micromamba fills from conda-forge.
struct CondaPrefix {
    path: PathBuf,
    packages: Vec<String>,
}

impl CondaPrefix {
    fn rust_src() -> Result<Self, Error> {
        let version = rustc_version()?;
        let packages = vec!["--no-deps".to_owned(), format!("rust-src={version}")];
        Ok(Self { path: cache_dir()?.join(format!("rust-src-{version}")), packages })
    }

    fn cuda() -> Result<Self, Error> {
        let mut packages = vec![format!("cuda-version={CUDA_VERSION}")];
        packages.extend(CUDA_PACKAGES.map(String::from));
        Ok(Self { path: cache_dir()?.join(format!("cuda-{CUDA_VERSION}")), packages })
    }

    fn arguments(&self) -> Vec<OsString> {
        let fixed = ["create", "-y", "--override-channels", "-c", "conda-forge", "-p"];
        let mut arguments = Vec::from(fixed.map(OsString::from));
        arguments.push(self.path.clone().into());
        arguments.extend(self.packages.iter().map(OsString::from));
        arguments
    }

    fn shell_command(&self) -> String {
        let words = self.arguments().into_iter().map(|word| {
            let word = word.to_string_lossy();
            shlex::try_quote(&word).map_or_else(|_| word.to_string(), String::from)
        });
        let create = format!("micromamba {}", words.collect::<Vec<_>>().join(" "));
        let marker = self.unfinished_marker();
        match shlex::try_quote(&marker.to_string_lossy()) {
            Ok(quoted) if marker.exists() => format!("{create} && rm {quoted}"),
            _ => create,
        }
    }

    /// This file exists while an install is under way, or after one was cut short.
    fn unfinished_marker(&self) -> PathBuf {
        self.path.with_added_extension("unfinished")
    }

    fn finished_path(&self) -> Option<&Path> {
        (!self.unfinished_marker().exists()).then_some(&self.path)
    }

    fn install(&self, what: &str) -> Result<(), Error> {
        eprintln!("Installing {what} into {}", self.path.display());
        let marker = self.unfinished_marker();
        fs::write(&marker, "").at(&marker)?;
        capture(Command::new("micromamba").args(self.arguments()))?;
        fs::remove_file(&marker).at(&marker)
    }
}

/// Tests run side by side, so one installs while the others wait.
fn lock_cache() -> Result<File, Error> {
    lock_folder(&cache_dir()?)
}

pub(crate) fn lock_folder(folder: &Path) -> Result<File, Error> {
    fs::create_dir_all(folder).at(folder)?;
    let path = folder.join(".ptxkit-lock");
    let file = File::create(&path).at(&path)?;
    file.lock().at(&path)?;
    Ok(file)
}

fn has_program(name: &str) -> bool {
    which::which(name).is_ok()
}

/// The `library` folder that holds the source of `core`: `PTXKIT_RUST_SRC` if it is set, or else
/// the one in the sysroot or in the cache.
pub fn find_rust_src() -> Result<PathBuf, Error> {
    if let Some(chosen) = env::var_os("PTXKIT_RUST_SRC").filter(|path| !path.is_empty()) {
        let library = std::path::absolute(&chosen).at(chosen.as_ref())?;
        return library.join("core/src").is_dir().then_some(library).ok_or_else(|| {
            Error::Invalid(format!(
                "PTXKIT_RUST_SRC is {chosen:?}, which has no `core/src`: set it to the `library` \
                 folder of this rustc's source, or unset it"
            ))
        });
    }
    let with_core =
        |root: &Path| Some(root.join(RUST_LIBRARY)).filter(|library| library.join("core").is_dir());
    if let Some(library) = with_core(&sysroot()?) {
        return Ok(library);
    }
    let cached = CondaPrefix::rust_src()?;
    cached.finished_path().and_then(with_core).ok_or_else(|| {
        let toolchain = env::var("RUSTUP_TOOLCHAIN").map(|name| format!(" --toolchain {name}"));
        Error::Missing {
            what: "The source of Rust's `core` (rust-src)",
            command: format!(
                "rustup component add rust-src{}\n\nor, where rustup cannot download it:\n\n    {}\n\n\
                 or set PTXKIT_RUST_SRC to the `library` folder of this rustc's source.",
                toolchain.unwrap_or_default(),
                cached.shell_command()
            ),
        }
    })
}

/// [`find_rust_src`], after installing it with micromamba or rustup if it is missing.
pub fn ensure_rust_src() -> Result<PathBuf, Error> {
    let _lock = match find_rust_src() {
        Err(Error::Missing { .. }) => lock_cache()?,
        outcome => return outcome,
    };
    if find_rust_src().is_err() {
        let installed = has_program("micromamba")
            && (CondaPrefix::rust_src()?.install("the source of Rust's `core`"))
                .inspect_err(|error| eprintln!("{error}"))
                .is_ok();
        if !installed && has_program("rustup") {
            eprintln!("Installing rust-src with rustup");
            // If this fails, the error below gives both commands.
            let _ = capture(Command::new("rustup").args(["component", "add", "rust-src"]));
        }
    }
    find_rust_src()
}

/// A CUDA toolkit.
///
/// ```
/// // A toolkit is optional, so a program should expect that there may be none.
/// if let Ok(cuda) = ptxkit_build::toolchain::find_cuda() {
///     let ptxas = cuda.command("ptxas");
///     assert!(std::path::Path::new(ptxas.get_program()).starts_with(cuda.root()));
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Cuda {
    root: PathBuf,
}

impl Cuda {
    fn at(root: &Path) -> Option<Self> {
        let cuda = Self { root: root.to_owned() };
        let tools = ["nvcc", "ptxas", "cuobjdump", "nvdisasm"];
        tools.iter().all(|name| cuda.program(name).is_file()).then_some(cuda)
    }

    /// The folder that holds `bin`. `cust` builds with it as `CUDA_LIBRARY_PATH`.
    pub fn root(&self) -> &Path {
        &self.root
    }

    fn program(&self, name: &str) -> PathBuf {
        self.root.join("bin").join(format!("{name}{}", env::consts::EXE_SUFFIX))
    }

    /// A command for `nvcc`, `ptxas`, `cuobjdump` or `nvdisasm`, which finds the others.
    pub fn command(&self, name: &str) -> Command {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let folders = [self.root.join("bin")].into_iter().chain(env::split_paths(&inherited));
        let mut command = Command::new(self.program(name));
        command.env("PATH", env::join_paths(folders).unwrap_or(inherited));
        command
    }

    /// The release, such as `13.0`.
    pub fn version(&self) -> Result<String, Error> {
        let text = capture(self.command("ptxas").arg("--version"))?;
        let release = text.split_once("release ").and_then(|(_, rest)| rest.split(',').next());
        Ok(release.unwrap_or(&text).to_owned())
    }
}

/// The CUDA toolkit in the cache, or else the one in `CUDA_PATH`, `/usr/local/cuda` or `/opt/cuda`.
pub fn find_cuda() -> Result<Cuda, Error> {
    let cached = CondaPrefix::cuda()?;
    let roots = [
        cached.finished_path().map(Path::to_owned),
        env::var_os("CUDA_PATH").map(PathBuf::from),
        Some("/usr/local/cuda".into()),
        Some("/opt/cuda".into()),
    ];
    roots.iter().flatten().find_map(|root| Cuda::at(root)).ok_or_else(|| Error::Missing {
        what: "The CUDA toolkit",
        command: format!(
            "{}\n\nor install NVIDIA's toolkit, and set CUDA_PATH to it.",
            cached.shell_command()
        ),
    })
}

pub(crate) const PTXAS_VARIABLE: &str = "PTXKIT_PTXAS";

/// NVIDIA's assembler: the program that `PTXKIT_PTXAS` names, or else that of [`find_cuda`]'s toolkit, or
/// else the one on the `PATH`. If the variable is `none`, there is none.
///
/// # Errors
/// If the variable names no program.
pub fn find_ptxas() -> Result<Option<PathBuf>, Error> {
    match env::var_os(PTXAS_VARIABLE).filter(|name| !name.is_empty()) {
        None => Ok(find_cuda().map(|cuda| cuda.program("ptxas")).or_else(|_| which::which("ptxas")).ok()),
        Some(name) if name == "none" => Ok(None),
        Some(name) => which::which(&name).map(Some).map_err(|_| {
            Error::Invalid(format!(
                "{PTXAS_VARIABLE} is {name:?}, which is no program: set it to the path of ptxas, or to `none`"
            ))
        }),
    }
}

/// [`find_cuda`], after installing it with micromamba if it is missing.
pub fn ensure_cuda() -> Result<Cuda, Error> {
    if let Ok(cuda) = find_cuda() {
        return Ok(cuda);
    }
    let _lock = lock_cache()?;
    if find_cuda().is_err() && has_program("micromamba") {
        CondaPrefix::cuda()?.install("CUDA's compiler and tools (1.4 GB)")?;
    }
    find_cuda()
}
