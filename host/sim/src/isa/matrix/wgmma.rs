//! `wgmma.mma_async`, `wgmma.fence`, `wgmma.commit_group` and `wgmma.wait_group`.
//!
//! Each warp computes its own 16 rows. Of the fences that PTX asks for, only the first is checked.

use ptxkit_ptx::syntax::{Operand, Scalar};

use super::descriptor::Descriptor;
use super::fragment::{Layout, Matrix, Register};
use super::item::Item;
use super::mma::take_product;
use super::product::Product;
use super::sparse::{self, Sparsity};
use super::{WARP, enter_whole_warp, flight, meet_warp, take_shape, take_sync_aligned};
use crate::FindingKind;
use crate::decode::{Decoded, Decoder, Destination, Source};
use crate::isa::Operation;
use crate::lanes::Mask;
use crate::machine::{AsyncRead, Checked, Executor, Flow, Step, Strand};

enum Place {
    Registers(Vec<Source>),
    Shared { descriptor: Source, is_transposed: bool },
}

struct Factor {
    /// Of one warp's share.
    layout: Layout,
    place: Place,
    is_negated: bool,
}

struct Multiply {
    product: Product,
    factors: [Factor; 2],
    sparsity: Option<Sparsity>,
    sums: Layout,
    addends: Vec<Source>,
    results: Vec<Destination>,
    scale_d: Source,
    saturates: bool,
}

/// Whether the next immediate is the second of the two values that it may have.
fn take_flag<'a>(
    decoder: &Decoder,
    immediates: &mut impl Iterator<Item = &'a Operand>,
    [off, on]: [i64; 2],
) -> Decoded<bool> {
    match immediates.next().map(|operand| decoder.immediate(operand)).transpose()? {
        Some(value) if [off, on].contains(&(value as i64)) => Ok(value as i64 == on),
        _ => Err(decoder.malformed(format!("expected {off} or {on} as a further operand"))),
    }
}

pub fn decode_multiply(decoder: &mut Decoder) -> Decoded {
    take_sync_aligned(decoder)?;
    let [m, n, k] = take_shape(decoder)?;
    let is_sparse = sparse::take(decoder).is_some();
    let stored_k = k >> usize::from(is_sparse);
    let types @ [d, a, b] = [Item::take(decoder)?, Item::take(decoder)?, Item::take(decoder)?];
    let (product, saturates) = take_product(decoder, types)?;
    let is_width = matches!(n, 8..=256) && n % if d == Item::S32 && n > 32 { 16 } else { 8 } == 0;
    if m != 64 || !is_width || stored_k != 256 / a.bits() || matches!(a.bits(), 4 | 64) {
        return Err(decoder.unsupported());
    }
    let a_layout = Layout::of_factor(a, 16, stored_k);
    let (accumulator, left, right, sparsity, scale_d, immediates) = match decoder.all_operands() {
        [d, a, b, metadata, selector, scale_d, rest @ ..]
            if is_sparse && a_layout.item.bits() > 1 =>
        {
            (
                d,
                a,
                b,
                Some(Sparsity::decode(decoder, [metadata, selector], a_layout, false)?),
                scale_d,
                rest,
            )
        }
        [d, a, b, scale_d, rest @ ..] if !is_sparse => (d, a, b, None, scale_d, rest),
        _ => return Err(decoder.wrong_count(if is_sparse { 6 } else { 4 })),
    };
    let mut immediates = immediates.iter();
    let mut is_negated = [false; 2];
    for flag in is_negated.iter_mut().filter(|_| d != Item::S32) {
        *flag = take_flag(decoder, &mut immediates, [1, -1])?;
    }
    let mut factor = |operand: &Operand, layout: Layout, is_a: bool| -> Decoded<Factor> {
        let place = if is_a && decoder.part_count(operand)? > 1 {
            Place::Registers(decoder.lasting(|decoder| layout.sources(decoder, operand))?)
        } else {
            let is_transposed = a.bits() == 16 && take_flag(decoder, &mut immediates, [0, 1])?;
            Place::Shared { descriptor: decoder.source(operand, Scalar::B64)?, is_transposed }
        };
        Ok(Factor { layout, place, is_negated: is_negated[usize::from(!is_a)] })
    };
    let factors =
        [factor(left, a_layout, true)?, factor(right, Layout::of_factor(b, n, k), false)?];
    if immediates.len() > 0 {
        return Err(decoder.wrong_count(decoder.all_operands().len() - immediates.len()));
    }
    let sums = Layout::of_sums(d, 16, n);
    let scale_d = decoder.source(scale_d, Scalar::PRED)?;
    let addends = sums.sources(decoder, accumulator)?;
    let results = sums.destinations(decoder, accumulator)?;
    decoder.emit(Multiply {
        product,
        factors,
        sparsity,
        sums,
        addends,
        results,
        scale_d,
        saturates,
    })
}

