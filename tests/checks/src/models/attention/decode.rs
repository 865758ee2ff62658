//! Attention against a paged cache.

use anyhow::{Context, Result, ensure};
use ptxkit::math::{Bf16, F16};
use ptxkit::matrix::Half;
use ptxkit_algorithms::attention::{Attention, Pages, Shape};
use ptxkit_host::{Buffer, Error};

use super::tensor::{Order, Tensor, judge, sample};
use super::{load, worst};
use crate::check::checks;
use crate::models::gemm::number::Number;
use crate::rival::same_bits_under_load;
use crate::{Rig, Verdict};

checks![one_query, several_queries, f16, bad_numbers_are_not_followed, in_a_graph, under_load];

#[derive(Clone, Debug)]
struct Spec {
    lengths: Vec<u32>,
    queries: usize,
    heads: [usize; 2],
    dimension: usize,
    page_size: usize,
    is_causal: bool,
    order: Order,
    spread: f64,
}

impl Spec {
    fn new(lengths: &[u32], dimension: usize) -> Self {
        Self {
            lengths: lengths.to_vec(),
            queries: 1,
            heads: [8, 2],
            dimension,
            page_size: 16,
            is_causal: false,
            order: Order::TokensFirst,
            spread: 1.0,
        }
    }
}

/// Its pages are shuffled. What no sequence has is NaN in the cache, and no page number in the table.
struct Problem<T: Number> {
    spec: Spec,
    shape: Shape,
    table: Vec<u32>,
    inputs: [Tensor<T>; 3],
    there: [Buffer<T>; 3],
    /// The table and the lengths.
    numbers: [Buffer<u32>; 2],
}

type Outputs<T> = (Buffer<T>, Buffer<f32>);

impl<T: Number + Half> Problem<T> {
    fn new(rig: &Rig, spec: Spec) -> Result<Self> {
        let Spec {
            ref lengths,
            queries,
            heads: [heads, key_heads],
            dimension,
            page_size,
            order,
            spread,
            ..
        } = spec;
        let mut rng = rig.rng();
        let width = lengths.iter().max().map_or(0, |&most| (most as usize).div_ceil(page_size));
        let shape = Shape {
            batch: lengths.len(),
            heads,
            key_heads,
            queries,
            keys: width * page_size,
            dimension,
        };
        let mut table = Vec::from_iter(0..(lengths.len() * width) as u32);
        rng.shuffle(&mut table);
        let mut keys = Vec::new();
        for (pages, &length) in table.chunks_mut(width).zip(lengths) {
            pages[(length as usize).div_ceil(page_size)..].fill(u32::MAX);
            keys.extend((0..length as usize * key_heads).map(|it| {
                [
                    pages[it / key_heads / page_size] as usize,
                    it / key_heads % page_size,
                    it % key_heads,
                ]
            }));
        }
        let cache = [table.len(), page_size, key_heads];
        let mut inputs = [[shape.batch, queries, heads], cache, cache]
            .map(|extents| Tensor::of_nans(extents, dimension, order));
        inputs[0].fill(rows(shape), spread, &mut rng);
        inputs[1..].iter_mut().for_each(|cache| cache.fill(keys.iter().copied(), 1.0, &mut rng));
        let there = [
            rig.upload(&inputs[0].items)?,
            rig.upload(&inputs[1].items)?,
            rig.upload(&inputs[2].items)?,
        ];
        Ok(Self {
            numbers: [rig.upload(&table)?, rig.upload(lengths)?],
            spec,
            shape,
            table,
            inputs,
            there,
        })
    }

    fn outputs(&self, rig: &Rig) -> Result<Outputs<T>> {
        let mut output = rig.output(self.there[0].len())?;
        output.as_view_mut().fill_bytes(0xff)?;
        Ok((output, rig.output(rows(self.shape).count())?))
    }

    fn queue(
        &self,
        attention: &Attention,
        (output, logarithms): &mut Outputs<T>,
    ) -> Result<(), Error> {
        let [table, lengths] = self.numbers.each_ref().map(Buffer::as_view);
        let pages = Pages { table, lengths, size: self.spec.page_size, count: self.table.len() };
        let call = attention
            .decode(self.there.each_ref(), output, self.shape, pages)
            .log_sum_exp(logarithms)
            .scale(0.1);
        let call = call.strides([0, 1, 2, 0].map(|index| self.inputs[index].strides));
        if self.spec.is_causal { call.causal() } else { call }.run()
    }

    /// Looks at the sequences from `first` on.
    fn judge(&self, rig: &Rig, (items, logarithms): &Outputs<T>, first: usize) -> Result<f64> {
        let Self { spec, shape, table, inputs: [q, k, v], .. } = self;
        let mut output =
            Tensor::of_nans([shape.batch, shape.queries, shape.heads], shape.dimension, spec.order);
        output.items = items.to_vec()?;
        output.require_heads(rows(*shape).count())?;
        let logarithms = logarithms.to_vec()?;
        let mut worst = 0.0_f64;
        for place @ [sequence, query, head] in
            sample(&Vec::from_iter(rows(*shape).filter(|it| it[0] >= first)), 60, &mut rig.rng())
        {
            let later = if spec.is_causal { shape.queries - 1 - query } else { 0 };
            let pages = &table[sequence * shape.keys / spec.page_size..];
            let key_at = |key: usize| {
                [
                    pages[key / spec.page_size] as usize,
                    key % spec.page_size,
                    head * shape.key_heads / shape.heads,
                ]
            };
            let seen = (0..(spec.lengths[sequence] as usize).saturating_sub(later))
                .map(|key| [k, v].map(|cache| cache.head(key_at(key))));
            let logarithm = logarithms[(sequence * shape.heads + head) * shape.queries + query];
            let error =
                judge(q.head(place), seen, 0.1_f32.into(), (output.head(place), Some(logarithm)));
            worst = worst.max(error.with_context(|| {
                format!("at the sequence, query and head {place:?}, with {spec:?}")
            })?);
        }
        Ok(worst)
    }
}

