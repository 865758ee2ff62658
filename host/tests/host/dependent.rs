//! Dependent launches on the simulator.

use ptxkit_host::sim::{FindingKind, Settings};
use ptxkit_host::{Device, Error, Launch};

const WAIT: &str = "griddepcontrol.wait;";
const RELEASE: &str = "griddepcontrol.launch_dependents;";
/// Words 0 and 2, by one thread.
const WRITE: &str = "@%first st.global.u32 [%words], 1; @%first st.global.u32 [%words+8], 1;";
const READ: &str = "ld.global.u32 %value, [%words+8];";
const READ_BETWEEN: &str = "ld.global.u32 %value, [%words+4];";

/// Launches kernels of two warps with these bodies, each dependent, and says whether a wait is missing.
/// An empty body stands for a wait of the host.
fn lacks_a_wait(bodies: &[&[&str]], in_a_graph: bool) -> Result<bool, Error> {
    let kernel = |(index, body): (usize, &&[&str])| {
        format!(
            ".entry k{index}(.param .u64 words) .reqntid 64 {{ .reg .pred %first; .reg .b32 %value; \
             .reg .b64 %words; ld.param.u64 %words, [words]; mov.u32 %value, %tid.x; \
             setp.eq.u32 %first, %value, 0; {} }}\n",
            body.concat()
        )
    };
    let kernels: String = bodies.iter().enumerate().map(kernel).collect();
    let device = Device::simulator(Settings::default());
    let module =
        device.load(&format!(".version 8.0\n.target sm_90\n.address_size 64\n{kernels}"))?;
    let words = device.zeroed::<u32>(3)?;
    let queue = |stream: &ptxkit_host::Stream| {
        bodies.iter().enumerate().try_for_each(|(index, body)| match body {
            [] => stream.record()?.synchronize(),
            // SAFETY: only the simulator runs it.
            _ => unsafe {
                let launch = Launch::blocks(1).dependent();
                stream.launch_raw(
                    &module,
                    &format!("k{index}"),
                    launch,
                    &[&words.address().to_le_bytes()],
                )
            },
        })
    };
    let outcome = match in_a_graph {
        // SAFETY: as above.
        true => unsafe { device.capture(|[stream]| queue(stream))?.replay(&device.main_stream()) },
        false => queue(&device.new_stream()?),
    };
    match outcome {
        Err(error) if error.findings().iter().any(|it| it.kind == FindingKind::MissingWait) => {
            Ok(true)
        }
        other => other.map(|()| false),
    }
}

#[test]
fn a_wait_must_come_before_each_conflicting_access_and_before_the_end() -> Result<(), Error> {
    let one_waits = "@%first griddepcontrol.wait;";
    let cases: [(bool, &[&[&str]]); 11] = [
        (false, &[&[WRITE], &[WAIT, READ]]),
        (true, &[&[WRITE], &[READ, WAIT]]),
        (true, &[&[READ], &[WRITE, WAIT]]),
        (false, &[&[READ], &[READ, WAIT]]),
        (false, &[&[WRITE], &[READ_BETWEEN, WAIT]]),
        (true, &[&[WRITE], &[READ_BETWEEN]]),
        (true, &[&[WRITE], &[one_waits, READ]]),
        (false, &[&[WRITE], &[one_waits, "bar.sync 0;", READ]]),
        // The third can start while the first still runs, unless the second holds it back.
        (true, &[&[WRITE], &[RELEASE, WAIT], &[READ, WAIT]]),
        (true, &[&[WRITE], &["@%first ", RELEASE, WAIT], &[READ, WAIT]]),
        (false, &[&[WRITE], &[WAIT, RELEASE], &[READ, WAIT]]),
    ];
    for (expected, bodies) in cases {
        assert_eq!(lacks_a_wait(bodies, false)?, expected, "{bodies:?}");
        assert_eq!(lacks_a_wait(bodies, true)?, expected, "in a graph: {bodies:?}");
    }
    assert!(!lacks_a_wait(&[&[WRITE], &[], &[READ]], false)?);
    Ok(())
}
