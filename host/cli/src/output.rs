//! Writes the results. A file keeps its old contents until all the new ones are on the disk.

use std::fs::{self, File, Permissions};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, anyhow, bail, ensure};
use signal_hook::consts::TERM_SIGNALS;
use signal_hook::flag;
use signal_hook::low_level::emulate_default_handler;
use tempfile::NamedTempFile;

/// A place that has been shown to take a write.
pub struct Output {
    /// As the user wrote it.
    name: PathBuf,
    place: Place,
}

enum Place {
    /// A file, behind any links, that a new one will replace.
    Replace(PathBuf),
    /// A writable file in a folder that takes no new ones.
    Overwrite(PathBuf),
    /// A pipe, a device, or a descriptor such as `/dev/stdout`.
    Stream(File),
}

impl Output {
    /// Fails now if writing would fail later, and changes nothing.
    pub fn reserve(name: &Path, earlier: &[Self]) -> Result<Self> {
        let place = Place::of(name).with_context(|| cannot_write(name))?;
        let is_taken = |path| earlier.iter().any(|other| other.place.path() == Some(path));
        if place.path().is_some_and(is_taken) {
            bail!("two buffers would be written to {}: give each its own file", name.display());
        }
        Ok(Self { name: name.to_owned(), place })
    }
}

/// Runs `work`, and lets a signal that ends the program do so only afterwards.
fn uninterrupted<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    static SIGNALS: LazyLock<std::io::Result<(Arc<AtomicBool>, Arc<AtomicUsize>)>> =
        LazyLock::new(|| {
            let (is_prompt, deferred) =
                (Arc::new(AtomicBool::new(true)), Arc::new(AtomicUsize::new(0)));
            for &signal in TERM_SIGNALS {
                flag::register_conditional_default(signal, Arc::clone(&is_prompt))?;
                flag::register_usize(signal, Arc::clone(&deferred), signal as usize)?;
            }
            Ok((is_prompt, deferred))
        });
    let (is_prompt, deferred) =
        SIGNALS.as_ref().map_err(|why| anyhow!("cannot watch for signals: {why}"))?;
    is_prompt.store(false, SeqCst);
    let outcome = work();
    is_prompt.store(true, SeqCst);
    if let signal @ 1.. = deferred.load(SeqCst) {
        emulate_default_handler(signal as i32)?;
    }
    outcome
}

/// A pipe may block, so it is written while Ctrl-C still works, and before there is a temporary file.
pub fn write_all(results: Vec<(Output, Vec<u8>)>) -> Result<()> {
    for (Output { name, place }, bytes) in &results {
        if let Place::Stream(stream) = place {
            (&*stream).write_all(bytes).with_context(|| cannot_write(name))?;
        }
    }
    uninterrupted(|| write_files(&results))
}

fn write_files(results: &[(Output, Vec<u8>)]) -> Result<()> {
    let mut staged = Vec::new();
    for (Output { name, place }, bytes) in results {
        if let Place::Replace(path) = place {
            staged.push((stage(path, bytes).with_context(|| cannot_write(name))?, path, name));
        }
    }
    for (Output { name, place }, bytes) in results {
        if let Place::Overwrite(path) = place {
            fs::write(path, bytes).with_context(|| cannot_write(name))?;
        }
    }
    for (file, path, name) in staged {
        file.persist(path).map_err(|failed| failed.error).with_context(|| cannot_write(name))?;
    }
    Ok(())
}

fn cannot_write(name: &Path) -> String {
    format!("cannot write {}", name.display())
}

impl Place {
    fn of(name: &Path) -> Result<Self> {
        let metadata = match fs::metadata(name) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Self::new_file(name),
            other => other?,
        };
        ensure!(!metadata.is_dir(), "it is a folder");
        let descriptors = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];
        if !metadata.is_file() || descriptors.iter().any(|prefix| name.starts_with(prefix)) {
            return Ok(Self::Stream(File::options().append(true).open(name)?));
        }
        File::options().write(true).open(name)?;
        let path = name.canonicalize()?;
        Ok(if stage(&path, &[]).is_ok() { Self::Replace(path) } else { Self::Overwrite(path) })
    }

    fn new_file(name: &Path) -> Result<Self> {
        if let Ok(target) = fs::read_link(name) {
            return Self::new_file(&name.with_file_name(target));
        }
        File::create_new(name)?;
        let path = name.canonicalize();
        fs::remove_file(name)?;
        Ok(Self::Replace(path?))
    }

    fn path(&self) -> Option<&Path> {
        match self {
            Self::Replace(path) | Self::Overwrite(path) => Some(path),
            Self::Stream(_) => None,
        }
    }
}

/// A temporary file beside `path`, with its permissions or else those of any new file.
fn stage(path: &Path, bytes: &[u8]) -> std::io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    let permissions: Option<Permissions> = fs::metadata(path).ok().map(|old| old.permissions());
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
    }
    file.write_all(bytes)?;
    Ok(file)
}
