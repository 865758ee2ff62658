//! Undefined bits, and where they came from.

use std::collections::HashMap;

use crate::Site;

/// An index into [`Origins`], counted from 1.
pub type OriginId = u32;

/// The origin of memory that nothing has written. A load replaces it with its own place.
pub const UNWRITTEN: OriginId = 0;

/// The undefined bits of one value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Poison {
    pub bits: u64,
    /// Means nothing if there are no bits.
    pub origin: OriginId,
}

impl Poison {
    pub const NONE: Self = Self { bits: 0, origin: UNWRITTEN };

    pub fn is_some(self) -> bool {
        self.bits != 0
    }

    pub fn masked(self, mask: u64) -> Self {
        Self { bits: self.bits & mask, ..self }
    }

    /// The bits of both, and the first origin.
    pub fn or(self, other: Self) -> Self {
        if self.is_some() { Self { bits: self.bits | other.bits, ..self } } else { other }
    }

    /// For a result in which any bit may depend on any other.
    pub fn everywhere(self) -> Self {
        Self { bits: if self.is_some() { u64::MAX } else { 0 }, ..self }
    }

    /// For sums and products, in which a bit reaches only those above it.
    pub fn upwards(self) -> Self {
        Self { bits: self.bits | self.bits.wrapping_neg(), ..self }
    }
}

/// The places where undefined values arose. They outlive the launch, as memory does.
#[derive(Clone, Default)]
pub struct Origins {
    sites: Vec<Site>,
    ids: HashMap<Site, OriginId>,
}

impl Origins {
    pub fn intern(&mut self, site: Site) -> OriginId {
        *self.ids.entry(site).or_insert_with_key(|site| {
            self.sites.push(site.clone());
            self.sites.len() as OriginId
        })
    }

    pub fn site(&self, origin: OriginId) -> Option<&Site> {
        self.sites.get(origin.checked_sub(1)? as usize)
    }
}
