//! Attention of whole sequences.

use anyhow::{Context, Result, ensure};
use ptxkit::math::{Bf16, F16};
use ptxkit::matrix::Half;
use ptxkit_algorithms::attention::{Attention, Shape};
use ptxkit_host::{Buffer, Error};

use super::tensor::{Order, Tensor, judge, sample};
use super::{both, worst};
use crate::check::checks;
use crate::models::gemm::number::Number;
use crate::rival::same_bits_under_load;
use crate::{Rig, Verdict};

checks![
    dense,
    f16,
    large_logits,
    rows_without_keys,
    packed,
    blocks_take_many_tiles,
    three_warpgroups @ 90a,
    in_a_graph,
    under_load
];

#[derive(Clone, Debug)]
struct Spec {
    /// The queries and the keys of each sequence. They are all alike, unless they are packed.
    lengths: Vec<[usize; 2]>,
    is_packed: bool,
    heads: [usize; 2],
    dimension: usize,
    is_causal: bool,
    order: Order,
    /// The standard deviation of the logits.
    spread: f64,
    /// A sequence whose inputs are NaN, and whose output is not looked at.
    spoilt: Option<usize>,
}

impl Spec {
    fn dense(batch: usize, lengths: [usize; 2], dimension: usize, is_causal: bool) -> Self {
        let order = if is_causal == (dimension == 64) {
            Order::TokensFirst
        } else {
            Order::HeadsFirstWithGaps
        };
        Self {
            lengths: vec![lengths; batch],
            is_packed: false,
            heads: [2, 1],
            dimension,
            is_causal,
            order,
            spread: 1.0,
            spoilt: None,
        }
    }

    fn offsets(&self, side: usize) -> Vec<u32> {
        (0..=self.lengths.len())
            .map(|count| self.lengths[..count].iter().map(|it| it[side] as u32).sum())
            .collect()
    }

    fn extents(&self, side: usize) -> [usize; 3] {
        match self.is_packed {
            true => [1, self.lengths.iter().map(|it| it[side]).sum(), self.heads[side]],
            false => [self.lengths.len(), self.lengths[0][side], self.heads[side]],
        }
    }

    /// Each `[sequence, token, head]` of the queries or the keys, with its place in its tensor.
    fn places(&self, side: usize) -> Vec<[[usize; 3]; 2]> {
        let mut places = Vec::new();
        for (sequence, &start) in self
            .offsets(side)
            .iter()
            .enumerate()
            .take(self.lengths.len())
            .filter(|it| Some(it.0) != self.spoilt)
        {
            for (token, head) in (0..self.lengths[sequence][side])
                .flat_map(|token| (0..self.heads[side]).map(move |head| (token, head)))
            {
                let own = [sequence, token, head];
                places.push([
                    own,
                    if self.is_packed { [0, start as usize + token, head] } else { own },
                ]);
            }
        }
        places
    }
}

struct Problem<T: Number> {
    spec: Spec,
    inputs: [Tensor<T>; 3],
    there: [Buffer<T>; 3],
    offsets: [Buffer<u32>; 2],
}

impl<T: Number + Half> Problem<T> {
    fn new(rig: &Rig, spec: Spec) -> Result<Self> {
        let mut rng = rig.rng();
        let inputs = [(0, spec.spread), (1, 1.0), (1, 1.0)].map(|(side, spread)| {
            let mut tensor = Tensor::of_nans(spec.extents(side), spec.dimension, spec.order);
            tensor.fill(spec.places(side).into_iter().map(|it| it[1]), spread, &mut rng);
            tensor
        });
        let there = [
            rig.upload(&inputs[0].items)?,
            rig.upload(&inputs[1].items)?,
            rig.upload(&inputs[2].items)?,
        ];
        Ok(Self {
            offsets: [rig.upload(&spec.offsets(0))?, rig.upload(&spec.offsets(1))?],
            spec,
            inputs,
            there,
        })
    }

    fn outputs(&self, rig: &Rig) -> Result<(Buffer<T>, Buffer<f32>)> {
        let mut output = rig.output(self.there[0].len())?;
        output.as_view_mut().fill_bytes(0xff)?;
        Ok((output, rig.output(self.spec.extents(0).iter().product())?))
    }

