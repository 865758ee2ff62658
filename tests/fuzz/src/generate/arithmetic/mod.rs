//! Kernels that are a list of `core`'s operations, on inputs and on earlier results.

mod atomics;
mod floats;
mod integers;
mod slices;
mod template;
mod text;

use fastrand::Rng;

use super::Shape;
use super::draft::Draft;
use super::scalar::Scalar;
use template::Expander;

/// Operations that take the same types and give the same type.
pub struct Group {
    /// What `T` may be.
    types: &'static [Scalar],
    /// The type of the result, by any name that a template can use.
    result: &'static str,
    /// See [`template`].
    templates: &'static [&'static str],
}

type Topic = &'static [Group];

/// The weights keep the operations that bring much of `core` with them rare.
const TOPICS: &[(usize, Topic)] = &[
    (60, integers::OPERATIONS),
    (24, floats::OPERATIONS),
    (20, floats::CASTS),
    (18, slices::OPERATIONS),
    (12, text::OPERATIONS),
    (14, atomics::OPERATIONS),
];

/// Each of these adds thousands of instructions.
const LARGE_TOPICS: &[(usize, Topic)] =
    &[(4, text::FORMATTING), (3, slices::SORTING), (1, text::FLOATS_AS_TEXT)];

pub fn generate(rng: Rng) -> Draft {
    // Each thread has inputs of its own, and costs far less than the build.
    let mut draft = Draft::new(rng, Shape { blocks: 1, block_size: 128 });
    // With few topics in each kernel they meet more often, and one broken topic hides less.
    let topics = [(); 3].map(|()| draft.pick_weighted(TOPICS));
    for _ in 0..draft.rng.u32(8..16) {
        let topic = draft.pick(&topics);
        statement(&mut draft, topic);
    }
    if draft.one_in(8) {
        let topic = draft.pick_weighted(LARGE_TOPICS);
        statement(&mut draft, topic);
    }
    draft
}

fn statement(draft: &mut Draft, topic: Topic) {
    let (scalar, expression) = Expander::operation(draft, topic);
    let name = draft.fresh_name("v");
    let slot = draft.output_layout.push(Some(&name), &expression, scalar);
    draft.line(format!("let {name}: {scalar} = {expression};"));
    draft.line(format!("log.set({slot}, {name});"));
}
