//! The hardware's rules for a tensor map. The driver would only say "invalid value".

use ptxkit::tensor::{ElementType, TensorElement};
use ptxkit_ptx::{TensorMapFields, TensorType, limits};

use super::{L2Promotion, TensorLayout};
use crate::View;

const SHARED_BYTES: usize = limits::SHARED_BYTES as usize;

/// A tensor map that keeps the rules, for a back end to encode.
pub struct Fields {
    pub map: TensorMapFields,
    pub promotion: L2Promotion,
}

macro_rules! require {
    ($rule:expr, $($message:tt)*) => {
        if !$rule {
            return Err(format!($($message)*));
        }
    };
}

fn tensor_type(element: ElementType) -> Option<TensorType> {
    Some(match element {
        ElementType::U8 => TensorType::U8,
        ElementType::U16 => TensorType::U16,
        ElementType::U32 => TensorType::U32,
        ElementType::I32 => TensorType::S32,
        ElementType::U64 => TensorType::U64,
        ElementType::I64 => TensorType::S64,
        ElementType::F16 => TensorType::F16,
        ElementType::Bf16 => TensorType::Bf16,
        ElementType::F32 => TensorType::F32,
        ElementType::F64 => TensorType::F64,
        _ => return None,
    })
}

impl<const R: usize> TensorLayout<R> {
    pub(super) fn fields<T: TensorElement>(
        &self,
        items: View<'_, T>,
        tile: [usize; R],
        swizzle: u32,
    ) -> Result<Fields, String> {
        let device = items.device();
        let address = items.address();
        require!(device.sm() >= 90, "it needs sm_90, and {} is sm_{}", device.name(), device.sm());
        self.check_tensor(size_of::<T>(), items.len())?;
        require!(
            address.is_multiple_of(16),
            "the tensor must start at a multiple of 16 bytes, and starts {} past one: slice its \
             buffer elsewhere",
            address % 16
        );
        self.check_tile(size_of::<T>(), tile, swizzle)?;
        let element = tensor_type(T::TYPE).ok_or("this host does not know the elements' type")?;
        require!(
            element.is_float() || !self.fills_with_nan,
            "only a tensor of floats can be filled with NaN, and this holds {:?}",
            T::TYPE
        );

        let mut map = TensorMapFields::new(element, address);
        map.rank = R as u32;
        map.swizzle = swizzle;
        map.fills_with_nan = self.fills_with_nan;
        for (inner, outer) in (0..R).rev().enumerate() {
            map.extents[inner] = self.shape[outer] as u64;
            map.box_extents[inner] = (tile[outer] * self.steps[outer]) as u32;
            map.steps[inner] = self.steps[outer] as u32;
            if inner > 0 {
                map.strides[inner - 1] = self.stride_in_bytes(outer, size_of::<T>()) as u64;
            }
        }
        Ok(Fields { map, promotion: self.promotion })
    }

    /// A store clips a row only at a multiple of 16 bytes.
    pub(super) fn check_writable(&self, size: usize) -> Result<(), String> {
        let columns = self.shape[R - 1];
        require!(
            (columns * size).is_multiple_of(16),
            "a tensor that is stored to must have rows of a multiple of 16 bytes, or stores pass \
             their ends, and these have {} ({columns} elements): pad them to {} elements",
            columns * size,
            columns.next_multiple_of(16 / size)
        );
        Ok(())
    }

    /// A dimension of one element has no neighbours, so any stride serves.
    fn stride_in_bytes(&self, dimension: usize, size: usize) -> usize {
        if self.shape[dimension] == 1 { 16 } else { self.strides[dimension].saturating_mul(size) }
    }

    fn check_tensor(&self, size: usize, len: usize) -> Result<(), String> {
        let Self { shape, strides, .. } = self;
        require!(
            shape.iter().all(|extent| (1..=1 << 32).contains(extent)),
            "each extent must be between 1 and 2^32, and the shape is {shape:?}"
        );
        require!(
            strides[R - 1] == 1,
            "the last stride must be 1, and the strides are {strides:?}: put the contiguous \
             dimension last"
        );
        for (dimension, stride) in strides[..R - 1].iter().enumerate() {
            let bytes = self.stride_in_bytes(dimension, size);
            require!(
                bytes < 1 << 40,
                "a stride must be below 2^40 bytes, and that of dimension {dimension} is {stride} \
                 elements of {size}"
            );
            require!(
                bytes.is_multiple_of(16),
                "a stride must be a multiple of 16 bytes, and that of dimension {dimension} is \
                 {bytes} ({stride} elements): pad it to {} elements",
                stride.next_multiple_of(16 / size)
            );
        }
        let reach = |(&extent, &stride): (&usize, &usize)| (extent as u128 - 1) * stride as u128;
        let needed = shape.iter().zip(strides).map(reach).sum::<u128>() + 1;
        require!(
            needed <= len as u128,
            "the tensor must lie inside its buffer, but the shape {shape:?} with strides {strides:?} \
             takes {needed} elements, and the buffer has {len}"
        );
        Ok(())
    }