    fn queue(
        &self,
        attention: &Attention,
        (output, logarithms): &mut (Buffer<T>, Buffer<f32>),
    ) -> Result<(), Error> {
        let Spec { heads: [heads, key_heads], dimension, ref lengths, .. } = self.spec;
        let [queries, keys] = [0, 1].map(|side| self.spec.extents(side)[1]);
        let shape = Shape { batch: lengths.len(), heads, key_heads, queries, keys, dimension };
        let mut call =
            attention.forward(self.there.each_ref(), output, shape).log_sum_exp(logarithms);
        if !matches!(self.spec.order, Order::TokensFirst) {
            call = call.strides([0, 1, 2, 0].map(|index| self.inputs[index].strides));
        }
        if self.spec.is_packed {
            call = call.packed(
                &self.offsets[0],
                &self.offsets[1],
                lengths.iter().map(|it| it[0]).max().unwrap_or(0),
            );
        }
        if self.spec.is_causal { call.causal() } else { call }.run()
    }

    fn judge(&self, rig: &Rig, (items, logarithms): &(Buffer<T>, Buffer<f32>)) -> Result<f64> {
        let Self { spec, inputs: [q, k, v], .. } = self;
        let mut output = Tensor::of_nans(spec.extents(0), spec.dimension, spec.order);
        output.items = items.to_vec()?;
        let (places, logarithms, key_offsets) =
            (spec.places(0), logarithms.to_vec()?, spec.offsets(1));
        output.require_heads(places.len())?;
        let mut worst = 0.0_f64;
        for [own @ [sequence, query, head], place @ [batch, token, _]] in
            sample(&places, rig.scaled(150, 60), &mut rig.rng())
        {
            let [queries, keys] = spec.lengths[sequence];
            let seen =
                if spec.is_causal { (keys + query + 1).saturating_sub(queries) } else { keys };
            let first = if spec.is_packed { key_offsets[sequence] as usize } else { 0 };
            let seen = (first..first + seen).map(|key| {
                [k, v].map(|tensor| tensor.head([batch, key, head * spec.heads[1] / spec.heads[0]]))
            });
            let logarithm = logarithms[(batch * spec.heads[0] + head) * spec.extents(0)[1] + token];
            let error = judge(
                q.head(place),
                seen,
                (spec.dimension as f64).powf(-0.5),
                (output.head(place), Some(logarithm)),
            );
            worst = worst
                .max(error.with_context(|| format!("at the sequence, query and head {own:?}"))?);
        }
        Ok(worst)
    }
}

fn check<T: Number + Half>(rig: &Rig, specs: impl IntoIterator<Item = Spec>) -> Result<Verdict> {
    let attentions = both(rig)?;
    worst(specs.into_iter().map(|spec| {
        let problem = Problem::<T>::new(rig, spec)?;
        attentions.iter().enumerate().try_fold(0.0, |worst: f64, (number, attention)| {
            let mut outputs = problem.outputs(rig)?;
            let error = problem
                .queue(attention, &mut outputs)
                .map_err(Into::into)
                .and_then(|()| problem.judge(rig, &outputs));
            Ok(worst.max(
                error.with_context(|| format!("by kernel {number}, with {:?}", problem.spec))?,
            ))
        })
    }))
}

/// Each dimension, with and without the mask.
fn kinds(spec: impl Fn(usize, bool) -> Spec) -> [Spec; 4] {
    [spec(64, false), spec(64, true), spec(128, false), spec(128, true)]
}

fn dense(rig: &Rig) -> Result<Verdict> {
    let lengths: &[_] = rig.scaled(
        &[[1, 1], [128, 128], [129, 177], [193, 257], [1000, 1000], [70, 4099], [2049, 2100]],
        &[[1, 1], [70, 270]],
    );
    let heads = rig.scaled([6, 2], [2, 1]);
    check::<Bf16>(
        rig,
        lengths.iter().flat_map(|&lengths| {
            kinds(|dimension, is_causal| Spec {
                heads,
                ..Spec::dense(rig.scaled(3, 1), lengths, dimension, is_causal)
            })
        }),
    )
}

fn f16(rig: &Rig) -> Result<Verdict> {
    let lengths: &[_] = rig.scaled(&[[300, 300], [700, 2111]], &[[20, 140]]);
    check::<F16>(
        rig,
        lengths.iter().flat_map(|&lengths| {
            kinds(|dimension, is_causal| Spec::dense(1, lengths, dimension, is_causal))
        }),
    )
}

