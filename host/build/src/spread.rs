//! Which bits of a value can differ between the lanes of a warp.

/// What is known of a value across a warp. So `tid.x / 32` is seen to be the same in all lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Spread {
    /// How many of its low bits can differ between lanes.
    pub uneven: u32,
    /// How many are 0.
    pub zeros: u32,
}

impl Spread {
    pub const SAME: Self = Self { uneven: 0, zeros: 0 };
    pub const ANY: Self = Self { uneven: 64, zeros: 0 };
    /// Of a value before any definition of it has been seen.
    pub const UNSET: Self = Self { uneven: 0, zeros: 64 };

    pub fn low(uneven: u32) -> Self {
        Self { uneven, zeros: 0 }
    }

    pub fn or(self, other: Self) -> Self {
        Self { uneven: self.uneven.max(other.uneven), zeros: self.zeros.min(other.zeros) }
    }

    /// Whether it is the same in all lanes, and has no bit where the other's differ.
    pub fn is_above(self, other: Self) -> bool {
        self.uneven == 0 && self.zeros >= other.uneven && other.uneven < 64
    }

    pub fn plus(self, other: Self) -> Self {
        let has_no_carry = self.is_above(other) || other.is_above(self);
        if has_no_carry { self.or(other) } else { Self::ANY }
    }

    pub fn shifted_left(self, bits: u32) -> Self {
        let uneven = if self.uneven == 0 { 0 } else { self.uneven.saturating_add(bits).min(64) };
        Self { uneven, zeros: self.zeros.saturating_add(bits).min(64) }
    }

    pub fn times(self, other: Self, constant: Option<u64>) -> Self {
        match constant {
            Some(factor) if factor.is_power_of_two() => self.shifted_left(factor.ilog2()),
            _ if self.or(other).uneven == 0 => self.shifted_left(other.zeros),
            _ => Self::ANY,
        }
    }
}

/// Those of `tid.x`, `tid.y` and `tid.z`. A warp is 32 threads in a row. A block of unknown shape is taken
/// to have rows of whole warps.
pub fn of_thread_index(shape: &[u32]) -> [Spread; 3] {
    let mut lanes_left = Some(32_u32);
    [0, 1, 2].map(|axis| {
        let is_last = shape.iter().skip(axis + 1).all(|&size| size == 1);
        let size = shape.get(axis).copied().filter(|_| !is_last).unwrap_or(32);
        lanes_left = lanes_left.filter(|&lanes| size % lanes == 0 || size.is_power_of_two());
        let Some(lanes) = &mut lanes_left else { return Spread::ANY };
        let along = size.min(*lanes);
        *lanes /= along;
        Spread::low(along.ilog2())
    })
}
