//! NumPy's files, which are a header and then the items.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use npyz::{DType, Endianness, NpyHeader, Order};

/// Its header, for the file to be written with.
#[derive(Clone)]
pub struct Array {
    /// As NumPy spells it, in quotes.
    item: String,
    is_fortran: bool,
    shape: Vec<u64>,
    pub bytes: usize,
}

pub fn is_named(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
}

fn is_native(item: &DType) -> bool {
    match item {
        DType::Plain(plain) => plain.endianness() != Endianness::Big && plain.num_bytes().is_some(),
        DType::Array(_, item) => is_native(item),
        DType::Record(fields) => fields.iter().all(|field| is_native(&field.dtype)),
    }
}

fn bytes_of(item: usize, shape: &[u64]) -> Option<usize> {
    shape.iter().try_fold(item, |bytes, &extent| bytes.checked_mul(extent.try_into().ok()?))
}

impl Array {
    pub fn of_bytes(bytes: usize) -> Self {
        Self { item: "'|u1'".to_owned(), is_fortran: false, shape: vec![bytes as u64], bytes }
    }

    /// From such a text as `f32[4,8]`.
    pub fn parse(text: &str) -> Option<Self> {
        let (name, shape) = text.strip_suffix(']')?.split_once('[')?;
        let (kind, bytes) = match name {
            "bool" => ("b", 1),
            // NumPy has no such type.
            "bf16" => ("u", 2),
            "u8" | "u16" | "u32" | "u64" | "i8" | "i16" | "i32" | "i64" | "f16" | "f32" | "f64" => {
                (&name[..1], name[1..].parse::<usize>().ok()? / 8)
            }
            _ => return None,
        };
        let shape: Vec<u64> =
            shape.split(',').map(|extent| extent.trim().parse().ok()).collect::<Option<_>>()?;
        let order = if bytes == 1 { '|' } else { '<' };
        Some(Self {
            item: format!("'{order}{kind}{bytes}'"),
            is_fortran: false,
            bytes: bytes_of(bytes, &shape)?,
            shape,
        })
    }

    /// Leaves the reader at the first item.
    pub fn read(file: impl Read) -> Result<Self> {
        let header = NpyHeader::from_reader(file)
            .context("it has no header of NumPy: for raw bytes, use another ending")?;
        let item = header.dtype();
        ensure!(
            is_native(&item),
            "its items, {}, are not plain little-endian data: convert them with `astype`",
            item.descr()
        );
        let bytes = item
            .num_bytes()
            .and_then(|item| bytes_of(item, header.shape()))
            .context("its shape is too large")?;
        Ok(Self {
            item: item.descr(),
            is_fortran: header.order() == Order::Fortran,
            shape: header.shape().to_vec(),
            bytes,
        })
    }

    pub fn header(&self) -> Vec<u8> {
        let Self { item, is_fortran, shape, .. } = self;
        let shape: String = shape.iter().map(|extent| format!("{extent}, ")).collect();
        let order = if *is_fortran { "True" } else { "False" };
        let text = format!("{{'descr': {item}, 'fortran_order': {order}, 'shape': ({shape}), }}");
        // The first version of the format has ASCII, and two bytes for the length. The third has UTF-8, and four.
        let (version, width) = if text.is_ascii() && text.len() < 60_000 { (1, 2) } else { (3, 4) };
        let len = (text.len() + 9 + width).next_multiple_of(64) - 8 - width;
        let padding = " ".repeat(len - text.len() - 1);
        [
            b"\x93NUMPY",
            &[version, 0][..],
            &len.to_le_bytes()[..width],
            text.as_bytes(),
            padding.as_bytes(),
            b"\n",
        ]
        .concat()
    }
}
