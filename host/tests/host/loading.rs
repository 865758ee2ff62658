use ptxkit_host::sim::Settings;
use ptxkit_host::{Device, Error};

use crate::refusal;

/// A module whose one kernel is named after its architecture.
fn built_for(arch: &str) -> String {
    format!(".version 8.6\n.target {arch}\n.address_size 64\n.visible .entry {arch}() {{ ret; }}")
}

#[test]
fn the_newest_architecture_that_runs_is_loaded() -> Result<(), Error> {
    let device = Device::simulator(Settings::default());
    let module = device.load(&["sm_80", "sm_100", "sm_90", "sm_75"].map(built_for))?;
    assert_eq!(module.kernels()[0].name, "sm_90");
    let text = refusal(device.load(&["sm_100", "sm_120"].map(built_for)));
    assert!(text.contains("[sm_100, sm_120]") && text.contains("archs"), "{text}");
    Ok(())
}

#[test]
fn ptx_loads_as_editors_and_drivers_leave_it() -> Result<(), Error> {
    let saved = format!("\u{feff}{}\0\r\n", include_str!("../add.ptx").replace('\n', "\r\n"));
    assert_eq!(Device::new()?.load(&saved)?.kernels().len(), 2);
    Ok(())
}

#[test]
fn bad_ptx_is_refused_with_its_line() -> Result<(), Error> {
    let device = Device::new()?;
    let text = refusal(device.load(&built_for("sm_75").replace("ret;", "ret ]")));
    assert!(text.contains("line 4"), "{text}");
    assert!(matches!(device.load(""), Err(Error::Load(_))));
    assert!(matches!(device.load("\x7fELF\0\0\x01"), Err(Error::Load(_))));
    Ok(())
}

#[test]
fn a_panic_slot_that_cannot_hold_an_address_is_refused() -> Result<(), Error> {
    let with_slot = |ty: &str| {
        let slot = format!(".visible .global {ty} __ptxkit_panic_slot;");
        format!("{}\n{slot}\n// ptxkit-panic: 1 a.rs 1 why\n", built_for("sm_75"))
    };
    let device = Device::new()?;
    device.load(&with_slot(".u64"))?;
    let text = refusal(device.load(&with_slot(".u32")));
    assert!(text.contains("has 4 bytes") && text.contains(".u64"), "{text}");
    Ok(())
}
