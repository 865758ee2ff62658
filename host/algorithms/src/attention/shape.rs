//! The sizes and strides of attention's tensors, and the rules for them.

use ptxkit::mem::Plain;
use ptxkit_attention_device::Strides;
use ptxkit_host::View;

/// A position plus a tile, and a difference of positions, fit an `i32`.
pub(super) const MAX_EXTENT: usize = (1 << 30) - 512;
/// A tensor map's strides are below 2⁴⁰ bytes.
const STRIDE_LIMIT: usize = 1 << 39;

/// The sizes of an attention. Each is at most 2³⁰ − 512, and all but the heads may be 0.
///
/// ```
/// use ptxkit_algorithms::attention::{Shape, Strides};
///
/// let shape = Shape { batch: 2, heads: 8, key_heads: 2, queries: 10, keys: 30, dimension: 64 };
/// assert_eq!(shape.heads_first()[1], Strides { batch: 2 * 30 * 64, head: 30 * 64, token: 64 });
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The sequences.
    pub batch: usize,
    /// The heads of Q and of the output.
    pub heads: usize,
    /// The heads of K and V. It divides `heads`, and neighbouring query heads share one.
    pub key_heads: usize,
    /// The queries of each sequence.
    pub queries: usize,
    /// The keys of each sequence.
    pub keys: usize,
    /// The items in a head: 64 or 128.
    pub dimension: usize,
}

/// A tensor's sequences (or pages), tokens and heads.
pub(super) type Extents = [usize; 3];

impl Shape {
    /// The strides of a dense Q, K, V and output of `[batch, head, token, dimension]`, which is PyTorch's order.
    pub fn heads_first(self) -> [Strides; 4] {
        self.extents(self.batch).map(|[_, tokens, heads]| {
            let head = tokens.saturating_mul(self.dimension);
            Strides { batch: head.saturating_mul(heads), head, token: self.dimension }
        })
    }

    /// Those of Q, K, V and the output.
    pub(super) fn extents(self, batch: usize) -> [Extents; 4] {
        let (queries, keys) =
            ([batch, self.queries, self.heads], [batch, self.keys, self.key_heads]);
        [queries, keys, keys, queries]
    }

    pub(super) fn tokens_first(self, [_, tokens, heads]: Extents) -> Strides {
        let token = heads.saturating_mul(self.dimension);
        Strides { batch: token.saturating_mul(tokens), token, head: self.dimension }
    }

    pub(super) fn check(self) -> Result<(), String> {
        let Self { batch, heads, key_heads, queries, keys, dimension } = self;
        if !matches!(dimension, 64 | 128) {
            Err(format!("a head must have 64 or 128 items, and has {dimension}: pad it with zeros"))
        } else if heads == 0 || key_heads == 0 || heads % key_heads != 0 {
            Err(format!(
                "the {heads} query heads must be a positive multiple of the {key_heads} heads of keys"
            ))
        } else if [batch, heads, queries, keys].iter().any(|&extent| extent > MAX_EXTENT) {
            Err(format!("each size must be at most {MAX_EXTENT}, and they are {self:?}"))
        } else {
            Ok(())
        }
    }

    /// Gives the strides to use, which are 0 where no step is ever taken, or the rule that the tensor breaks.
    pub(super) fn check_tensor<T: Plain>(
        self,
        items: View<'_, T>,
        extents: Extents,
        strides: Strides,
        is_written: bool,
    ) -> Result<Strides, String> {
        if extents.contains(&0) {
            return Ok(Strides { batch: 0, token: 0, head: 0 });
        }
        let given = [strides.batch, strides.token, strides.head];
        let used @ [batch, token, head] =
            std::array::from_fn(|axis| if extents[axis] == 1 { 0 } else { given[axis] });
        let mut axes =
            Vec::from_iter(used.into_iter().zip(extents).filter(|&(_, extent)| extent > 1));
        axes.sort_unstable();
        let mut needed = self.dimension as u128;
        for (stride, extent) in axes {
            if stride >= STRIDE_LIMIT {
                return Err(format!("has a stride of {stride} items, and the limit is 2^39"));
            } else if is_written && (stride as u128) < needed {
                return Err(format!(
                    "has the strides {strides:?}, with which its heads overlap or interlock"
                ));
            } else if stride % 8 != 0 {
                return Err(format!(
                    "has a stride of {stride} items, but each head must start at a multiple of 16 bytes: pad it to {}",
                    stride.next_multiple_of(8)
                ));
            }
            needed += (extent as u128 - 1) * stride as u128;
        }
        match items.address() % 16 {
            0 if needed <= items.len() as u128 => Ok(Strides { batch, token, head }),
            0 => Err(format!("takes {needed} items, and its buffer has {}", items.len())),
            past => Err(format!(
                "starts {past} bytes past a multiple of 16: slice its buffer elsewhere"
            )),
        }
    }
}
