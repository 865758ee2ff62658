use core::num::NonZero;

use ptxkit::prelude::*;

/// The order in which the deprecated kernels compute C's tiles.
///
/// It goes down a band of a few rows of tiles, then across, and along the next band backwards. So
/// the tiles that are in work together form a square, whose rows of A and B L2 can hold.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct TileOrder {
    rows: u32,
    columns: u32,
    band: u32,
}

impl TileOrder {
    /// The order for a C of `shape`, cut into tiles of `tile`, with bands of `band` rows of tiles.
    /// There is none for no tiles, or for 2³¹ or more.
    pub fn new(shape: [u32; 2], tile: [u32; 2], band: u32) -> Option<Self> {
        let (rows, columns) = (shape[0].div_ceil(tile[0]), shape[1].div_ceil(tile[1]));
        let fits = matches!(rows.checked_mul(columns)?, 1..0x8000_0000);
        fits.then(|| Self { rows, columns, band: band.clamp(1, rows) })
    }

    /// The number of tiles.
    #[inline(always)]
    pub fn count(self) -> u32 {
        self.rows * self.columns
    }

    /// The row and column, among tiles, of the one with this number.
    #[inline(always)]
    pub fn position(self, number: u32) -> [u32; 2] {
        // Neither divisor is zero. A test for that, amid products in flight, would make ptxas serialise them.
        let divisor = |value: u32| NonZero::new(value).unwrap_or(NonZero::<u32>::MIN);
        let per_band = divisor(self.band * self.columns);
        let (band, within) = (number / per_band, number % per_band);
        let top = band * self.band;
        let height = divisor((self.rows - top).min(self.band));
        let across = within / height;
        [top + within % height, if band % 2 == 0 { across } else { self.columns - 1 - across }]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tile_comes_once() {
        for (rows, columns, band) in (0..512).map(|it| (it % 8 + 1, it / 8 % 8 + 1, it / 64)) {
            let order = TileOrder::new([3 * rows - 2, 5 * columns], [3, 5], band).unwrap();
            let positions = (0..order.count()).map(|number| order.position(number));
            let seen = positions.fold(0_u128, |seen, [row, column]| {
                assert!(row < rows && column < columns);
                seen | 1 << (row * columns + column)
            });
            assert_eq!((order.count(), seen), (rows * columns, (1 << (rows * columns)) - 1));
        }
        assert!(TileOrder::new([1 << 16, 1 << 15], [1, 1], 8).is_none());
        assert!(TileOrder::new([0, 1], [1, 1], 8).is_none());
    }
}