    fn check_tile(&self, size: usize, tile: [usize; R], swizzle: u32) -> Result<(), String> {
        let steps = self.steps;
        require!(
            steps.iter().all(|step| (1..=8).contains(step)) && steps[R - 1] == 1,
            "each step must be between 1 and 8, and the last 1, but they are {steps:?}"
        );
        for (dimension, (extent, step)) in tile.into_iter().zip(steps).enumerate() {
            let span = extent.saturating_mul(step);
            require!(
                (1..=256).contains(&span),
                "a box must span 1 to 256 elements along each dimension, and the tile {tile:?} spans \
                 {span} along dimension {dimension}: copy it in parts"
            );
        }
        let row = tile[R - 1] * size;
        let bytes = tile.iter().product::<usize>() * size;
        require!(
            row.is_multiple_of(16),
            "a box's rows must be a multiple of 16 bytes, and those of the tile {tile:?} have {row}"
        );
        require!(
            matches!(swizzle, 0 | 32 | 64 | 128),
            "the swizzle must be 0, 32, 64 or 128 bytes, not {swizzle}"
        );
        require!(
            swizzle == 0 || row == swizzle as usize,
            "a swizzled box's rows must be as long as its swizzle, {swizzle} bytes, and those of the \
             tile {tile:?} have {row}"
        );
        require!(
            bytes <= SHARED_BYTES,
            "a box must fit in shared memory, {SHARED_BYTES} bytes, and the tile {tile:?} has {bytes}"
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Device;

    #[test]
    fn each_broken_rule_is_named() {
        let device = Device::simulator(Default::default());
        let buffer = device.alloc::<u16>(64 * 64).unwrap();
        let all = buffer.as_view();
        let square = TensorLayout::new([64, 64]);
        let rows = |columns| TensorLayout::new([8, columns]);
        for (items, layout, tile, swizzle, words) in [
            (buffer.slice(1..), rows(8), [8, 8], 0, "starts 2 past"),
            (all, rows(0), [8, 8], 0, "between 1 and 2^32"),
            (all, rows((1 << 32) + 8), [8, 8], 0, "between 1 and 2^32"),
            (all, square.strides([1, 64]), [8, 8], 0, "last stride must be 1"),
            (all, rows(12), [8, 8], 0, "is 24 (12 elements): pad it to 16"),
            (all, square.strides([1 << 39, 1]), [8, 8], 0, "below 2^40"),
            (all, square.strides([usize::MAX, 1]), [8, 8], 0, "below 2^40"),
            (buffer.slice(8..), square, [8, 8], 0, "takes 4096 elements, and the buffer has 4088"),
            (all, square, [257, 8], 0, "spans 257 along dimension 0"),
            (all, square, [8, 0], 0, "spans 0 along dimension 1"),
            (all, square.steps([2, 1]), [129, 8], 0, "spans 258"),
            (all, square.steps([9, 1]), [8, 8], 0, "between 1 and 8"),
            (all, square.steps([1, 2]), [8, 8], 0, "and the last 1"),
            (all, square, [8, 12], 0, "rows must be a multiple of 16 bytes"),
            (all, square, [8, 8], 16, "0, 32, 64 or 128"),
            (all, square, [8, 64], 64, "as long as its swizzle"),
            (all, square.fill_with_nan(), [8, 8], 0, "only a tensor of floats"),
        ] {
            let message = layout.encode(items, tile, swizzle).unwrap_err().to_string();
            assert!(message.contains(words), "no {words:?} in: {message}");
        }
        let huge = TensorLayout::new([16; 3]).encode(all, [256; 3], 0).unwrap_err();
        assert!(huge.to_string().contains("fit in shared memory"), "{huge}");
    }

    #[test]
    fn a_ragged_row_can_be_loaded_but_not_stored() {
        type Row = ptxkit::tensor::Tile<[u16; 64]>;
        let mut buffer = Device::simulator(Default::default()).alloc::<u16>(64).unwrap();
        crate::Tensor::<Row>::new(buffer.as_view(), [63]).unwrap();
        let error = crate::TensorMut::<Row>::new(buffer.as_view_mut(), [63]).unwrap_err();
        assert!(error.to_string().contains("pad them to 64 elements"), "{error}");
    }

    #[test]
    fn the_limits_themselves_pass() {
        let device = Device::simulator(Default::default());
        let buffer = device.alloc::<f32>(63).unwrap();
        let last_row_is_short = TensorLayout::new([8, 7]).strides([8, 1]);
        last_row_is_short.steps([8, 1]).encode(buffer.as_view(), [32, 256], 0).unwrap();
        TensorLayout::new([1, 63]).fill_with_nan().encode(buffer.as_view(), [1, 32], 128).unwrap();
    }
}
