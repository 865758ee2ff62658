/// A shape, or a position in one. A shape can also be made from a number or a pair, and then has the
/// extent 1 along the other axes.
///
/// ```
/// # use ptxkit::prelude::*;
/// # #[kernel] fn dim3_example(block: Block<8, 4>) {
/// // In a kernel with `block: Block<8, 4>`:
/// assert_eq!(block.shape(), Dim3::new(8, 4, 1));
/// let Dim3 { x, y, .. } = block.thread_index();
/// assert_eq!(block.rank(), 8 * y + x);
/// # }
/// # ptxkit_examples::simulate(dim3_example, 1, ());
/// ```
#[doc(alias("dim3", "uint3"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, crate::mem::Plain, crate::warp::Shuffle)]
#[repr(C)]
pub struct Dim3 {
    /// The coordinate that varies fastest.
    pub x: u32,
    /// The second coordinate.
    pub y: u32,
    /// The coordinate that varies slowest.
    pub z: u32,
}

impl Dim3 {
    /// Joins three coordinates.
    #[inline(always)]
    pub const fn new(x: u32, y: u32, z: u32) -> Self {
        Self { x, y, z }
    }
}

impl From<u32> for Dim3 {
    #[inline(always)]
    fn from(x: u32) -> Self {
        Self::new(x, 1, 1)
    }
}

impl From<(u32, u32)> for Dim3 {
    #[inline(always)]
    fn from((x, y): (u32, u32)) -> Self {
        Self::new(x, y, 1)
    }
}

impl From<(u32, u32, u32)> for Dim3 {
    #[inline(always)]
    fn from((x, y, z): (u32, u32, u32)) -> Self {
        Self::new(x, y, z)
    }
}

impl From<[u32; 3]> for Dim3 {
    #[inline(always)]
    fn from([x, y, z]: [u32; 3]) -> Self {
        Self { x, y, z }
    }
}

impl From<Dim3> for [u32; 3] {
    #[inline(always)]
    fn from(Dim3 { x, y, z }: Dim3) -> Self {
        [x, y, z]
    }
}
