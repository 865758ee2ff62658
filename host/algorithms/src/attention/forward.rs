//! Attention of whole sequences.

use ptxkit::math::Divisor;
use ptxkit::matrix::Half;
use ptxkit::mem::Global;
use ptxkit::tensor::TensorMap;
use ptxkit_attention_device::{Instance, Order, Problem, Role, Status};
use ptxkit_host::{Argument, Error, L2Promotion, Launch, Tensor, TensorLayout, View};

use super::{Attention, Call, missing};

/// How much faster a query is in a block of three warpgroups than in one of two, which has less to do during a softmax.
const THREE_GROUPS_GAIN: f64 = 1.15;

/// The parameters of a kernel that takes its inputs as `X`.
type Parameters<X, T> =
    (X, X, X, &'static [u32], &'static [u32], Global<[T]>, Global<[f32]>, Problem, Status);

/// The keys of [`Attention::forward`](super::Attention::forward): a dense batch, unless it is [packed](Call::packed).
#[derive(Clone, Copy, Debug, Default)]
pub struct Sequences<'a> {
    /// The offsets of the queries and the keys, and the most queries of one sequence.
    packing: Option<([View<'a, u32>; 2], usize)>,
}

impl<'a, T: Half> Call<'a, T, Sequences<'a>> {
    /// Makes the sequences follow each other in tensors of `[token, head, dimension]`, each with its own length. The shape's
    /// `queries` and `keys` then count the tokens of all sequences together.
    ///
    /// Sequence `i` has the queries from `query_offsets[i]` up to `query_offsets[i + 1]`, and its keys likewise. So each has one more
    /// item than the batch. `most_queries` is at least the queries of any sequence; the closer, the faster. Offsets that fall, pass
    /// the tokens or exceed that are never followed: nothing is written, and the next wait gives [`Error::BadData`].
    #[doc(alias("varlen", "cu_seqlens"))]
    pub fn packed(
        mut self,
        query_offsets: impl Into<View<'a, u32>>,
        key_offsets: impl Into<View<'a, u32>>,
        most_queries: usize,
    ) -> Self {
        self.keys.packing = Some(([query_offsets.into(), key_offsets.into()], most_queries));
        self
    }

    /// The kernel whose tiles waste least, and its queries and keys.
    fn choose(&self, queries: usize) -> Result<(Instance, [u32; 2]), Error> {
        let keys = self.shape.keys;
        // A tensor map cannot be empty.
        let uses_wgmma = self.attention.uses_wgmma && keys > 0;
        let tiles = self.attention.kernels::<T>(self.shape.dimension).filter_map(|kernel| {
            match kernel.role {
                Role::Hopper(tile) if uses_wgmma => Some((kernel, tile)),
                Role::Ampere(tile) => Some((kernel, tile)),
                _ => None,
            }
        });
        let cost = |[m, n]: [u32; 2]| {
            // Packed sequences are taken to have as many keys as the longest has queries.
            let keys = if self.keys.packing.is_some() { queries } else { keys } as f64;
            let [m, n] = [m, n].map(f64::from);
            let tiles = (queries as f64 / m).ceil();
            // On average a causal tile sees the keys up to half a tile past the middle query.
            let seen = if self.is_causal {
                (keys - queries as f64 / 2.0).max(0.0) + m / 2.0
            } else {
                keys
            };
            let rounds = (tiles * (self.shape.batch * self.shape.heads) as f64
                / f64::from(self.attention.multiprocessors))
            .ceil();
            rounds * m * (seen + n) / if m > 128.0 { THREE_GROUPS_GAIN } else { 1.0 }
        };
        let rank = |(kernel, tile): &(Instance, [u32; 2])| {
            (matches!(kernel.role, Role::Ampere(_)), cost(*tile) as u64)
        };
        tiles.min_by_key(rank).ok_or_else(missing::<T>)
    }

    /// The order of the work, where each sequence has so many tiles of queries, and the number of blocks.
    fn share_out(&self, kernel: Instance, tiles: u32) -> Result<(Order, u32), Error> {
        let shape = self.shape;
        let is_hopper = matches!(kernel.role, Role::Hopper(_));
        let resident = self.attention.multiprocessors * if is_hopper { 1 } else { 2 };
        let order = |is_paired| {
            Order::new(shape.batch as u32, shape.heads as u32, tiles, is_paired).ok_or_else(|| {
                Error::Launch(format!("{shape:?} has too many tiles of queries: split the batch"))
            })
        };
        // Pairs even out the blocks' work, but with few tiles they would leave multiprocessors idle.
        let order = order(self.is_causal && order(false)?.items() > resident)?;
        // The kernel for sm_80 starts quickly, so the card shares out its tiles. But each block checks all offsets.
        let blocks = match (is_hopper, self.keys.packing) {
            (true, _) => resident,
            (false, Some(_)) => 16 * resident,
            (false, None) => u32::MAX,
        };
        Ok((order, order.items().min(blocks)))
    }

    /// Queues the attention.
    ///
    /// # Errors
    /// [`Error::Launch`], naming the tensor and the rule that it breaks. Nothing has then been written.
    pub fn run(self) -> Result<(), Error> {
        let Self { attention, shape, inputs, .. } = self;
        let device = attention.stream.device();
        shape.check().map_err(Error::Launch)?;
        let extents = shape.extents(if self.keys.packing.is_some() { 1 } else { shape.batch });
        let (strides, scale) = (self.check(extents)?, self.binary_scale()?);
        // SAFETY: it has no items.
        let dense = ([unsafe { View::from_raw(device, 0, 0) }; 2], shape.queries);
        let ([query_offsets, key_offsets], most_queries) = self.keys.packing.unwrap_or(dense);
        if self.keys.packing.is_some()
            && [query_offsets.len(), key_offsets.len()] != [shape.batch + 1; 2]
        {
            let lens = [query_offsets.len(), key_offsets.len()];
            return Err(Error::Launch(format!(
                "a batch of {} needs one more offset of each kind than that, and has {lens:?}",
                shape.batch
            )));
        }
        if shape.batch == 0 || shape.queries == 0 {
            return Ok(());
        }

        let most_queries = most_queries.min(shape.queries);
        let (kernel, [m, n]) = self.choose(most_queries)?;
        let (order, blocks) = self.share_out(kernel, (most_queries as u32).div_ceil(m).max(1))?;
        let launch = Launch::blocks(blocks).dynamic_shared(kernel.shared_bytes);
        let problem = Problem {
            order,
            group: Divisor::new((shape.heads / shape.key_heads) as u32)
                .expect("the shape was checked"),
            tokens: [shape.queries as u32, shape.keys as u32],
            most_queries: most_queries as u32,
            is_causal: self.is_causal.into(),
            scale,
            strides,
        };
        let offsets = [query_offsets, key_offsets];
        if let Role::Ampere(_) = kernel.role {
            // SAFETY: the tensors were checked, and the order is for this kernel.
            return unsafe { self.launch::<&[T]>(kernel, launch, inputs, offsets, problem) };
        }
        let tensor = |index: usize, tokens: u32| {
            let ([batch, all, heads], strides) = (extents[index], strides[index]);
            let layout = TensorLayout::new([batch, heads, all, shape.dimension])
                .strides([strides.batch, strides.head, strides.token, 1])
                .l2_promotion(L2Promotion::Bytes128);
            Tensor::untyped(inputs[index], layout, [1, 1, tokens as usize, 64], 128)
        };
        let tensors = [tensor(0, 64)?, tensor(1, n)?, tensor(2, n)?];
        // SAFETY: as above, and the boxes are the kernel's.
        unsafe {
            self.launch::<TensorMap<()>>(kernel, launch, tensors.each_ref(), offsets, problem)
        }
    }

    /// # Safety
    /// The kernel takes Q, K and V as `X`. The launch and the problem are for it, and for these tensors.
    unsafe fn launch<X: 'static>(
        mut self,
        kernel: Instance,
        launch: Launch,
        [q, k, v]: [impl Argument<X>; 3],
        [query_offsets, key_offsets]: [View<'a, u32>; 2],
        problem: Problem,
    ) -> Result<(), Error> {
        let Attention { stream, module, bad_offsets, .. } = self.attention;
        let handle = || ptxkit::__private::handle::<Parameters<X, T>>(kernel.name, None);
        let log_sum_exp = self.take_log_sum_exp();
        let arguments =
            (q, k, v, query_offsets, key_offsets, self.output, log_sum_exp, problem, bad_offsets);
        // SAFETY: the caller's promise, and the outputs are borrowed alone.
        unsafe { stream.launch(module, handle, launch, arguments) }
    }
}
