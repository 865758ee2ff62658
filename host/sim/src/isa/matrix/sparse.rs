//! The metadata of a sparse A, which says in which columns its items stand.

use ptxkit_ptx::syntax::{Operand, Scalar};

use super::fragment::Layout;
use crate::FindingKind;
use crate::decode::{Decoded, Decoder, Source};
use crate::lanes::Mask;
use crate::machine::{Checked, Executor};

pub struct Sparsity {
    metadata: Source,
    /// Of A as it is stored, with half its columns.
    layout: Layout,
    /// The first of the lanes in each four that hold metadata.
    first_lane: usize,
    is_ordered: bool,
}

/// Takes the modifier, and tells whether it asks for ordered indices.
pub fn take(decoder: &mut Decoder) -> Option<bool> {
    decoder.take_choice(&[("sp", false), ("sp::ordered_metadata", true)])
}

/// The bits that one index stands for.
fn unit_bits(layout: Layout) -> usize {
    layout.item.bits().clamp(8, 16)
}

impl Sparsity {
    pub fn decode(
        decoder: &mut Decoder,
        [metadata, selector]: [&Operand; 2],
        layout: Layout,
        is_ordered: bool,
    ) -> Decoded<Self> {
        // An index has 2 bits, and four lanes share two rows.
        let holders = layout.columns * layout.item.bits() / unit_bits(layout) / 8;
        let first_lane = (decoder.immediate(selector)? as usize).saturating_mul(holders);
        if first_lane >= 4 {
            return Err(
                decoder.malformed(format!("the sparsity selector must be below {}", 4 / holders))
            );
        }
        Ok(Self {
            metadata: decoder.source(metadata, Scalar::B32)?,
            layout,
            first_lane,
            is_ordered,
        })
    }

    /// The column of each item, row by row.
    pub fn columns(&self, executor: &mut Executor) -> Checked<Vec<usize>> {
        let (bits, unit) = (self.layout.item.bits(), unit_bits(self.layout));
        let mut columns = Vec::new();
        let mut holders: Mask = 0;
        for (row, item) in
            (0..16).flat_map(|row| (0..self.layout.columns).map(move |item| (row, item)))
        {
            let stored = item * bits / unit;
            let (chunk, is_lower) = (stored / 2, row / 8);
            let (holder, nibble) = match unit {
                16 => (chunk / 4, is_lower * 4 + chunk % 4),
                _ => (chunk / 8 * 2 + is_lower, chunk % 8),
            };
            let lane = row % 8 * 4 + self.first_lane + holder;
            let pair = executor.value(self.metadata)[lane] as usize >> (4 * nibble) & 15;
            let indices = [pair & 3, pair >> 2];
            holders |= 1 << lane;
            if indices[0] == indices[1]
                || self.is_ordered && indices[0] > indices[1]
                || bits == 32 && !matches!(pair, 4 | 14)
            {
                let message =
                    format!("{pair:#06b} is no valid metadata for row {row} of a sparse matrix");
                let finding =
                    executor.finding(FindingKind::MatrixMisuse, message, lane, "gives it here");
                return Err(finding
                    .help("each 4 bits name two different places, the lower one first")
                    .into());
            }
            columns.push(((4 * chunk + indices[stored % 2]) * unit + item * bits % unit) / bits);
        }
        executor.require_defined(self.metadata, holders, "is the metadata of a sparse matrix");
        Ok(columns)
    }
}
