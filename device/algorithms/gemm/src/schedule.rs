use ptxkit::math::Divisor;
use ptxkit::prelude::*;

/// The rows of C in a band of tiles. About as many columns are then in work at once.
const BAND_ROWS: u32 = 2048;

/// A product as numbered units of work.
///
/// The first units are whole tiles. The remaining tiles would leave most of the card idle, so each is cut along
/// K into slices, and each slice is a unit. Slices leave their sums in scratch memory, where
/// [`merge`](crate::merge) adds them in a fixed order. No block ever waits for another.
///
/// The tiles go down a band of a few rows of them, then across, and along the next band backwards. So those that
/// are in work together form a square, whose rows of A and B L2 can hold.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Schedule {
    /// The tiles of one C, and of a band.
    per_batch: Divisor,
    per_band: Divisor,
    /// The height in tiles of a whole band, and of a last one that is lower.
    heights: [Divisor; 2],
    whole_bands: u32,
    across: u32,
    /// `sliced`, or 1.
    per_slice: Divisor,
    pub(crate) tile: [u32; 2],
    whole: u32,
    pub(crate) sliced: u32,
    pub(crate) slices: u32,
    steps: u32,
    /// The steps of a short slice, and how many slices have one more.
    share: [u32; 2],
}

#[derive(Clone, Copy)]
pub struct Unit {
    /// The product in the batch, and the tile's first row and column.
    pub corner: [u32; 3],
    pub number: u32,
    pub first_step: u32,
    pub steps: u32,
    /// For a slice, where in the scratch memory its sums go.
    pub slot: u32,
}

/// The slot of a whole tile.
const NO_SLOT: u32 = u32::MAX;

impl Unit {
    #[inline(always)]
    pub fn is_slice(self) -> bool {
        self.slot != NO_SLOT
    }

    /// The corner of what lies at `[row, column]` in the tile.
    #[inline(always)]
    pub fn corner_of(self, [row, column]: [u32; 2]) -> [u32; 3] {
        let [batch, top, left] = self.corner;
        [batch, top + row, left + column]
    }
}

impl Schedule {
    /// The schedule for `batches` matrices C of `shape`, in tiles of `tile` that take `steps` along K. The last
    /// `sliced` tiles are each cut into `slices`.
    ///
    /// There is none for no tiles, for 2³¹ units or more, or for slices of no step.
    pub fn new(
        batches: u32,
        shape: [u32; 2],
        tile: [u32; 2],
        steps: u32,
        [sliced, slices]: [u32; 2],
    ) -> Option<Self> {
        let [down, across] = [shape[0].div_ceil(tile[0]), shape[1].div_ceil(tile[1])];
        let per_batch = Divisor::new(down.checked_mul(across)?)?;
        let whole = per_batch.get().checked_mul(batches)?.checked_sub(sliced)?;
        let units = sliced.checked_mul(slices)?.checked_add(whole)?;
        // Where C is narrow, neighbours should rather share the larger factor.
        let is_narrow = shape[1] < shape[0].min(BAND_ROWS);
        let height = if is_narrow { 1 } else { (BAND_ROWS / tile[0]).clamp(1, down) };
        let schedule = Self {
            per_batch,
            per_band: Divisor::new(height * across)?,
            heights: [Divisor::new(height)?, Divisor::new((down % height).max(1))?],
            whole_bands: down / height,
            across,
            per_slice: Divisor::new(sliced.max(1))?,
            tile,
            whole,
            sliced,
            slices,
            steps,
            share: [steps.checked_div(slices)?, steps % slices],
        };
        (matches!(units, 1..0x8000_0000) && (sliced == 0 || slices <= steps)).then_some(schedule)
    }

    /// The number of units.
    #[inline(always)]
    pub fn units(self) -> u32 {
        self.whole + self.sliced * self.slices
    }

    /// The sums that the slices leave in scratch memory.
    pub fn partial_sums(self) -> usize {
        (self.sliced * self.slices) as usize * (self.tile[0] * self.tile[1]) as usize
    }

    /// The corner of one of the sliced tiles.
    #[inline(always)]
    pub(crate) fn sliced_corner(self, number: u32) -> [u32; 3] {
        self.corner(self.whole + number)
    }

    #[inline(always)]
    fn corner(self, tile: u32) -> [u32; 3] {
        let (batch, tile) = self.per_batch.div_rem(tile);
        let (band, within) = self.per_band.div_rem(tile);
        let (forwards, down) =
            if band < self.whole_bands { self.heights[0] } else { self.heights[1] }.div_rem(within);
        let column = if band % 2 == 0 { forwards } else { self.across - 1 - forwards };
        [batch, (band * self.heights[0].get() + down) * self.tile[0], column * self.tile[1]]
    }

    #[inline(always)]
    pub(crate) fn unit(self, number: u32) -> Unit {
        let slot = number.checked_sub(self.whole);
        let (tile, first_step, steps) = match slot {
            None => (number, 0, self.steps),
            // Neighbours take the same columns of different tiles, and so share them in L2.
            Some(slot) => {
                let slice = self.per_slice.div_rem(slot).0;
                let [short, longer] = self.share;
                let tile = number - slice * self.sliced;
                (tile, slice * short + slice.min(longer), short + u32::from(slice < longer))
            }
        };
        Unit { corner: self.corner(tile), number, first_step, steps, slot: slot.unwrap_or(NO_SLOT) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_step_of_each_tile_comes_once() {
        for (sliced, slices) in
            (0..=30).flat_map(|sliced| (1..=7).map(move |slices| (sliced, slices)))
        {
            let schedule =
                Schedule::new(2, [5000, 5000], [1024, 2000], 7, [sliced, slices]).unwrap();
            let mut seen = [[[[0; 7]; 3]; 5]; 2];
            for unit in (0..schedule.units()).map(|number| schedule.unit(number)) {
                let [batch, row, column] = unit.corner.map(|it| it as usize);
                assert!(unit.steps > 0);
                for step in unit.first_step..unit.first_step + unit.steps {
                    seen[batch][row / 1024][column / 2000][step as usize] += 1;
                }
            }
            assert_eq!(seen, [[[[1; 7]; 3]; 5]; 2]);
        }
        assert!(Schedule::new(2, [5000, 5000], [1024, 2000], 7, [31, 2]).is_none());
        assert!(Schedule::new(2, [5000, 5000], [1024, 2000], 7, [1, 8]).is_none());
        assert!(Schedule::new(1 << 30, [5000, 5000], [1024, 2000], 7, [0, 1]).is_none());
    }
}
