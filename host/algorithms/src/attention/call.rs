//! One attention, with the options that both kinds have.

use ptxkit::matrix::Half;
use ptxkit_attention_device::Strides;
use ptxkit_host::{Error, View, ViewMut};

use super::shape::Extents;
use super::{Attention, Shape};

/// An attention that is ready to `run`. `Keys` is [`Sequences`](super::Sequences) or [`Pages`](super::Pages).
///
/// A query that sees no key gives zeros, and a log-sum-exp of −∞. On one card the same inputs always give the same bits.
/// [The module](super) has an example.
#[derive(Debug)]
#[must_use = "nothing is queued before `run`"]
pub struct Call<'a, T: Half, Keys> {
    pub(super) attention: &'a Attention,
    pub(super) inputs: [View<'a, T>; 3],
    pub(super) output: ViewMut<'a, T>,
    pub(super) shape: Shape,
    pub(super) keys: Keys,
    pub(super) is_causal: bool,
    pub(super) scratch: Option<ViewMut<'a, u8>>,
    scale: Option<f32>,
    strides: Option<[Strides; 4]>,
    log_sum_exp: Option<ViewMut<'a, f32>>,
}

impl<'a, T: Half, Keys> Call<'a, T, Keys> {
    pub(super) fn new(
        attention: &'a Attention,
        inputs: [View<'a, T>; 3],
        output: ViewMut<'a, T>,
        shape: Shape,
        keys: Keys,
    ) -> Self {
        Self {
            attention,
            inputs,
            output,
            shape,
            keys,
            is_causal: false,
            scratch: None,
            scale: None,
            strides: None,
            log_sum_exp: None,
        }
    }

    /// Lets no query see a later key. The queries are the last tokens of their sequence: the last one sees all keys.
    pub fn causal(self) -> Self {
        Self { is_causal: true, ..self }
    }

    /// Multiplies the scores by this positive number, in place of 1 / √dimension.
    pub fn scale(self, scale: f32) -> Self {
        Self { scale: Some(scale), ..self }
    }

    /// The strides of Q, K, V and the output. Each is a multiple of 8 items below 2³⁹, and those of the output keep its heads
    /// apart. What lies between the heads is neither used nor changed.
    pub fn strides(self, strides: [Strides; 4]) -> Self {
        Self { strides: Some(strides), ..self }
    }

    /// Also writes the natural logarithm of each query's sum of e^(score × scale), as `[batch, head, query]`. For packed
    /// sequences it is `[head, query]`.
    #[doc(alias = "lse")]
    pub fn log_sum_exp(self, output: impl Into<ViewMut<'a, f32>>) -> Self {
        Self { log_sum_exp: Some(output.into()), ..self }
    }

    /// Checks the tensors, which have these extents, and gives their strides.
    pub(super) fn check(&self, extents: [Extents; 4]) -> Result<[Strides; 4], Error> {
        let mut strides =
            self.strides.unwrap_or(extents.map(|extents| self.shape.tokens_first(extents)));
        let [q, k, v] = self.inputs;
        for (index, (name, items)) in
            [("Q", q), ("K", k), ("V", v), ("the output", self.output.as_view())]
                .into_iter()
                .enumerate()
        {
            let checked =
                self.shape.check_tensor(items, extents[index], strides[index], index == 3);
            strides[index] = checked.map_err(|rule| Error::Launch(format!("{name} {rule}")))?;
        }
        let rows: usize = extents[3].iter().product();
        match self.log_sum_exp.as_ref().map(|it| it.as_view().len()) {
            Some(len) if len < rows => Err(Error::Launch(format!(
                "the log-sum-exp takes {rows} items, and its buffer has {len}"
            ))),
            _ => Ok(strides),
        }
    }

    /// The scale for powers of 2.
    pub(super) fn binary_scale(&self) -> Result<f32, Error> {
        let scale = self.scale.map_or((self.shape.dimension as f64).powf(-0.5), f64::from);
        match (scale * std::f64::consts::LOG2_E) as f32 {
            binary if binary.is_normal() && binary > 0.0 => Ok(binary),
            _ => Err(Error::Launch(format!(
                "the scale must be positive and finite, and is {scale}: for a negative one, negate Q"
            ))),
        }
    }

    /// The log-sum-exp's buffer, which is empty if nobody wants it.
    pub(super) fn take_log_sum_exp(&mut self) -> ViewMut<'a, f32> {
        // SAFETY: it has no items.
        self.log_sum_exp
            .take()
            .unwrap_or(unsafe { ViewMut::from_raw(self.attention.stream.device(), 0, 0) })
    }
}
