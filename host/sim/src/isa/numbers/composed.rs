//! Arithmetic that is no single form of `ptxkit-alu`.

use ptxkit_ptx::syntax::{Operand, Scalar};

use crate::decode::{Decoded, Decoder, Destination, Source};
use crate::isa::Operation;
use crate::lanes::{Lanes, Mask, low_bits};
use crate::machine::{Executor, Flow, Step};

type Compute = Box<dyn Fn(&[Lanes]) -> Lanes + Send + Sync>;

struct Composed {
    sources: Vec<Source>,
    result: Destination,
    mask: u64,
    compute: Compute,
}

/// Takes the result and the sources, each with its type.
pub fn emit(
    decoder: &mut Decoder,
    operands: &[Operand],
    types: &[Scalar],
    compute: impl Fn(&[Lanes]) -> Lanes + Send + Sync + 'static,
) -> Decoded {
    decoder.take_all();
    if operands.len() != types.len() {
        return Err(decoder.wrong_count(types.len()));
    }
    let sources =
        operands.iter().zip(types).skip(1).map(|(operand, &of)| decoder.source(operand, of));
    let sources = sources.collect::<Decoded<_>>()?;
    let result = decoder.destination(&operands[0], types[0])?;
    decoder.emit_pure(Composed {
        sources,
        result,
        mask: low_bits(types[0].bits),
        compute: Box::new(compute),
    })
}

impl Operation for Composed {
    fn execute(&self, executor: &mut Executor, lanes: Mask) -> Step {
        let values = Vec::from_iter(self.sources.iter().map(|&source| *executor.value(source)));
        let poisons = self.sources.iter().flat_map(|&source| executor.poisons(source, lanes));
        let poisons = Vec::from_iter(poisons.map(|(lane, poison)| (lane, poison.everywhere())));
        executor.write(self.result, lanes, &(self.compute)(&values).map(|value| value & self.mask));
        executor.taint(self.result, &poisons);
        Ok(Flow::Next)
    }
}
