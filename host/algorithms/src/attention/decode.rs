//! Attention of a few queries against a paged cache.

use ptxkit::math::Divisor;
use ptxkit::matrix::Half;
use ptxkit::mem::Global;
use ptxkit_attention_device::decode::{Decoding, SHORTEST_PART, TILE, merging_block};
use ptxkit_attention_device::{Role, Status};
use ptxkit_host::{Error, Launch, View, ViewMut};

use super::shape::MAX_EXTENT;
use super::{Attention, Call, Shape};
use crate::algorithms::grid;
use crate::carver::{bytes_for, carve, cast};

/// The kernel counts a cache's items in chunks of 16 bytes, in a `u32`.
const CACHE_LIMIT: usize = 8 * u32::MAX as usize;
/// The warps on a multiprocessor that keep its share of the memory busy.
const WARPS: usize = 4;
/// A batch with one long sequence among short ones should not wait for a few warps. So parts are no longer than this, unless
/// that would make more than `MOST_ROUNDS` rounds of warps.
const LONG_PART: usize = 2048;
const MOST_ROUNDS: usize = 8;

/// Where the keys of [`Attention::decode`] are.
///
/// A length above `shape.keys`, or a page number that is not below `count`, is never followed. The next wait then gives
/// [`Error::BadData`], and only that sequence's output is wrong. Entries of the table past a sequence's length are not read, and
/// neither is the rest of its last page.
///
/// ```no_run
/// # #[cfg(all(feature = "embed", feature = "attention"))] {
/// # let device = ptxkit_host::Device::new()?;
/// use ptxkit::math::Bf16;
/// use ptxkit_algorithms::attention::{Attention, Pages, Shape};
///
/// // Two sequences of up to three pages each, in a cache of five pages of 16 tokens.
/// let shape = Shape { batch: 2, heads: 4, key_heads: 1, queries: 1, keys: 3 * 16, dimension: 64 };
/// let (table, lengths) = (device.upload(&[4, 0, 2, 1, 0, 0])?, device.upload(&[40, 7])?);
/// let pages = Pages { table: table.as_view(), lengths: lengths.as_view(), size: 16, count: 5 };
/// let (k, v) = (device.zeroed::<Bf16>(5 * 16 * 64)?, device.zeroed::<Bf16>(5 * 16 * 64)?);
/// let (q, mut output) = (device.zeroed::<Bf16>(2 * 4 * 64)?, device.alloc::<Bf16>(2 * 4 * 64)?);
/// Attention::new(&device)?.decode([&q, &k, &v], &mut output, shape, pages).run()?;
/// # }
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Pages<'a> {
    /// The numbers of each sequence's pages, in order: `shape.keys / size` for each, rounded up.
    pub table: View<'a, u32>,
    /// The keys of each sequence.
    pub lengths: View<'a, u32>,
    /// The tokens in a page, which may be any positive number.
    pub size: usize,
    /// The pages in each cache. Both caches have the same strides, and are below 64 GiB.
    pub count: usize,
}

