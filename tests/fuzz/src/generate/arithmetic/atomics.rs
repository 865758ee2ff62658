//! `core::sync::atomic`, used so that the result does not depend on the schedule.
//!
//! These kernels have one block, so its barrier waits for every thread that touches a static.

use super::Group;
use super::template::Phrase;
use crate::generate::scalar::{BOOL, I8, I16, I32, I64, ISIZE, Scalar, U8, U16, U32, U64, USIZE};

const INTEGERS: &[Scalar] = &[U8, U16, U32, U64, USIZE, I8, I16, I32, I64, ISIZE];

pub const PHRASES: &[Phrase] = &[
    ("any_order", &["Ordering::#{Relaxed Acquire Release AcqRel SeqCst}"]),
    ("load_order", &["Ordering::#{Relaxed Acquire SeqCst}"]),
    ("store_order", &["Ordering::#{Relaxed Release SeqCst}"]),
    ("acquire", &["Ordering::#{Acquire AcqRel SeqCst}"]),
    ("release", &["Ordering::#{Release AcqRel SeqCst}"]),
    // A `cell` that no other thread touches. Those of a static array share words with their neighbours.
    (
        "own_cell",
        &[
            "let cell = &@Atomic::new($T);",
            "let cells = [$T, $T, $T].map(@Atomic::new);
            let cell = black_box(&cells[$usize % 3]);",
            "static CELLS: [@Atomic; THREADS as usize] = [const { @Atomic::new(#{false true} as @T) }; _];
            let cell = &CELLS[thread];",
        ],
    ),
    (
        "logic_step",
        &[
            "cell.#{swap fetch_and fetch_or fetch_xor fetch_nand}($T, $any_order)",
            "{ cell.store($T, $store_order); cell.load($load_order) }",
            "cell.compare_exchange($T, $T, $any_order, $load_order).unwrap_or_else(|seen| !seen)",
            "cell.compare_exchange(cell.load($load_order), $T, $any_order, $load_order).unwrap_or_else(|seen| !seen)",
            "cell.fetch_update($any_order, $load_order, |old| (old <= $T).then_some(!old)).unwrap_or_else(|seen| !seen)",
            "{ core::sync::atomic::#{fence compiler_fence}(Ordering::#{Acquire Release AcqRel SeqCst}); cell.load($load_order) }",
        ],
    ),
    ("step", &["cell.fetch_#{add sub min max}($T, $any_order)", "$logic_step", "$logic_step"]),
    // Whether the caller is the last to arrive, in which case it sees what the others did before.
    (
        "is_last",
        &[
            "ARRIVED.fetch_add(1, Ordering::#{AcqRel SeqCst}) == (THREADS - 1) as @T",
            "{ core::sync::atomic::fence($release); let earlier = ARRIVED.fetch_add(1, Ordering::Relaxed); core::sync::atomic::fence($acquire); earlier == (THREADS - 1) as @T }",
        ],
    ),
    (
        "try_lock",
        &[
            "LOCK.#{swap fetch_or}(HELD, $acquire) == FREE",
            "LOCK.#{compare_exchange compare_exchange_weak}(FREE, HELD, $acquire, Ordering::Relaxed).is_ok()",
        ],
    ),
    (
        "unlock",
        &[
            "LOCK.store(FREE, Ordering::#{Release SeqCst})",
            "LOCK.#{swap fetch_and}(FREE, $release)",
        ],
    ),
];

/// Operations that commute, from all threads.
const CONTENDED: &str = "{
    static TOTAL: @Atomic = @Atomic::new(#{0 1 90 !0});
    TOTAL.fetch_#{add sub and or xor min max}($T, $any_order);
    block.sync();
    TOTAL.load($load_order)
}";

/// The simulator reports a race here, and in the next, if an operation has lost its ordering.
const HANDED_OVER: &str = "{
    static ARRIVED: @Atomic = @Atomic::new(0);
    static mut PARTS: [u32; THREADS as usize] = [0; _];
    static mut TOTAL: u64 = 0;
    let part = $u32;
    // SAFETY: each thread writes its own part before it arrives, and the barrier comes after the sum.
    unsafe {
        PARTS[thread] = part;
        if $is_last {
            TOTAL = digest(PARTS);
        }
        block.sync();
        TOTAL
    }
}";

const LOCKED: &str = "{
    const FREE: @T = false as @T;
    const HELD: @T = true as @T;
    static LOCK: @Atomic = @Atomic::new(FREE);
    static mut TOTAL: u64 = 0;
    let part = $u64;
    while !($try_lock) {}
    // SAFETY: this thread holds the lock.
    unsafe { TOTAL = TOTAL.wrapping_add(part) };
    $unlock;
    block.sync();
    // SAFETY: the barrier comes after every write.
    unsafe { TOTAL }
}";

pub const OPERATIONS: &[Group] = &[
    Group {
        types: INTEGERS,
        result: "T",
        templates: &[
            "{\n$own_cell\n$step\n}",
            "{\n$own_cell\n$step;\ncell.load($load_order)\n}",
            CONTENDED,
        ],
    },
    Group {
        types: INTEGERS,
        result: "u64",
        templates: &[
            "{\n$own_cell\ndigest([$step, $step, cell.load($load_order)])\n}",
            HANDED_OVER,
            LOCKED,
        ],
    },
    Group {
        types: &[BOOL],
        result: "u64",
        templates: &["{\n$own_cell\ndigest([$logic_step, cell.load($load_order)])\n}", LOCKED],
    },
];
