//! Which values may pass from one thread to another.
//!
//! A bound would say it best, but `Send` refuses raw pointers and lets shared references through. So
//! this is a check at instantiation, made by the GPU's compiler, which has the features for it.

/// Refuses a type that holds a reference or a group's token. A reference may be into the stack of the
/// thread that made it, and a token describes that thread's lanes.
#[allow(clippy::extra_unused_type_parameters, reason = "the host runs no collective")]
pub(crate) const fn check_portable<T>() {
    #[cfg(target_arch = "nvptx64")]
    assert!(
        <T as detection::Detect>::IS_PORTABLE,
        "a reference or a group's token cannot pass to another thread: send a pointer, an index or a \
         `LaneMask` in its place"
    );
}

// In a file of its own, since the host's compiler must not even parse it.
#[cfg(target_arch = "nvptx64")]
#[path = "portable_types.rs"]
mod detection;
