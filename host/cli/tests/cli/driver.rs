//! `ptxkit run`. Each test starts this very program under it, to run one of the ignored tests, which take
//! the driver for a card's.

use std::ffi::{CStr, c_char};
use std::{env, fs};

use libloading::Library;
use ptxkit_host::{Device, Error, Launch};

use crate::{FORMS, Folder, Outcome};

#[track_caller]
fn run(folder: &Folder, flags: &str, program: &str, status: i32) -> Outcome {
    let this = env::current_exe().unwrap().display().to_string().replace(' ', "␣");
    let outcome = folder.run(
        &format!("run {flags} -- {this} --ignored --exact driver::{program} --nocapture"),
        status,
    );
    assert!(String::from_utf8_lossy(&outcome.stdout).contains("running 1 test"));
    outcome.says("and used no GPU")
}

/// The words of `in`, after `swap` of the module in `k.ptx`.
fn swapped() -> Result<Vec<u32>, Error> {
    let card = Device::gpu(0)?;
    let module = card.load(fs::read_to_string("k.ptx").unwrap().as_str())?;
    let (input, output) = (card.upload(&[1_u32, 2])?, card.zeroed::<u32>(2)?);
    let [from, to] = [input.address(), output.address()].map(u64::to_le_bytes);
    // SAFETY: both buffers have a word for each thread.
    unsafe { module.launch_raw("swap", Launch::blocks(1).block(2), &[&from, &to]) }?;
    output.to_vec()
}

#[test]
#[ignore = "another test runs it"]
fn swaps() {
    assert_eq!(swapped().unwrap(), [2, 1]);
}

#[test]
#[ignore = "another test runs it"]
fn expects_a_fault() {
    assert!(swapped().unwrap_err().is_kernel_failure());
}

#[test]
fn a_program_passes_and_fails_with_both_lines_once_its_barrier_is_gone() {
    let folder = Folder::with_forms();
    run(&folder, "", "swaps", 0).says("launches: 1; no finding");
    folder.write("k.ptx", folder.read("racy.ptx"));
    let outcome = run(&folder, "", "expects_a_fault", 1).says("forms.cu:21").says("forms.cu:23");
    assert!(String::from_utf8_lossy(&outcome.stdout).contains("1 passed"));
    let outcome = run(&folder, "--keep-going", "swaps", 1).says("findings: 1");
    assert!(String::from_utf8_lossy(&outcome.stdout).contains("1 passed"));
    run(&folder, "--allow data-race", "swaps", 0);
}

#[test]
fn a_trap_sets_the_status_unless_it_is_expected() {
    let folder = Folder::with_forms();
    folder.write("k.ptx", FORMS.replace("bar.sync 0;", "trap;"));
    run(&folder, "", "expects_a_fault", 1).says("error[trap]");
    run(&folder, "--allow-traps", "expects_a_fault", 0);
}

#[test]
fn the_card_has_its_own_limits_and_the_program_its_own_status() {
    let folder = Folder::with_forms();
    run(&folder, "--sm 75", "swaps", 101).says("simulated an sm_75");
    run(&folder, "--sm 120 --seeds 4", "swaps", 0);
    folder.run("run -- sh -c exit␣7", 7).says("launched no kernel");
    folder.run("run -- ./absent", 2).says("cannot start");
    folder.run("run --sm 70 -- true", 2);
}

struct Driver(Library);

impl Driver {
    /// With a context, and `swap`.
    fn start() -> (Self, u64) {
        // SAFETY: it is the driver.
        let driver = Self(unsafe { Library::new("libcuda.so.1") }.unwrap());
        assert_eq!(driver.status("cuDeviceGet", &[0, 0]), 3);
        driver.call("cuInit", &[0]);
        driver.make("cuCtxCreate_v2", &[0, 0]);
        let module = driver.make("cuModuleLoad", &[c"k.ptx".as_ptr() as u64]);
        let swap = driver.make("cuModuleGetFunction", &[module, c"swap".as_ptr() as u64]);
        (driver, swap)
    }

