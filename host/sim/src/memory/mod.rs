//! Bytes, and the addresses that lead to them.
//!
//! | generic address | what is there |
//! |---|---|
//! | [`FUNCTIONS`] | the functions, which can only be called |
//! | [`LOCAL_WINDOW`] | the thread's own stack |
//! | [`SHARED_WINDOW`] | shared memory; bits 24 and up are 0, or a block's rank plus one |
//! | above those | global memory, constants and kernel parameters, 64 GiB apart |

mod global;
mod mapping;
mod region;
mod shared;

pub use global::{GlobalMemory, Owner};
pub use mapping::HostMemory;
pub use region::{Region, Spread};
pub use shared::{SharedAddress, SharedLayout};

pub const FUNCTIONS: u64 = 1 << 36;
pub const LOCAL_WINDOW: u64 = 2 << 36;
pub const SHARED_WINDOW: u64 = 3 << 36;

/// Whether a generic address belongs to a window. Compilers move constant offsets across `cvta`,
/// so a window reaches below its base too.
pub fn is_in_window(address: u64, window: u64) -> bool {
    i32::try_from(address.wrapping_sub(window) as i64).is_ok()
}

pub fn function_address(index: usize) -> u64 {
    FUNCTIONS + index as u64 * 16
}

pub fn function_at(address: u64) -> Option<usize> {
    let offset = address.checked_sub(FUNCTIONS)?;
    offset.is_multiple_of(16).then_some((offset / 16) as usize)
}

/// Where a lane's local address lies in its warp's one region. The lanes take turns in pieces as
/// large as the widest access, so the region can grow at its end.
pub fn local_offset(address: u32, lane: usize) -> usize {
    let address = address as usize;
    (address / LOCAL_PIECE * 32 + lane) * LOCAL_PIECE + address % LOCAL_PIECE
}

pub const LOCAL_PIECE: usize = 32;

/// How a message names a variable; mangled names would only be noise.
fn describe_variable(space: &str, name: &str, size: usize) -> String {
    if name.len() <= 40 {
        format!("the {size}-byte {space} variable `{name}`")
    } else {
        format!("a {size}-byte {space} variable")
    }
}
