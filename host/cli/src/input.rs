//! Reads the files that a run is given.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ptxkit_host::{Buffer, Device};

use crate::npy::{self, Array};

/// For PTX, and for input such as a pipe, whose size is not known in advance.
const STREAM_BYTES: u64 = ptxkit_ptx::limits::PTX_BYTES as u64;
const CHUNK_BYTES: usize = 16 << 20;

fn read_stream(file: File) -> Result<Vec<u8>> {
    let too_long = format!("it is over the limit of {} MiB", STREAM_BYTES >> 20);
    ensure!(file.metadata()?.len() <= STREAM_BYTES, too_long);
    let mut bytes = Vec::new();
    file.take(STREAM_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= STREAM_BYTES, too_long);
    Ok(bytes)
}

pub fn read_ptx(path: &Path) -> Result<String> {
    let read = || -> Result<String> {
        let bytes = read_stream(File::open(path)?)?;
        ensure!(!bytes.starts_with(b"\x7fELF"), "it is a binary: make PTX with `nvcc --ptx`");
        // Only a comment or a path can hold other bytes than ASCII.
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Also gives the header, if the file is NumPy's.
pub fn upload(device: &Device, path: &Path) -> Result<(Buffer<u8>, Option<Array>)> {
    let upload = || -> Result<_> {
        let mut file = File::open(path)?;
        let array = npy::is_named(path).then(|| Array::read(&mut file)).transpose()?;
        let size = array.as_ref().map_or(file.metadata()?.len(), |array| array.bytes as u64);
        if size <= STREAM_BYTES && array.is_none() {
            return Ok((device.upload(&read_stream(file)?)?, None));
        }
        // The device refuses a file that is too large before any of it is read.
        let mut buffer = device.alloc(size.try_into()?)?;
        let mut chunk = vec![0; CHUNK_BYTES];
        for start in (0..buffer.len()).step_by(CHUNK_BYTES) {
            chunk.truncate(buffer.len() - start);
            file.read_exact(&mut chunk)
                .with_context(|| format!("it should have {size} bytes of items"))?;
            buffer.slice_mut(start..start + chunk.len()).copy_from_host(&chunk)?;
        }
        Ok((buffer, array))
    };
    upload().with_context(|| format!("cannot read {}", path.display()))
}
