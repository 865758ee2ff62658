//! `mma.sync` and `wmma.mma`.

use super::fragment::{Layout, Register};
use super::item::Item;
use super::product::{Passes, Product};
use super::sparse::{self, Sparsity};
use super::{enter_whole_warp, meet_warp, take_shape, take_sync_aligned, wmma};
use crate::decode::{Decoded, Decoder, Destination, Source};
use crate::isa::Operation;
use crate::lanes::Mask;
use crate::machine::{Executor, Flow, Step, Strand};

struct Mma {
    product: Product,
    /// A, B and C.
    inputs: [(Layout, Vec<Source>); 3],
    sparsity: Option<Sparsity>,
    results: (Layout, Vec<Destination>),
    saturates: bool,
}

/// Takes the modifiers that go with the types of D, A and B, and tells whether the sums saturate.
pub fn take_product(decoder: &mut Decoder, [d, a, b]: [Item; 3]) -> Decoded<(Product, bool)> {
    let mut product = Product::new([d, a, b]);
    if !d.sums(a, b) {
        return Err(decoder.unsupported());
    } else if a == Item::B1 {
        product.differs = decoder.require_any(&["and", "xor"])? == "xor";
        decoder.require_any(&["popc"])?;
    } else if d == Item::F64 {
        let rounding = decoder.take_any(&["rn", "rz", "rm", "rp"]).unwrap_or("rn");
        product.fma =
            ptxkit_alu::decode(&format!("fma.{rounding}.f64")).map(|it| (it, rounding == "rn"));
    }
    Ok((product, d == Item::S32 && a != Item::B1 && decoder.take("satfinite")))
}

pub fn decode(decoder: &mut Decoder) -> Decoded {
    take_sync_aligned(decoder)?;
    let is_ordered = sparse::take(decoder);
    let [m, n, k] = take_shape(decoder)?;
    let orders = [decoder.take_any(&["row", "col"]), decoder.take_any(&["row", "col"])];
    let types @ [d, a, b] = [Item::take(decoder)?, Item::take(decoder)?, Item::take(decoder)?];
    let (mut product, saturates) = take_product(decoder, types)?;
    if matches!(a, Item::E4m3 | Item::E5m2) {
        product.passes = Passes::Widened;
    }
    let (a, b) = (
        Layout::of_factor(a, m, k >> usize::from(is_ordered.is_some())),
        Layout::of_factor(b, n, k),
    );
    let is_shape = match (m, n, a.blocks_across()) {
        _ if is_ordered.is_some() && matches!(a.item.bits(), 1 | 64) => false,
        (16, 8, Some(1 | 2)) => true,
        (16, 8, Some(4)) => d == Item::F64,
        (8, 8, Some(1)) => is_ordered.is_none() && (d == Item::F64 || d == Item::S32),
        _ => false,
    };
    if !is_shape || orders != [Some("row"), Some("col")] || Item::take(decoder)? != d {
        return Err(decoder.unsupported());
    }
    let sums = Layout::of_sums(d, m, n);
    let ([result, left, right, addend], sparsity) = match is_ordered {
        None => (decoder.operands::<4>()?.each_ref(), None),
        Some(is_ordered) => {
            let [operands @ .., metadata, selector] = decoder.operands::<6>()?;
            (
                operands.each_ref(),
                Some(Sparsity::decode(decoder, [metadata, selector], a, is_ordered)?),
            )
        }
    };
    let inputs = [
        (a, a.sources(decoder, left)?),
        (b, b.sources(decoder, right)?),
        (sums, sums.sources(decoder, addend)?),
    ];
    let results = (sums, sums.destinations(decoder, result)?);
    decoder.emit(Mma { product, inputs, sparsity, results, saturates })
}

/// `wmma.mma`, whose fragments are laid out alike for either order in memory.
pub fn decode_opaque(decoder: &mut Decoder) -> Decoded {
    take_sync_aligned(decoder)?;
    let shape @ [m, n, k] = take_shape(decoder)?;
    decoder.require_any(&["row", "col"])?;
    decoder.require_any(&["row", "col"])?;
    let [d, a, b, c] = match std::iter::from_fn(|| Item::take(decoder).ok()).collect::<Vec<_>>()[..]
    {
        [d, c] if c.sums(Item::F16, Item::F16) => [d, Item::F16, Item::F16, c],
        [d, a, b, c] if c == d => [d, a, b, c],
        _ => return Err(decoder.unsupported()),
    };
    if !wmma::is_shape(shape, a) || !d.sums(a, b) {
        return Err(decoder.unsupported());
    }
    let (mut product, saturates) =
        take_product(decoder, [if c == d { d } else { Item::F32 }, a, b])?;
    if a == Item::Tf32 {
        product.passes = Passes::Halves;
    }
    let [result, left, right, addend] = decoder.operands()?;
    let mut input = |layout: Layout, operand, is_factor: bool| -> Decoded<_> {
        let mut sources =
            decoder.sources(operand, layout.opaque_registers(is_factor), layout.scalar())?;
        sources.truncate(layout.registers());
        Ok((layout, sources))
    };
    let inputs = [
        input(Layout::of_factor(a, m, k), left, true)?,
        input(Layout::of_factor(b, n, k), right, true)?,
        input(Layout::of_sums(c, m, n), addend, false)?,
    ];
    let sums = Layout::of_sums(d, m, n);
    let results = (sums, sums.destinations(decoder, result)?);
    decoder.emit(Mma { product, inputs, sparsity: None, results, saturates })
}

impl Operation for Mma {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        meet_warp(self, executor, lanes)
    }

    fn complete(&self, executor: &mut Executor, strands: &[Strand]) -> Step {
        enter_whole_warp(executor, strands)?;
        let [a, b, mut sums] = (self.inputs.each_ref())
            .map(|(layout, sources)| layout.gather(&Register::read_all(executor, sources)));
        let columns = self.sparsity.as_ref().map(|it| it.columns(executor)).transpose()?;
        self.product.add(&mut sums, &a, &b, columns.as_deref());
        let (layout, results) = &self.results;
        for (register, &result) in layout.scatter(&sums, self.saturates).iter().zip(results) {
            register.write(executor, result);
        }
        Ok(Flow::Next)
    }
}
