//! What steers a thread: `trap`, `exit`, `nanosleep`, `elect`, `setmaxnreg`, `griddepcontrol`, and
//! the clock.

use ptxkit_macros::{instruction, isa_link};

#[instruction("trap;", orders)]
fn trap_instruction();

/// Ends the whole launch with an error. The context cannot be used afterwards.
///
/// # PTX
/// `trap;` on every architecture.
#[doc(alias = "__trap")]
#[isa_link]
#[inline(always)]
pub fn trap() -> ! {
    trap_instruction();
    // SAFETY: `trap` does not return.
    unsafe { core::hint::unreachable_unchecked() }
}

/// A clock in nanoseconds that the whole GPU shares. It advances in coarse steps.
#[instruction("mov.u64 {0}, %globaltimer;", volatile)]
pub fn globaltimer() -> u64;

#[instruction("exit;", orders)]
fn exit_instruction();

/// Ends the calling thread, as returning from the kernel does, but drops nothing.
///
/// # PTX
/// `exit;` on every architecture.
#[isa_link]
#[inline(always)]
pub fn exit() -> ! {
    exit_instruction();
    // SAFETY: `exit` does not return.
    unsafe { core::hint::unreachable_unchecked() }
}

/// Suspends the thread for between none and twice `nanoseconds`, and at most a millisecond.
#[doc(alias = "__nanosleep")]
#[instruction("nanosleep.u32 {nanoseconds};", volatile, sm = 70)]
pub fn nanosleep(nanoseconds: u32);

/// Picks one lane of `members`, the same one each time. Gives that lane, and whether it is the
/// caller.
///
/// # Safety
/// The caller is in `members`, and every lane in it makes this call with the same mask.
#[instruction("elect.sync {0}|{1}, {members};", volatile, convergent, sm = 90)]
pub unsafe fn elect_sync(members: u32) -> (u32, bool);

const fn check_registers(count: u32) {
    assert!(
        count.is_multiple_of(8) && matches!(count, 24..=256),
        "a thread's registers must be a multiple of 8 in 24..=256"
    );
}

/// Raises each thread of the warp to `COUNT` registers, waiting until the block has them to spare.
///
/// # Safety
/// The whole warpgroup reaches this [aligned](super#aligned-instructions) instruction, has at most
/// `COUNT` registers a thread, and has synchronised since its last `setmaxnreg`.
#[instruction("setmaxnreg.inc.sync.aligned.u32 {COUNT};", orders, convergent, sm = 90a)]
pub unsafe fn setmaxnreg_inc<const COUNT: u32>() {
    const { check_registers(COUNT) }
}

/// Lowers each thread of the warp to `COUNT` registers, and leaves the rest to the block.
///
/// # Safety
/// As for [`setmaxnreg_inc`], but the threads have at least `COUNT` registers.
#[instruction("setmaxnreg.dec.sync.aligned.u32 {COUNT};", orders, convergent, sm = 90a)]
pub unsafe fn setmaxnreg_dec<const COUNT: u32>() {
    const { check_registers(COUNT) }
}

/// Lets a dependent launch start, once every block of this grid has said so or ended.
#[doc(alias = "cudaTriggerProgrammaticLaunchCompletion")]
#[instruction("griddepcontrol.launch_dependents;", orders, sm = 90)]
pub fn griddepcontrol_launch_dependents();

/// Waits until the grids that this one depends on have ended, and sees what they wrote.
#[doc(alias = "cudaGridDependencySynchronize")]
#[instruction("griddepcontrol.wait;", orders, sm = 90)]
pub fn griddepcontrol_wait();
