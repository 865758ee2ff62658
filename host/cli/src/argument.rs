//! What one `--arg` stands for.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use clap_lex::OsStrExt;

use crate::npy::Array;
use crate::scalar;

#[derive(Clone)]
pub enum Buffer {
    In(PathBuf),
    InOut(PathBuf),
    Out { array: Array, path: PathBuf, is_zeroed: bool },
}

#[derive(Clone)]
pub enum Argument {
    /// The bytes of the parameter itself, and their alignment in a struct.
    Value(Vec<u8>, usize),
    Buffer(Buffer),
    /// Into the buffer with this name, at this offset.
    Pointer(String, u64),
    Struct(Vec<Self>),
}

fn path(text: &OsStr) -> Result<PathBuf, &'static str> {
    if text.is_empty() { Err("the file's name is missing") } else { Ok(text.into()) }
}

impl Buffer {
    /// The file that is written afterwards.
    pub fn output(&self) -> Option<&Path> {
        match self {
            Self::Out { path, .. } | Self::InOut(path) => Some(path),
            Self::In(_) => None,
        }
    }
}

impl Argument {
    /// A file's name comes last, so it may hold anything.
    pub fn parse(text: OsString) -> Result<Self, String> {
        let (kind, rest) = text
            .split_once(":")
            .ok_or("expected in:FILE, out:BYTES:FILE, inout:FILE, or a value such as u32:7")?;
        let text = rest.to_string_lossy();
        Ok(match &*kind.to_string_lossy() {
            "in" => Self::Buffer(Buffer::In(path(rest)?)),
            "inout" => Self::Buffer(Buffer::InOut(path(rest)?)),
            kind @ ("out" | "uninit") => {
                let expected =
                    format!("expected {kind}:BYTES:FILE, or a shape as in {kind}:f32[4,8]:FILE");
                let (size, file) = rest.split_once(":").ok_or(&expected)?;
                let size = size.to_string_lossy();
                let bytes = scalar::magnitude(&size).and_then(|bytes| bytes.try_into().ok());
                let array = bytes.map(Array::of_bytes).or_else(|| Array::parse(&size));
                let array = array.ok_or_else(|| format!("{size:?} is no size: {expected}"))?;
                Self::Buffer(Buffer::Out { array, path: path(file)?, is_zeroed: kind == "out" })
            }
            "ptr" => {
                let (name, offset) = text.split_once('+').unwrap_or((&text, "0"));
                let offset = scalar::magnitude(offset).and_then(|bytes| bytes.try_into().ok());
                Self::Pointer(name.to_owned(), offset.ok_or("expected ptr:NAME or ptr:NAME+BYTES")?)
            }
            "struct" => {
                let field = |text: &str| match Self::parse(text.trim().into()) {
                    Ok(Self::Buffer(_) | Self::Struct(_)) => {
                        Err("a field is a value or ptr:NAME; give a buffer its name with --buffer"
                            .to_owned())
                    }
                    other => other,
                };
                Self::Struct(text.split(',').map(field).collect::<Result<_, _>>()?)
            }
            kind => {
                let bytes = scalar::parse(kind, &text)?;
                let align = if kind == "bytes" { 1 } else { bytes.len() };
                Self::Value(bytes, align)
            }
        })
    }

    /// From `NAME=ARG`.
    pub fn parse_named(text: OsString) -> Result<(String, Self), String> {
        let (name, argument) =
            text.split_once("=").ok_or("expected a name, `=`, and then what --arg takes")?;
        Ok((name.to_string_lossy().into_owned(), Self::parse(argument.into())?))
    }

    pub fn parse_buffer(text: OsString) -> Result<(String, Buffer), String> {
        match Self::parse_named(text)? {
            (name, Self::Buffer(buffer)) => Ok((name, buffer)),
            _ => Err("expected in:, out:, uninit: or inout: after the name".to_owned()),
        }
    }
}
