//! What an access can ask of the caches: priorities, policies and prefetch sizes.

use core::marker::PhantomData;

use super::{Modifier, holds, tags};

/// What one access to global memory asks of the caches. All but the [`Policy`] is in the type.
///
/// Loads, stores and asynchronous copies all take these, in a function whose name ends in `_with`. A
/// hint that an instruction does not have is a type error.
///
/// ```
/// # use ptxkit_examples::simulate;
/// use ptxkit::cache::{EvictLast, Hints, Prefetch128};
/// use ptxkit::prelude::*;
///
/// #[kernel(min_sm = 80)]
/// fn look_up(block: Block<32>, table: ReadOnly<[u32]>) {
///     let keep = Hints::new().l1(EvictLast).prefetch(Prefetch128);
///     assert_eq!(table.get_with(block.rank() % 2, keep), Some(7));
/// }
///
/// simulate(look_up, 1, (&[7, 7],));
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Hints<E = EvictNormal, H = NoPolicy, P = NoPrefetch> {
    pub(crate) policy: H,
    modifiers: PhantomData<(E, P)>,
}

impl Hints {
    /// No hints.
    #[inline(always)]
    pub const fn new() -> Self {
        Self { policy: NoPolicy, modifiers: PhantomData }
    }
}

impl<E: L1Priority, H: CacheHint, P: PrefetchSize> Hints<E, H, P> {
    /// With this priority in the L1 cache, such as `.L1::evict_first`.
    #[doc(alias("__ldcs", "__stcs", "__ldcg"))]
    #[inline(always)]
    pub const fn l1<F: L1Priority>(self, _priority: F) -> Hints<F, H, P> {
        Hints { policy: self.policy, modifiers: PhantomData }
    }

    /// With this policy for the L2 cache: `.L2::cache_hint`. Needs sm_80.
    #[inline(always)]
    pub const fn l2(self, policy: Policy) -> Hints<E, Policy, P> {
        Hints { policy, modifiers: PhantomData }
    }

    /// With this much prefetched into the L2 cache, such as `.L2::256B`. Only reads take it.
    #[inline(always)]
    pub const fn prefetch<Q: PrefetchSize>(self, _size: Q) -> Hints<E, H, Q> {
        Hints { policy: self.policy, modifiers: PhantomData }
    }
}

impl<H> Hints<EvictNormal, H> {
    pub(crate) const fn with_policy(policy: H) -> Self {
        Self { policy, modifiers: PhantomData }
    }
}

/// The optional last operand of an access to global memory: [`NoPolicy`], or from sm_80 a [`Policy`].
#[doc(alias = "L2::cache_hint")]
#[diagnostic::on_unimplemented(message = "a cache hint is a `Policy` or `NoPolicy`, not `{Self}`")]
pub trait CacheHint: Modifier {}

tags! {
    /// The access has no policy.
    NoPolicy = [""];
}

/// How soon the L2 cache evicts the data of the accesses that name this. Needs sm_80.
///
/// ```
/// # use ptxkit_examples::simulate;
/// use ptxkit::cache::{EvictFirst, EvictLast, Hints, Policy};
/// use ptxkit::prelude::*;
///
/// #[kernel(min_sm = 80)]
/// fn with_policies(_: Block<1>, table: Global<[u32]>) {
///     let used_once = Policy::uniform(EvictFirst);
///     let a_quarter_stays = Policy::fractional(EvictLast, 0.25, EvictFirst);
///     let the_head_stays = Policy::range(EvictLast, table, 32, EvictFirst);
///     for policy in [used_once, a_quarter_stays, the_head_stays] {
///         // SAFETY: there is no other thread.
///         assert_eq!(unsafe { table.at(0).read_with(Hints::new().l2(policy)) }, 7);
///     }
/// }
///
/// simulate(with_policies, 1, (&mut [7; 64],));
/// ```
#[doc(alias("createpolicy", "access_property", "annotated_ptr"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Policy(u64);

impl Modifier for Policy {
    const SPELLINGS: &'static [&'static str] = &[".L2::cache_hint"];
}

holds!(CacheHint: NoPolicy, Policy[Sm80]);