/// The value of an operand that all lanes must share.
fn uniform(executor: &mut Executor, source: Source) -> Checked<u64> {
    executor.require_defined(source, WARP, "controls a `wgmma`");
    let values = executor.value(source);
    let Some(lane) = values.iter().position(|&value| value != values[0]) else {
        return Ok(values[0]);
    };
    let message = format!("lanes 0 and {lane} give `wgmma` different operands");
    let finding = executor.finding(FindingKind::MatrixMisuse, message, lane, "is here");
    Err(finding.help("all 128 threads must give the same descriptors and `scale-d`").into())
}

impl Factor {
    fn descriptor(&self, executor: &mut Executor) -> Checked<u64> {
        match self.place {
            Place::Registers(_) => Ok(0),
            Place::Shared { descriptor, .. } => uniform(executor, descriptor),
        }
    }

    fn read(
        &self,
        executor: &mut Executor,
        descriptor: u64,
        first_row: usize,
        read: &AsyncRead,
    ) -> Checked<Matrix> {
        let mut matrix = match self.place {
            Place::Registers(ref sources) => {
                self.layout.gather(&Register::read_all(executor, sources))
            }
            Place::Shared { is_transposed, .. } => {
                let rows = first_row..first_row + self.layout.rows;
                Descriptor::new(descriptor).read(
                    executor,
                    self.layout,
                    rows,
                    is_transposed,
                    read,
                )?
            }
        };
        if self.is_negated {
            matrix.negate();
        }
        Ok(matrix)
    }
}

impl Operation for Multiply {
    fn reads_through_proxy(&self) -> bool {
        true
    }

    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        meet_warp(self, executor, lanes)
    }

    fn complete(&self, executor: &mut Executor, strands: &[Strand]) -> Step {
        enter_whole_warp(executor, strands)?;
        let [a, b] = &self.factors;
        let (left, right) = (a.descriptor(executor)?, b.descriptor(executor)?);
        let scale_d = uniform(executor, self.scale_d)?;
        let read = flight::issue(executor, [left, right, scale_d])?;
        if let Place::Registers(sources) = &a.place {
            flight::hold(executor, sources);
        }

        let first_row = executor.warp.id.index() % 4 * 16;
        let (a, b) =
            (a.read(executor, left, first_row, &read)?, b.read(executor, right, 0, &read)?);
        let mut addends = Register::read_all(executor, &self.addends);
        flight::redeem(executor, &mut addends);
        let mut sums = self.sums.gather(if scale_d & 1 != 0 { &addends } else { &[] });
        let columns = self.sparsity.as_ref().map(|it| it.columns(executor)).transpose()?;
        self.product.add(&mut sums, &a, &b, columns.as_deref());
        let results = self.sums.scatter(&sums, self.saturates);
        for (result, &destination) in results.into_iter().zip(&self.results) {
            flight::defer(executor, result).write(executor, destination);
        }
        Ok(Flow::Next)
    }
}

#[derive(Clone, Copy)]
enum Order {
    Fence,
    Commit,
    Wait { pending: usize },
}

pub fn decode_fence(decoder: &mut Decoder) -> Decoded {
    take_sync_aligned(decoder)?;
    decoder.operands::<0>()?;
    decoder.emit(Order::Fence)
}

pub fn decode_commit(decoder: &mut Decoder) -> Decoded {
    take_sync_aligned(decoder)?;
    decoder.operands::<0>()?;
    decoder.emit(Order::Commit)
}

pub fn decode_wait(decoder: &mut Decoder) -> Decoded {
    take_sync_aligned(decoder)?;
    let [pending] = decoder.operands()?;
    decoder.emit(Order::Wait { pending: decoder.immediate(pending)? as usize })
}

impl Operation for Order {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        if let Self::Wait { pending } = *self
            && !flight::can_land(executor, pending)
        {
            executor.warp.has_polled = true;
            return Ok(Flow::Jump(executor.point.pc));
        }
        meet_warp(self, executor, lanes)
    }

    fn complete(&self, executor: &mut Executor, strands: &[Strand]) -> Step {
        enter_whole_warp(executor, strands)?;
        match *self {
            Self::Fence => flight::fence(executor),
            Self::Commit => flight::commit(executor),
            Self::Wait { pending } => flight::land(executor, pending)?,
        }
        Ok(Flow::Next)
    }
}
