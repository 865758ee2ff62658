//! What the build step needs to know to prove a `#[kernel(safe)]`. It reads these calls in a copy of the
//! program, and removes them from the program itself.

#[cfg(ptxkit_marks_convergence)]
unsafe extern "C" {
    safe fn __ptxkit_proof_safe(fingerprint: u64);
    safe fn __ptxkit_proof_group(members: u32, callers: u32, vote: bool) -> u32;
    safe fn __ptxkit_proof_vote(vote: bool) -> bool;
    safe fn __ptxkit_proof_agreed(callers: u32, value: u64);
    safe fn __ptxkit_proof_own_shared();
    safe fn __ptxkit_proof_outsider();
    safe fn __ptxkit_proof_scratch_busy();
    safe fn __ptxkit_proof_scratch_free();
}

macro_rules! notes {
    ($($(#[$doc:meta])* $name:ident($($parameter:ident: $ty:ty),*) = $function:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        #[allow(unused_variables)]
        pub fn $name($($parameter: $ty),*) {
            #[cfg(ptxkit_marks_convergence)]
            $function($($parameter),*);
        }
    )*};
}

notes! {
    /// Asks for the proof of the kernel that this is inlined into.
    safe(fingerprint: u64) = __ptxkit_proof_safe;
    /// The value must be the same in all these lanes, or in the [`WHOLE_BLOCK`].
    agreed(callers: u32, value: u64) = __ptxkit_proof_agreed;
    /// The kernel declares shared memory that is not one of its parameters.
    own_shared() = __ptxkit_proof_own_shared;
    /// A shuffle may read a lane that does not take part, which gives an undefined value.
    outsider() = __ptxkit_proof_outsider;
    /// The block is reading a collective's scratch memory, so no other collective of the block may start.
    scratch_busy() = __ptxkit_proof_scratch_busy;
    /// That is over, but for the barrier that follows.
    scratch_free() = __ptxkit_proof_scratch_free;
}

/// In place of a mask of lanes.
pub const WHOLE_BLOCK: u32 = 0;

/// Gives `members`, and states that all those lanes are among `callers`, and have this mask and this vote.
#[inline(always)]
#[allow(unused_variables)]
pub fn group(members: u32, callers: u32, vote: bool) -> u32 {
    #[cfg(ptxkit_marks_convergence)]
    return __ptxkit_proof_group(members, callers, vote);
    #[cfg(not(ptxkit_marks_convergence))]
    members
}

/// Gives `vote`, as a value that the compiler cannot restate. So a branch on it is known to be one on the
/// vote of a [`group`].
#[inline(always)]
pub fn vote(vote: bool) -> bool {
    #[cfg(ptxkit_marks_convergence)]
    return __ptxkit_proof_vote(vote);
    #[cfg(not(ptxkit_marks_convergence))]
    vote
}