fn large_logits(rig: &Rig) -> Result<Verdict> {
    let lengths = rig.scaled([500, 1500], [20, 200]);
    let specs = |spread| {
        [(64, true), (128, false)].map(|(dimension, is_causal)| Spec {
            spread,
            heads: [1, 1],
            ..Spec::dense(1, lengths, dimension, is_causal)
        })
    };
    check::<F16>(rig, specs(300.0))?;
    check::<Bf16>(rig, specs(20.0).into_iter().chain(specs(3000.0)))
}

fn rows_without_keys(rig: &Rig) -> Result<Verdict> {
    let one_head = |spec| Spec { heads: [1, 1], ..spec };
    check::<Bf16>(
        rig,
        [
            Spec::dense(1, [200, 30], 64, true),
            Spec::dense(1, [140, 3], 128, true),
            Spec::dense(2, [5, 0], 64, false),
            Spec::dense(2, [0, 5], 64, false),
        ]
        .map(one_head),
    )
}

/// A sequence of NaNs follows one whose last tile is ragged, and must not reach it.
fn packed(rig: &Rig) -> Result<Verdict> {
    let lengths: &[_] = rig.scaled(
        &[[300, 300], [40, 40], [0, 9], [7, 0], [1, 1025], [900, 700], [128, 128], [65, 3]],
        &[[9, 135], [3, 3], [0, 9], [7, 0], [20, 11]],
    );
    let heads = rig.scaled([4, 2], [1, 1]);
    check::<Bf16>(
        rig,
        kinds(|dimension, is_causal| Spec {
            lengths: lengths.to_vec(),
            is_packed: true,
            spoilt: Some(1),
            heads,
            ..Spec::dense(1, [0; 2], dimension, is_causal)
        }),
    )
}

/// The rings carry on from tile to tile, and causal tiles go in pairs, of which an odd count leaves one over.
fn blocks_take_many_tiles(rig: &Rig) -> Result<Verdict> {
    let sequences = rig.scaled(rig.device.multiprocessors() as usize + 1, 2);
    let specs = kinds(|dimension, is_causal| Spec {
        heads: rig.scaled([3, 1], [1, 1]),
        ..Spec::dense(sequences, rig.scaled([390, 390], [260, 130]), dimension, is_causal)
    });
    check::<Bf16>(rig, specs.into_iter().skip(rig.scaled(0, 3)))
}

/// Tiles of 192 queries waste least of these sequences, and each block takes several.
fn three_warpgroups(rig: &Rig) -> Result<Verdict> {
    let sequences = rig.scaled(rig.device.multiprocessors() as usize, 2);
    let spec = |lengths, is_causal| Spec {
        heads: [1, 1],
        ..Spec::dense(sequences, lengths, 64, is_causal)
    };
    check::<F16>(rig, [spec([330, 140], false)])?;
    check::<Bf16>(rig, [spec([180, 200], true)])
}

fn in_a_graph(rig: &Rig) -> Result<()> {
    let problem = Problem::<Bf16>::new(
        rig,
        Spec {
            lengths: vec![[5, 9], [30, 30]],
            is_packed: true,
            ..Spec::dense(1, [0; 2], 64, true)
        },
    )?;
    let (attention, mut outputs) = (super::load(rig)?, problem.outputs(rig)?);
    let graph =
        rig.device.capture(|[stream]| problem.queue(&attention.on(stream), &mut outputs))?;
    ensure!(problem.judge(rig, &outputs).is_err(), "the capture has already run");
    // SAFETY: nothing else uses the tensors.
    unsafe { graph.replay(&rig.device.main_stream()) }?;
    problem.judge(rig, &outputs).map(drop)
}

fn under_load(rig: &Rig) -> Result<()> {
    let specs = [(64, true), (128, false)].map(|(dimension, is_causal)| Spec {
        heads: rig.scaled([8, 2], [1, 1]),
        ..Spec::dense(rig.scaled(4, 1), rig.scaled([1500; 2], [9; 2]), dimension, is_causal)
    });
    for spec in specs {
        let problem = Problem::<Bf16>::new(rig, spec)?;
        let mut outputs = problem.outputs(rig)?;
        for attention in both(rig)? {
            same_bits_under_load(rig, || {
                outputs.0.as_view_mut().fill_bytes(0xff)?;
                problem.queue(&attention, &mut outputs)?;
                Ok(Vec::from_iter(outputs.0.to_vec()?.into_iter().map(Bf16::to_bits)))
            })?;
            problem.judge(rig, &outputs)?;
        }
    }
    Ok(())
}
