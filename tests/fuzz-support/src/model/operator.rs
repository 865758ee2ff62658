//! How a reduction or a scan combines two values.

/// An associative operation.
pub type Operator = fn(u32, u32) -> u32;

macro_rules! operators {
    ($($name:ident = $combine:expr;)*) => {$(
        #[doc = concat!("`", stringify!($combine), "`.")]
        #[expect(non_upper_case_globals, reason = "ptxkit has a unit struct of this name")]
        pub const $name: Operator = $combine;
    )*};
}

operators! {
    Sum = u32::wrapping_add;
    Min = u32::min;
    Max = u32::max;
    And = |a, b| a & b;
    Or = |a, b| a | b;
    Xor = |a, b| a ^ b;
}

pub(crate) fn combine(values: &[u32], operator: Operator) -> u32 {
    values.iter().copied().reduce(operator).expect("a group has members")
}
