//! The cards that the simulator can play.

/// The limits of one kind of card.
pub struct Card {
    pub sm: u32,
    pub multiprocessors: u32,
    pub threads_per_multiprocessor: u32,
    pub blocks_per_multiprocessor: u32,
    pub shared_per_multiprocessor: u32,
}

const fn card(sm: u32, multiprocessors: u32, threads: u32, blocks: u32, shared_kib: u32) -> Card {
    Card {
        sm,
        multiprocessors,
        threads_per_multiprocessor: threads,
        blocks_per_multiprocessor: blocks,
        shared_per_multiprocessor: shared_kib << 10,
    }
}

/// A T4, an A100, an RTX 3090, an RTX 4090, an H100, a B200 and an RTX 5090.
static CARDS: [Card; 7] = [
    card(75, 40, 1024, 16, 64),
    card(80, 108, 2048, 32, 164),
    card(86, 82, 1536, 16, 100),
    card(89, 128, 1536, 24, 100),
    card(90, 132, 2048, 32, 228),
    card(100, 148, 2048, 32, 228),
    card(120, 170, 1536, 24, 100),
];

/// The simulator's own limit.
pub const MEMORY_BYTES: u64 = 16 << 30;
/// A kernel that needs more must ask for it.
pub const PLAIN_SHARED_BYTES: u32 = 48 << 10;

impl Card {
    pub fn named(text: &str) -> Result<&'static Self, String> {
        let sm = text.trim_start_matches("sm_").trim_end_matches('a').parse().ok();
        let known = || format!("expected one of {:?}", CARDS.each_ref().map(|card| card.sm));
        CARDS.iter().find(|card| Some(card.sm) == sm).ok_or_else(known)
    }

    pub fn has_clusters(&self) -> bool {
        self.sm >= 90
    }

    /// What the system takes for each block.
    pub fn reserved_shared(&self) -> u32 {
        if self.sm >= 80 { 1024 } else { 0 }
    }

    pub fn shared_per_block(&self) -> u32 {
        self.shared_per_multiprocessor - self.reserved_shared()
    }

    /// Whether it can compile PTX for a target such as `sm_90a`.
    pub fn takes(&self, target: &str) -> bool {
        let sm: u32 =
            target.trim_matches(|letter: char| !letter.is_ascii_digit()).parse().unwrap_or(0);
        match target.chars().last() {
            Some('a') => sm == self.sm,
            Some('f') => sm / 10 == self.sm / 10 && sm <= self.sm,
            _ => sm <= self.sm,
        }
    }

    /// The blocks on one multiprocessor. Registers are not counted, since only ptxas knows them.
    pub fn occupancy(&self, threads: u32, shared: u64) -> u32 {
        let by_threads =
            self.threads_per_multiprocessor / threads.clamp(1, 1 << 16).next_multiple_of(32);
        let by_shared = u64::from(self.shared_per_multiprocessor)
            / shared.saturating_add(self.reserved_shared().into()).max(1);
        by_threads.min(by_shared as u32).min(self.blocks_per_multiprocessor)
    }
}
