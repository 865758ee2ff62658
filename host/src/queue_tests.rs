//! What reaches a back end, and in which order. A card hides these faults, since its driver usually
//! waits of its own accord.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use ptxkit_ptx::LaunchShape;

use crate::backend::{Backend, Loaded};
use crate::{Device, Error, Launch};

/// A Hopper card that runs nothing, and lists what it is asked.
#[derive(Default)]
struct Listener {
    calls: Mutex<Vec<&'static str>>,
    is_stuck: bool,
}

impl Listener {
    fn note(&self, call: &'static str) -> Result<(), Error> {
        self.calls.lock().unwrap().push(call);
        Ok(())
    }
}

impl Backend for Listener {
    fn name(&self) -> &str {
        "a listener"
    }

    fn sm(&self) -> u32 {
        90
    }

    fn multiprocessors(&self) -> u32 {
        1
    }

    fn is_gpu(&self) -> bool {
        true
    }

    fn alloc(&self, _: usize) -> Result<u64, Error> {
        Ok(256)
    }

    fn free(&self, _: u64) {
        let _ = self.note("free");
    }

    fn write(&self, _: u64, _: &[u8]) -> Result<(), Error> {
        self.note("write")
    }

    fn fill(&self, _: u64, _: usize, _: u8) -> Result<(), Error> {
        self.note("fill")
    }

    fn copy(&self, _: u64, _: u64, _: usize) -> Result<(), Error> {
        self.note("copy")
    }

    fn read(&self, _: u64, _: &mut [u8], _: &dyn Fn(usize) -> bool) -> Result<(), Error> {
        self.note("read")
    }

    fn encode_tensor_map(&self, _: &crate::tensor::Fields) -> Result<[u8; 128], Error> {
        Ok([0; 128])
    }

    fn load(self: Arc<Self>, _: &str) -> Result<Box<dyn Loaded>, Error> {
        Ok(Box::new(Listening(self)))
    }

    fn synchronize(&self) -> Result<(), Error> {
        self.note("wait")?;
        if self.is_stuck { Err(Error::TimeLimit(Duration::ZERO)) } else { Ok(()) }
    }

    fn set_time_limit(&self, _: Option<Duration>) {}

    fn is_overdue(&self) -> bool {
        self.is_stuck && self.calls.lock().unwrap().contains(&"wait")
    }
}

struct Listening(Arc<Listener>);

impl Loaded for Listening {
    unsafe fn launch(&self, _: &str, launch: &LaunchShape, _: &[&[u8]]) -> Result<(), Error> {
        self.0.note(if launch.dependent { "start early" } else { "start" })
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        let _ = self.0.note("unload");
    }
}

/// Fills a buffer, launches a kernel that was built for `arch`, and drops both at once.
fn calls(listener: Listener, arch: &str) -> Vec<&'static str> {
    let listener = Arc::new(listener);
    let device = Device::on(listener.clone());
    let module = device.load(&format!(".version 8.0\n.target {arch}\n.entry k() {{}}")).unwrap();
    let buffer = device.zeroed::<u32>(1).unwrap();
    // SAFETY: nothing runs.
    unsafe { module.launch_raw("k", Launch::blocks(1).block(1).dependent(), &[]).unwrap() };
    drop(buffer);
    drop(module);
    listener.calls.lock().unwrap().clone()
}

#[test]
fn nothing_is_freed_under_queued_work() {
    assert_eq!(calls(Listener::default(), "sm_90")[2..], ["wait", "free", "wait", "unload"]);
}

#[test]
fn a_stuck_kernel_keeps_what_it_may_use_and_is_waited_for_once() {
    assert_eq!(calls(Listener { is_stuck: true, ..Listener::default() }, "sm_90")[2..], ["wait"]);
}

#[test]
fn only_a_build_that_can_wait_starts_early() {
    assert_eq!(calls(Listener::default(), "sm_90a")[1], "start early");
    assert_eq!(calls(Listener::default(), "sm_80")[1], "start");
}
