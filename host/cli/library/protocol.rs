//! What the library and `ptxkit run` say to each other, in words of 64 bits.
//!
//! A connection starts with the process's number and a token of its own. A call is the symbol's number, the
//! thread's, and the arguments. `ptxkit run` answers with orders of five words, the last of which is [`RETURN`].

use std::io::{self, Read, Write};

/// Holds the path of the socket.
pub const VARIABLE: &str = "PTXKIT_RUN_SOCKET";
/// The most that a function has.
pub const ARGUMENTS: usize = 12;

/// A status.
pub const RETURN: u64 = 0;
/// An address and a length. The library sends the bytes.
pub const READ: u64 = 1;
/// An address. The library sends the number of bytes before a NUL.
pub const MEASURE: u64 = 2;
/// An address and a length, and then the bytes.
pub const WRITE: u64 = 3;
/// A length, and then the bytes for the standard output.
pub const PRINT: u64 = 4;
/// A length. The library sends the address of as many zeros, or 0.
pub const ALLOCATE: u64 = 5;
/// That address, and that length.
pub const FREE: u64 = 6;
/// A function, and three arguments. The library sends its result.
pub const CALL: u64 = 7;
/// A symbol's number. The library sends its address.
pub const LOCATE: u64 = 8;

pub fn send(mut to: impl Write, words: &[u64]) -> io::Result<()> {
    to.write_all(&Vec::from_iter(words.iter().flat_map(|word| word.to_ne_bytes())))
}

pub fn receive<const N: usize>(mut from: impl Read) -> io::Result<[u64; N]> {
    let mut words = [[0; 8]; N];
    from.read_exact(words.as_flattened_mut())?;
    Ok(words.map(u64::from_ne_bytes))
}