impl Policy {
    /// The policy with these bits.
    ///
    /// # Safety
    /// They come from [`to_bits`](Self::to_bits), or from `createpolicy` in other code, on a card of
    /// the same architecture.
    #[inline(always)]
    pub const unsafe fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    /// The operand's bits, whose meaning PTX does not give.
    #[inline(always)]
    pub const fn to_bits(self) -> u64 {
        self.0
    }
}

/// What a load or a store asks of the L1 cache: [`EvictNormal`], or from sm_70 [`EvictFirst`],
/// [`EvictLast`] or [`NoAllocate`].
#[diagnostic::on_unimplemented(message = "`{Self}` is not a priority for the L1 cache")]
pub trait L1Priority: Modifier {}

/// What a [`Policy`] asks of the L2 cache for the accesses that it singles out:
/// [`EvictNormal`], [`EvictFirst`], [`EvictLast`] or [`EvictUnchanged`].
#[diagnostic::on_unimplemented(message = "`{Self}` is not a priority for the L2 cache")]
pub trait L2Priority: Modifier {}

/// What a [`Policy`] asks for the other accesses: [`EvictFirst`] or [`EvictUnchanged`].
#[diagnostic::on_unimplemented(
    message = "a policy's second priority is `EvictFirst` or `EvictUnchanged`, not `{Self}`"
)]
pub trait SecondaryPriority: L2Priority {}

/// How much a load brings into the L2 cache with it: [`NoPrefetch`], from sm_75 [`Prefetch64`]
/// or [`Prefetch128`], or from sm_80 [`Prefetch256`].
pub trait PrefetchSize: Modifier {
    /// The size, or 0 for no hint.
    const BYTES: u32;
}

/// A cache to prefetch into: [`L1`] or [`L2`].
pub trait Level: Modifier {}

tags! {
    /// The priority that data has by default.
    #[doc(alias = "evict_normal")]
    EvictNormal = ["", ".L2::evict_normal"];
    /// The data leaves the cache before any other. It suits data that is used once.
    #[doc(alias("evict_first", "streaming"))]
    EvictFirst = [".L1::evict_first", ".L2::evict_first"];
    /// The data leaves the cache after all other. It suits data that is used again.
    #[doc(alias("evict_last", "persisting"))]
    EvictLast = [".L1::evict_last", ".L2::evict_last"];
    /// The data keeps the priority that it has.
    #[doc(alias = "evict_unchanged")]
    EvictUnchanged = [".L2::evict_unchanged"];
    /// The data takes no room in the L1 cache.
    #[doc(alias = "no_allocate")]
    NoAllocate = [".L1::no_allocate"];

    /// A load fetches only what it needs.
    NoPrefetch = [""];
    /// A load brings 64 bytes into the L2 cache.
    Prefetch64 = [".L2::64B"];
    /// A load brings 128 bytes into the L2 cache.
    #[doc(alias = "L2::128B")]
    Prefetch128 = [".L2::128B"];
    /// A load brings 256 bytes into the L2 cache.
    #[doc(alias = "L2::256B")]
    Prefetch256 = [".L2::256B"];

    /// The cache of one multiprocessor.
    L1 = [".L1"];
    /// The cache that the whole GPU shares.
    L2 = [".L2"];
}

holds!(L1Priority: EvictNormal, EvictFirst[Sm70], EvictLast[Sm70], NoAllocate[Sm70]);
holds!(L2Priority: EvictNormal, EvictFirst, EvictLast, EvictUnchanged);
holds!(SecondaryPriority: EvictFirst, EvictUnchanged);
holds!(Level: L1, L2);

macro_rules! prefetch_sizes {
    ($($tag:ident $([$gate:ident])? = $bytes:literal),*) => {$(
        impl PrefetchSize for $tag $(where for<'gate> super::arch::Target: super::arch::$gate)? {
            const BYTES: u32 = $bytes;
        }
    )*};
}

prefetch_sizes!(
    NoPrefetch = 0,
    Prefetch64[Sm75] = 64,
    Prefetch128[Sm75] = 128,
    Prefetch256[Sm80] = 256
);
