//! The program's memory, as its library lends it during a call.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytemuck::{AnyBitPattern, NoUninit};
use ptxkit_host::sim::HostMemory;

use super::protocol::{self, receive, send};
use super::status::{Done, INVALID_VALUE, OUT_OF_MEMORY, refuse};

/// The runs of several seeds may use it at once.
#[derive(Clone)]
pub struct Client(Arc<Mutex<UnixStream>>);

/// The first page of a process is never mapped.
fn check(address: u64) -> Done {
    if address < 4096 { refuse(INVALID_VALUE, "it was given a null pointer") } else { Ok(()) }
}

impl Client {
    pub fn new(stream: UnixStream) -> Self {
        Self(Arc::new(Mutex::new(stream)))
    }

    pub fn stream(&self) -> MutexGuard<'_, UnixStream> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn order(&self, words: &[u64]) -> io::Result<MutexGuard<'_, UnixStream>> {
        let stream = self.stream();
        send(&*stream, &[words, &[0; 5]].concat()[..5])?;
        Ok(stream)
    }

    /// For an order that has one word for an answer.
    pub fn ask(&self, words: &[u64]) -> Done<u64> {
        let [answer] = receive(&*self.order(words)?)?;
        Ok(answer)
    }

    pub fn read_into(&self, address: u64, bytes: &mut [u8]) -> Done {
        if !bytes.is_empty() {
            check(address)?;
            self.order(&[protocol::READ, address, bytes.len() as u64])?.read_exact(bytes)?;
        }
        Ok(())
    }

    pub fn list<T: AnyBitPattern + NoUninit>(&self, address: u64, len: usize) -> Done<Vec<T>> {
        let mut items = bytemuck::try_zeroed_vec(len).map_err(|()| OUT_OF_MEMORY)?;
        self.read_into(address, bytemuck::cast_slice_mut(&mut items))?;
        Ok(items)
    }

    pub fn get<T: AnyBitPattern + NoUninit>(&self, address: u64) -> Done<T> {
        Ok(self.list(address, 1)?[0])
    }

    /// The bytes before a NUL.
    pub fn string(&self, address: u64) -> Done<Vec<u8>> {
        check(address)?;
        self.list(address, self.ask(&[protocol::MEASURE, address])? as usize)
    }

    pub fn name(&self, address: u64) -> Done<String> {
        Ok(String::from_utf8_lossy(&self.string(address)?).into_owned())
    }

    pub fn write_from(&self, address: u64, bytes: &[u8]) -> Done {
        if !bytes.is_empty() {
            check(address)?;
            self.order(&[protocol::WRITE, address, bytes.len() as u64])?.write_all(bytes)?;
        }
        Ok(())
    }

    pub fn put(&self, address: u64, value: impl NoUninit) -> Done {
        self.write_from(address, bytemuck::bytes_of(&value))
    }

    /// For a result that the program need not ask for.
    pub fn offer(&self, address: u64, value: impl NoUninit) -> Done {
        if address == 0 { Ok(()) } else { self.put(address, value) }
    }

    /// Writes as much of the text as fits, and a NUL.
    pub fn put_text(&self, address: u64, room: u32, text: &str) -> Done {
        let room = (room as usize).checked_sub(1).ok_or(INVALID_VALUE)?;
        self.write_from(address, &[&text.as_bytes()[..text.len().min(room)], &[0]].concat())
    }

    pub fn allocate(&self, bytes: u64) -> Done<u64> {
        Ok(Some(self.ask(&[protocol::ALLOCATE, bytes])?)
            .filter(|&address| address != 0)
            .ok_or(OUT_OF_MEMORY)?)
    }

    pub fn print(&self, text: &str) -> Done {
        if !text.is_empty() {
            self.order(&[protocol::PRINT, text.len() as u64])?.write_all(text.as_bytes())?;
        }
        Ok(())
    }
}

/// These fail only if the program has gone, and then nobody waits for the result.
impl HostMemory for Client {
    fn read(&self, address: u64, bytes: &mut [u8]) {
        let _ = self.read_into(address, bytes);
    }

    fn write(&self, address: u64, bytes: &[u8]) {
        let _ = self.write_from(address, bytes);
    }
}