    fn status(&self, name: &str, arguments: &[u64]) -> u32 {
        type Function =
            unsafe extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64) -> u32;
        let [a, b, c, d, e, f, g, h, i, j, k] =
            std::array::from_fn(|at| arguments.get(at).copied().unwrap_or(0));
        // SAFETY: each caller gives the function's own arguments, and it ignores the rest.
        unsafe { self.0.get::<Function>(name.as_bytes()).unwrap()(a, b, c, d, e, f, g, h, i, j, k) }
    }

    #[track_caller]
    fn call(&self, name: &str, arguments: &[u64]) {
        assert_eq!(self.status(name, arguments), 0, "{name}");
    }

    /// For a function whose first argument points to its result.
    #[track_caller]
    fn make(&self, name: &str, arguments: &[u64]) -> u64 {
        let mut result = 0_u64;
        self.call(name, &[&[&raw mut result as u64], arguments].concat());
        result
    }

    fn launch(&self, function: u64, stream: u64, shared: u64, buffers: [u64; 2]) -> u32 {
        let pointers = buffers.each_ref();
        self.status(
            "cuLaunchKernel",
            &[function, 1, 1, 1, 2, 1, 1, shared, stream, pointers.as_ptr() as u64],
        )
    }
}

#[test]
#[ignore = "another test runs it"]
fn uses_each_kind_of_memory_and_a_graph() {
    let (driver, swap) = Driver::start();
    let (pinned, managed) =
        (driver.make("cuMemHostAlloc", &[8, 2]), driver.make("cuMemAllocManaged", &[8, 1]));
    let stream = driver.make("cuStreamCreate", &[1]);
    let pooled = driver.make("cuMemAllocAsync", &[8, stream]);
    let mut own = [3_u32, 4];
    let registered = own.as_mut_ptr() as u64;
    driver.call("cuMemHostRegister_v2", &[registered, 8, 2]);

    driver.call("cuStreamBeginCapture_v2", &[stream, 0]);
    assert_eq!(driver.launch(swap, stream, 0, [registered, pooled]), 0);
    driver.call("cuMemcpyAsync", &[pinned, pooled, 8, stream]);
    assert_eq!(driver.launch(swap, stream, 0, [pinned, managed]), 0);
    let mut graph = 0_u64;
    driver.call("cuStreamEndCapture", &[stream, &raw mut graph as u64]);
    // SAFETY: the host may read both kinds of memory while no work is queued.
    let read = |address: u64| unsafe { (address as *const [u32; 2]).read_volatile() };
    assert_eq!(read(pinned), [0, 0]);
    driver
        .call("cuGraphLaunch", &[driver.make("cuGraphInstantiateWithFlags", &[graph, 0]), stream]);
    driver.call("cuStreamSynchronize", &[stream]);
    assert_eq!([read(pinned), read(managed)], [[4, 3], [3, 4]]);

    assert_eq!(driver.launch(swap, stream, 64 << 10, [pinned, managed]), 1);
    assert_eq!(driver.status("cuFuncSetAttribute", &[swap, 8, 100 << 10]), 1);
    assert_eq!(
        driver.status("cuModuleLoadData", &[&raw mut graph as u64, c"\x7fELF".as_ptr() as u64]),
        209
    );
    assert_eq!(driver.status("cuIpcGetMemHandle", &[0, pooled]), 801);
    let mut name: *const c_char = std::ptr::null();
    driver.call("cuGetErrorName", &[801, &raw mut name as u64]);
    // SAFETY: the driver's texts last.
    assert_eq!(unsafe { CStr::from_ptr(name) }, c"CUDA_ERROR_NOT_SUPPORTED");
}

#[test]
fn bare_calls_work_and_a_missing_function_is_named() {
    let outcome = run(&Folder::with_forms(), "--sm 86", "uses_each_kind_of_memory_and_a_graph", 0);
    outcome.says("cuIpcGetMemHandle gives CUDA_ERROR_NOT_SUPPORTED").says("launches: 2");
}

#[test]
#[ignore = "another test runs it"]
fn uses_two_streams() {
    let (driver, swap) = Driver::start();
    let [first, second] = [(); 2].map(|()| driver.make("cuStreamCreate", &[1]));
    let (buffer, event) = (driver.make("cuMemAlloc_v2", &[8]), driver.make("cuEventCreate", &[0]));
    driver.call("cuMemsetD32Async", &[buffer, 5, 2, first]);
    driver.call("cuEventRecord", &[event, first]);
    if fs::exists("waits").unwrap() {
        driver.call("cuStreamWaitEvent", &[second, event, 0]);
    }
    driver.launch(swap, second, 0, [buffer; 2]);
    driver.call("cuCtxSynchronize", &[]);
}

#[test]
fn streams_race_unless_an_event_orders_them() {
    let folder = Folder::with_forms();
    run(&folder, "", "uses_two_streams", 1)
        .says("error[stream-race]")
        .says("`cuMemsetD32Async` writes");
    folder.write("waits", "");
    run(&folder, "", "uses_two_streams", 0);
}
