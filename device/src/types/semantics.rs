//! The orderings that one instruction can have by itself, with no fence beside it.

use super::order::{AcqRel, Acquire, Relaxed, Release};
use super::{Modifier, holds};

/// The ordering of a load instruction: [`Relaxed`] or [`Acquire`].
pub trait LoadSemantics: Modifier {}

/// The ordering of a store instruction: [`Relaxed`] or [`Release`].
pub trait StoreSemantics: Modifier {}

/// The ordering of an `atom` instruction: [`Relaxed`], [`Acquire`], [`Release`] or [`AcqRel`].
pub trait UpdateSemantics: Modifier {}

holds!(LoadSemantics: Relaxed, Acquire);
holds!(StoreSemantics: Relaxed, Release);
holds!(UpdateSemantics: Relaxed, Acquire, Release, AcqRel);
