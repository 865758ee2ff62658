use ptxkit_host::{__Build, __Entry, Device, Error, Kernels, Launch};

use crate::{expect, say};

fn open() -> Result<(), Error> {
    match Device::gpu(0) {
        Err(Error::NoGpu(why)) => say(format!("no gpu: {why}")),
        other => say(other?.name()),
    }
    Ok(())
}

#[test]
fn a_missing_or_old_driver_is_an_error_that_says_which() {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("no-driver");
    std::fs::create_dir_all(&folder).unwrap();
    // An empty file hides a real driver.
    std::fs::write(folder.join("libcuda.so.1"), "").unwrap();
    expect(
        "no gpu: no NVIDIA driver is installed",
        &[("LD_LIBRARY_PATH", folder.to_str().unwrap())],
        open,
    );
    expect(
        "no gpu: the NVIDIA driver is too old: it is for CUDA 11.2",
        &[("FAKE_version", "11020")],
        open,
    );
    expect(
        "no gpu: libcuda.so.1 is only the toolkit's stub",
        &[("FAKE_cuDriverGetVersion", "34")],
        open,
    );
    expect("a fake", &[("FAKE_version", "11040")], open);
}

#[test]
fn the_driver_names_every_status() {
    for (status, cure) in
        [("100", "CUDA_VISIBLE"), ("802", "fabric"), ("803", "restart"), ("4321", "smi")]
    {
        expect(&format!("the meaning (NAME_{status}); "), &[("FAKE_cuInit", status)], open);
        expect(cure, &[("FAKE_cuInit", status)], open);
    }
    expect("(NAME_46); another process", &[("FAKE_cuDevicePrimaryCtxRetain", "46")], open);
    for status in ["226", "721"] {
        let expected = format!("a kernel failed on the GPU: the meaning (NAME_{status})");
        expect(&expected, &[("FAKE_cuStreamSynchronize", status)], || {
            Device::gpu(0)?.synchronize()
        });
    }
    let load = || Device::gpu(0)?.load(".version 9.9").map(drop);
    expect("for CUDA 13.0, and too old for these kernels", &[("FAKE_compile", "222")], load);
}

#[test]
fn a_variable_picks_the_device() {
    let unset = if cfg!(feature = "gpu") { "a fake" } else { "the ptxkit simulator" };
    for (value, expected) in [
        ("simulator", "the ptxkit simulator"),
        ("0", "a fake"),
        (" 0\r\n", "a fake"),
        ("", unset),
        ("1", "there is no card 1: the driver finds 1"),
        ("gpu", "PTXKIT_DEVICE is \"gpu\": set it to `simulator` or to a card's number"),
        ("-1", "PTXKIT_DEVICE is \"-1\""),
    ] {
        expect(expected, &[("PTXKIT_DEVICE", value)], || {
            Device::new().map(|device| say(device.name()))
        });
    }
}

#[test]
fn only_what_is_launched_is_compiled_and_only_if_the_cubin_will_not_do() {
    const PTX: &str = ".version 8.0\n.target sm_90\n.entry a(){}\n.entry b(){}\n.entry c(){}\n";
    const fn entry(start: usize, part: usize) -> __Entry {
        __Entry { text: start..start + 13, part, spill_bytes: None }
    }
    static BUILDS: [__Build; 1] = [__Build {
        headers: PTX,
        cubin: b"\x7fELF\0",
        entries: &[entry(27, 0), entry(40, 1), entry(53, 0)],
    }];
    let run = || {
        // SAFETY: the driver runs nothing.
        let module = Device::gpu(0)?.load(&unsafe { Kernels::new(&[PTX], &BUILDS) })?;
        for name in ["c", "a"] {
            say(name);
            // SAFETY: as above.
            unsafe { module.launch_raw(name, Launch::blocks(1).block(1), &[])? };
        }
        Ok(())
    };
    let lazily = "c compile:a,c cuLaunchKernel a cuLaunchKernel cuStreamSynchronize cuModuleUnload";
    expect("cubin c cuLaunchKernel a cuLaunchKernel", &[], run);
    expect(&format!("cubin {lazily}"), &[("FAKE_cubin", "209")], run);
    expect(lazily, &[("PTXKIT_LINE_INFO", "1")], run);
}
