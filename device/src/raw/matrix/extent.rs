//! Array lengths that follow from a matrix's rows and columns, which stable Rust cannot compute.

use crate::types::Plain;

/// A number of rows or columns.
pub struct Extent<const N: usize>;

/// Rows that are cut into bands: of 16 if that divides them, and else of 8.
pub trait Rows {
    /// The registers of all bands, given those of a band of 16 rows and of a band of 8.
    type Bands<Tall: Plain, Short: Plain>: Plain;
}

/// Columns that are cut into blocks `WIDTH` wide.
pub trait Columns<const WIDTH: usize> {
    /// An `R` for each block.
    type One<R: Plain>: Plain;
    /// Two for each block.
    type Two<R: Plain>: Plain;
    /// Four for each block.
    type Four<R: Plain>: Plain;
}

impl Rows for Extent<8> {
    type Bands<Tall: Plain, Short: Plain> = Short;
}

impl Rows for Extent<16> {
    type Bands<Tall: Plain, Short: Plain> = Tall;
}

macro_rules! rows {
    ($band:ident $height:literal: $($count:literal)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Rows for Extent<{ $height * $count }> {
            type Bands<Tall: Plain, Short: Plain> = [$band; $count];
        }
    )*};
}

rows!(Tall 16: 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16);
rows!(Short 8: 3 5 7 9 11 13 15 17 19 21 23 25 27 29 31);

macro_rules! columns {
    ($($width:literal)*) => {$(
        columns!($width: 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32);
    )*};
    ($width:literal: $($count:literal)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Columns<$width> for Extent<{ $width * $count }> {
            type One<R: Plain> = [R; $count];
            type Two<R: Plain> = [R; 2 * $count];
            type Four<R: Plain> = [R; 4 * $count];
        }
    )*};
}

columns!(4 8 16);
