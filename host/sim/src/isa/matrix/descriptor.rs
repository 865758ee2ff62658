//! Reads a factor of `wgmma` from shared memory, as its descriptor lays it out.

use std::ops::Range;

use super::fragment::{Layout, Matrix};
use crate::decode::AddressSpace;
use crate::lanes::low_bits;
use crate::machine::{AsyncRead, Checked, Executor, Footprint};
use crate::race::Effect;

/// The bytes of a piece, which swizzling moves as a whole.
const PIECE: usize = 16;

#[derive(Clone, Copy)]
pub struct Descriptor {
    start: usize,
    leading: usize,
    stride: usize,
    /// The number of the 128-byte line at which the swizzle's pattern starts, modulo 8.
    base: usize,
    /// How many pieces are permuted among each other.
    span: usize,
}

impl Descriptor {
    pub fn new(bits: u64) -> Self {
        let bytes = |first: u32| (bits >> first & 0x3fff) as usize * PIECE;
        let base = (bits >> 49 & 7) as usize;
        let span = [1, 8, 4, 2][(bits >> 62) as usize];
        Self { start: bytes(0), leading: bytes(16), stride: bytes(32), base, span }
    }

    /// The address of a piece. A line is a row, or a column if the matrix `is_transposed`.
    fn address(self, line: usize, piece: usize, is_transposed: bool) -> u64 {
        let Self { start, leading, stride, base, span } = self;
        let (between_eights, between_spans) =
            if is_transposed && span == 1 { (leading, stride) } else { (stride, leading) };
        let plain = start
            + line / 8 * between_eights
            + piece / span * between_spans
            + (line % 8 * span + piece % span) * PIECE;
        (plain ^ ((plain / 128 + 8 - base) % span * PIECE)) as u64
    }

    /// Reads `rows` of a factor.
    pub fn read(
        self,
        executor: &mut Executor,
        Layout { item, columns, .. }: Layout,
        rows: Range<usize>,
        is_transposed: bool,
        read: &AsyncRead,
    ) -> Checked<Matrix> {
        let per_piece = 8 * PIECE / item.bits();
        let across = columns / per_piece;
        // Each piece's address, and the place of its first item.
        let piece = |index: usize| match is_transposed {
            false => (
                self.address(rows.start + index / across, index % across, false),
                [index / across, index % across * per_piece],
            ),
            true => {
                let k = index % columns;
                let eight = index / columns;
                (self.address(k, rows.start / 8 + eight, true), [eight * 8, k])
            }
        };
        let (addresses, places): (Vec<u64>, Vec<[usize; 2]>) =
            (0..rows.len() * across).map(piece).unzip();
        let mut matrix = Matrix::zeros(rows.len(), columns);
        let space = AddressSpace::SharedBlock;
        let footprint = Footprint { bytes: PIECE as u32, effect: Effect::Read };
        for (addresses, places) in addresses.chunks(32).zip(places.chunks(32)) {
            let lanes = low_bits(addresses.len() as u32) as u32;
            let addresses = std::array::from_fn(|lane| addresses[lane % addresses.len()]);
            executor.access(space, &addresses, footprint, lanes, |executor, batch| {
                for (lane, start) in batch.each() {
                    let [row, column] = places[lane];
                    for half in 0..2 {
                        let region = executor.region(batch.home);
                        let offset = start + 8 * half;
                        let word = region.load(offset, 8);
                        let poison = region.poison(offset, 8);
                        let poison = (executor.grid.checks && poison.is_some())
                            .then(|| executor.blame_reader(poison, batch));
                        for slot in 0..per_piece / 2 {
                            let step = half * per_piece / 2 + slot;
                            let shift = slot * item.bits();
                            let place = if is_transposed {
                                [row + step, column]
                            } else {
                                [row, column + step]
                            };
                            matrix.set(place, item, word, shift);
                            if let Some(poison) = poison {
                                matrix.taint(place, item, poison, shift);
                            }
                        }
                    }
                }
                executor.track_async_read(batch, PIECE, read)
            })?;
        }
        Ok(matrix)
    }
}