fn rows(shape: Shape) -> impl Iterator<Item = [usize; 3]> {
    let Shape { batch, queries, heads, .. } = shape;
    (0..batch * queries * heads)
        .map(move |row| [row / heads / queries, row / heads % queries, row % heads])
}

fn check<T: Number + Half>(rig: &Rig, specs: impl IntoIterator<Item = Spec>) -> Result<Verdict> {
    let attention = load(rig)?;
    worst(specs.into_iter().map(|spec| {
        let problem = Problem::<T>::new(rig, spec)?;
        let mut outputs = problem.outputs(rig)?;
        problem.queue(&attention, &mut outputs)?;
        problem.judge(rig, &outputs, 0)
    }))
}

fn one_query(rig: &Rig) -> Result<Verdict> {
    let lengths: &[_] = rig.scaled(&[1, 0, 16, 17, 129, 4096, 1000, 20_001], &[1, 0, 270]);
    let long = Spec { heads: [4, 1], spread: 30.0, ..Spec::new(&[rig.scaled(70_000, 300)], 128) };
    check::<Bf16>(
        rig,
        [
            Spec::new(lengths, 128),
            Spec { page_size: 5, order: Order::HeadsFirstWithGaps, ..Spec::new(lengths, 64) },
            long,
        ],
    )
}

/// The rows of a group fill several tiles, and the shortest sequence has fewer keys than queries.
fn several_queries(rig: &Rig) -> Result<Verdict> {
    let spec = Spec {
        queries: 5,
        heads: [7, 1],
        is_causal: true,
        ..Spec::new(rig.scaled(&[3, 130, 2050, 999], &[3, 130]), 64)
    };
    let other = Spec {
        dimension: 128,
        page_size: 256,
        is_causal: false,
        order: Order::HeadsFirstWithGaps,
        ..spec.clone()
    };
    check::<Bf16>(rig, [spec, other])
}

fn f16(rig: &Rig) -> Result<Verdict> {
    check::<F16>(
        rig,
        [64, 128].map(|dimension| Spec {
            page_size: 1,
            ..Spec::new(&[rig.scaled(3000, 140), 9], dimension)
        }),
    )
}

/// Only the first sequence has the bad number, so the others must be right.
fn bad_numbers_are_not_followed(rig: &Rig) -> Result<()> {
    let attention = load(rig)?;
    // An entry of the table, just too large and far too large; and then likewise a length.
    for (buffer, index, number) in [(0, 1, 6), (0, 2, u32::MAX), (1, 0, 49), (1, 0, u32::MAX)] {
        let mut problem = Problem::<Bf16>::new(rig, Spec::new(&[40, 48], 64))?;
        problem.numbers[buffer].slice_mut(index..=index).copy_from_host(&[number])?;
        let mut outputs = problem.outputs(rig)?;
        problem.queue(&attention, &mut outputs)?;
        let outcome = rig.device.synchronize();
        ensure!(
            matches!(outcome, Err(Error::BadData(why)) if why.contains("page table")),
            "the number {number} gave {outcome:?}"
        );
        problem.judge(rig, &outputs, 1)?;
    }
    Ok(())
}

/// The lengths grow between the capture and the replay, as they do in a server.
fn in_a_graph(rig: &Rig) -> Result<()> {
    let mut problem = Problem::<Bf16>::new(rig, Spec::new(&[200, 31], 64))?;
    let (attention, mut outputs) = (load(rig)?, problem.outputs(rig)?);
    problem.numbers[1].as_view_mut().copy_from_host(&[1, 1])?;
    let graph =
        rig.device.capture(|[stream]| problem.queue(&attention.on(stream), &mut outputs))?;
    problem.numbers[1].as_view_mut().copy_from_host(&[200, 31])?;
    // SAFETY: nothing else uses the tensors.
    unsafe { graph.replay(&rig.device.main_stream()) }?;
    problem.judge(rig, &outputs, 0).map(drop)
}

fn under_load(rig: &Rig) -> Result<()> {
    let problem = Problem::<Bf16>::new(rig, Spec::new(rig.scaled(&[9000; 12], &[20]), 128))?;
    let (attention, mut outputs) = (load(rig)?, problem.outputs(rig)?);
    same_bits_under_load(rig, || {
        outputs.0.as_view_mut().fill_bytes(0xff)?;
        problem.queue(&attention, &mut outputs)?;
        Ok(Vec::from_iter(outputs.0.to_vec()?.into_iter().map(Bf16::to_bits)))
    })?;
    problem.judge(rig, &outputs, 0).map(drop)
}