impl<'a, T: Half> Call<'a, T, Pages<'a>> {
    /// Takes its scratch memory from here, and so allocates nothing. The memory may hold anything, and have any alignment. It
    /// needs [`scratch_bytes`](Self::scratch_bytes).
    pub fn scratch(mut self, memory: impl Into<ViewMut<'a, u8>>) -> Self {
        self.scratch = Some(memory.into());
        self
    }

    /// The scratch memory that [`run`](Self::run) needs. It depends only on the shape and the card.
    pub fn scratch_bytes(&self) -> Result<usize, Error> {
        self.shape.check().map_err(Error::Launch)?;
        Ok(bytes_for(&self.scratch_parts()))
    }

    fn rows(&self) -> usize {
        self.shape.batch.saturating_mul(self.shape.heads).saturating_mul(self.shape.queries)
    }

    fn tiles(&self) -> usize {
        (self.shape.heads / self.shape.key_heads * self.shape.queries).div_ceil(TILE as usize)
    }

    /// The warps that each part takes.
    fn warps(&self) -> usize {
        self.shape.batch.saturating_mul(self.shape.key_heads).saturating_mul(self.tiles())
    }

    fn parts(&self) -> usize {
        let filling = WARPS * self.attention.multiprocessors as usize;
        let [one_round, all_rounds] =
            [1, MOST_ROUNDS].map(|rounds| rounds * filling / self.warps().max(1));
        let parts = self.shape.keys.div_ceil(LONG_PART).clamp(one_round, all_rounds);
        parts.min(self.shape.keys.div_ceil(SHORTEST_PART as usize)).max(1)
    }

    fn scratch_parts(&self) -> [usize; 2] {
        let floats = self.rows().saturating_mul(self.parts() * size_of::<f32>());
        [floats.saturating_mul(self.shape.dimension), floats]
    }

    fn check_pages(&self) -> Result<usize, String> {
        let Pages { table, lengths, size, count } = self.keys;
        let Shape { batch, keys, .. } = self.shape;
        if size == 0
            || size > MAX_EXTENT
            || count > MAX_EXTENT
            || keys.next_multiple_of(size) > MAX_EXTENT
        {
            return Err(format!(
                "a page must have a token, and the pages, their size and the keys must each be at most {MAX_EXTENT}: there are {count} of {size}"
            ));
        }
        let width = keys.div_ceil(size);
        if table.len() != batch * width {
            Err(format!(
                "the page table has {} entries: give {width} for each of the {batch} sequences",
                table.len()
            ))
        } else if lengths.len() != batch {
            Err(format!(
                "there are {} lengths: give one for each of the {batch} sequences",
                lengths.len()
            ))
        } else if self.inputs[1..].iter().any(|cache| cache.len() >= CACHE_LIMIT) {
            Err("a cache must be below 64 GiB: pass the slice of one layer".to_owned())
        } else {
            Ok(width)
        }
    }

    /// Queues the attention.
    ///
    /// # Errors
    /// [`Error::Launch`], naming the tensor and the rule that it breaks. Nothing has then been written.
    pub fn run(mut self) -> Result<(), Error> {
        let Self { attention, shape, inputs: [q, k, v], keys: pages, .. } = self;
        shape.check().map_err(Error::Launch)?;
        let table_width = self.check_pages().map_err(Error::Launch)?;
        let ([queries, ..], cache) =
            (shape.extents(shape.batch), [pages.count, pages.size, shape.key_heads]);
        let [q_strides, k_strides, v_strides, output_strides] =
            self.check([queries, cache, cache, queries])?;
        if k_strides != v_strides {
            return Err(Error::Launch(format!(
                "K and V must have the same strides, and have {k_strides:?} and {v_strides:?}"
            )));
        }
        let scale = self.binary_scale()?;
        let [part, merge] =
            [Role::Part, Role::Merge].map(|role| attention.kernel::<T>(shape.dimension, role));
        let (part, merge) = (part?, merge?);
        let rows = grid(self.rows(), "queries")?;
        let warps = grid(self.warps() * self.parts(), "parts of sequences")?;
        if rows == 0 {
            return Ok(());
        }
        let divisor =
            |value: usize| Divisor::new(value as u32).expect("it is positive, and was checked");
        let decoding = Decoding {
            queries: divisor(shape.queries),
            key_heads: divisor(shape.key_heads),
            group: divisor(shape.heads / shape.key_heads),
            tiles: divisor(self.tiles()),
            parts: divisor(self.parts()),
            page_size: divisor(pages.size),
            pages: pages.count as u32,
            table_width: table_width as u32,
            keys: shape.keys as u32,
            is_causal: self.is_causal.into(),
            scale,
            strides: [q_strides, k_strides, output_strides],
        };

        let Attention { stream, module, bad_pages, .. } = attention;
        let (sizes, log_sum_exp) = (self.scratch_parts(), self.take_log_sum_exp());
        attention.scratch.lend_unless_given(stream, self.scratch, bytes_for(&sizes), |scratch| {
            type Floats = Global<[f32]>;
            let [mut means, mut logarithms] = carve(stream.device(), scratch, sizes, "`Call::scratch_bytes`")?;
            let handle = || ptxkit::__private::handle::<(&[T], &[T], &[T], &[u32], &[u32], Floats, Floats, Decoding, Status)>(part.name, None);
            let launch = Launch::blocks(warps).dynamic_shared(part.shared_bytes);
            let arguments = (q, k, v, pages.table, pages.lengths, cast::<_, f32>(&mut means), cast::<_, f32>(&mut logarithms), decoding, bad_pages);
            // SAFETY: the tensors were checked, and the scratch memory is borrowed alone.
            unsafe { stream.launch(module, handle, launch, arguments) }?;

            let handle = || ptxkit::__private::handle::<(&[u32], Floats, Floats, Global<[T]>, Floats, Decoding)>(merge.name, None);
            let arguments = (pages.lengths, cast::<_, f32>(&mut means), cast::<_, f32>(&mut logarithms), self.output, log_sum_exp, decoding);
            let (threads, bytes) = merging_block(shape.dimension as u32, decoding.parts.get());
            // SAFETY: it follows the first kernel, and waits for that. The outputs are borrowed alone.
            unsafe { stream.launch(module, handle, Launch::blocks(rows).block(threads).dynamic_shared(bytes).dependent(), arguments) }
        })
    }
}
