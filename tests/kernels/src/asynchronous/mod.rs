//! Mbarriers, asynchronous and bulk copies, and tensor maps.

pub mod bulk;
pub mod copy;
pub mod fence;
pub mod mbarrier;
pub mod reduce;
pub mod ring;
pub mod tensor;
pub mod tensor_map;
