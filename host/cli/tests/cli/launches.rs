//! Arguments, shapes, settings and statuses.

use crate::Folder;

/// Passes `value` to the parameter of `echo` that has this size.
fn echo_line(value: &str, size: usize) -> String {
    let arguments = [16, 8, 4, 2, 1].map(|own| match own == size {
        true => format!("--arg {value}"),
        false => format!("--arg u{}:0", own * 8),
    });
    format!("k.ptx echo --grid 1 --arg out:32:out {}", arguments.join(" "))
}

#[test]
fn scalars_arrive_bit_for_bit() {
    let folder = Folder::new();
    let cases: &[(&str, usize, u128)] = &[
        ("u8:255", 1, 0xff),
        ("i8:-128", 1, 0x80),
        ("bool:true", 1, 1),
        ("s16:-0x10", 2, 0xfff0),
        ("f16:-1.5", 2, 0xbe00),
        // Just above a tie, which rounding twice would miss.
        ("f16:1.0004882813", 2, 0x3c01),
        ("bf16:1.0039062501", 2, 0x3f81),
        ("u32:4_294_967_295", 4, 0xffff_ffff),
        ("i32:0xffffffff", 4, 0xffff_ffff),
        ("b32:0b101", 4, 5),
        ("f32:0.5", 4, 0x3f00_0000),
        ("f32:-0", 4, 0x8000_0000),
        ("f32:-inf", 4, 0xff80_0000),
        ("f32:0x7fc00001", 4, 0x7fc0_0001),
        ("bytes:0102aBff", 4, 0xffab_0201),
        ("usize:18446744073709551615", 8, u64::MAX as u128),
        ("i64:-9223372036854775808", 8, 1 << 63),
        ("f64:1e-1", 8, 0x3fb9_9999_9999_999a),
        ("i128:-2", 16, u128::MAX - 1),
    ];
    for &(value, size, bits) in cases {
        folder.sim(&echo_line(value, size), 0);
        let start = 32 - 2 * size;
        assert_eq!(folder.read("out")[start..][..size], bits.to_le_bytes()[..size], "{value}");
    }
}

#[test]
fn a_bad_argument_is_refused() {
    let folder = Folder::new();
    for (value, message) in [
        ("u32:4294967296", "from 0 to 4294967295"),
        ("u32:-1", "from 0 to"),
        ("u32:", "from 0 to"),
        ("i32:2147483648", "to 2147483647"),
        ("i32:-+1", "to 2147483647"),
        ("f32:1e39", "too large for f32"),
        ("f32:half", "expected a number"),
        ("bytes:123", "two hex digits"),
        ("u24:1", "unknown kind"),
        ("7", "such as u32:7"),
        ("in:", "name is missing"),
        ("out:file", "out:BYTES:FILE"),
        ("out:-4:file", "is no size"),
        ("u64:1", "takes 4 bytes, but got 8"),
        ("in:in", "takes 4 bytes, but got 8"),
    ] {
        folder.sim(&echo_line(value, 4), 2).says(message);
    }
    folder.sim("k.ptx add --grid 1 --block 1 --arg u32:1", 2).says("(.u64, .u64, .u32), but got 1");
    folder.sim("k.ptx sub --grid 1 --block 1", 2).says("no kernel").says("add");
}

#[test]
fn an_impossible_launch_is_refused() {
    let folder = Folder::new();
    for (options, message) in [
        ("--grid -1 --block 1", "-1"),
        ("--grid 1 --block 1 --cluster 0", "the cluster is [0, 1, 1]"),
        ("--grid 1,1,1,1 --block 1", "X,Y,Z"),
        ("--grid 4294967296 --block 1", "X,Y,Z"),
        ("--grid 1,65536 --block 1", "65535"),
        ("--grid 2147483647,65535,65535 --block 1024", "blocks"),
        ("--grid 1 --block 64,64", "4096 threads"),
        ("--grid 1", "--block"),
        ("--grid 3 --block 1 --resident-blocks 2 --cooperative", "cooperative"),
        ("--grid 3 --block 1 --cluster 2", "no multiple"),
        ("--grid 1 --block 1 --shared 4294967295", "shared"),
    ] {
        folder.sim(&format!("k.ptx greet {options}"), 2).says(message);
    }
    for bytes in ["1099511627776", "18446744073709551615"] {
        folder.sim(&format!("k.ptx race --grid 1 --block 1 --arg out:{bytes}:out"), 2).says(bytes);
    }
}

#[test]
fn clusters_and_dynamic_shared_memory_reach_the_kernel() {
    let folder = Folder::new();
    folder.sim("k.ptx pairs --grid 4 --block 1 --arg out:16:out", 0);
    assert_eq!(folder.words("out"), [20, 21, 20, 21]);
    folder.sim("k.ptx shape --grid 4,1,1 --block 1 --cluster 4 --shared 8 --arg out:16:out", 0);
    assert_eq!(folder.words("out"), [8040, 8041, 8042, 8043]);
    folder.sim("k.ptx pairs --grid 4 --block 1 --cluster 4 --arg out:16:out", 2).says("[2, 1, 1]");
}

#[test]
fn a_kernel_prints_to_stdout_in_the_order_of_the_seed() {
    let folder = Folder::new();
    let line = "k.ptx greet --grid 2 --block 1 --resident-blocks 1";
    assert_eq!(folder.sim(line, 0).stdout, b"hi 0\nhi 1\n");
    assert_eq!(folder.sim(&format!("{line} --seed 1"), 0).stdout, b"hi 1\nhi 0\n");
}

#[test]
fn a_finding_has_status_1_and_its_setting_lets_it_pass() {
    let folder = Folder::new();
    for (launch, finding, setting) in [
        ("race --grid 1 --block 2", "error[data-race]", "--no-checks"),
        ("race --grid 2 --block 1", "error[same-value-race]", "--allow-same-value-races"),
        (
            "unwritten --grid 1 --block 1 --shared 4",
            "[undefined-value]",
            "--allow-undefined-output",
        ),
    ] {
        let line = format!("k.ptx {launch} --arg out:4:out");
        folder.sim(&line, 1).says(finding).says(".u32");
        folder.sim(&format!("{line} {setting}"), 0);
    }
    folder.sim("k.ptx fail --grid 1 --block 1", 1).says("error[trap]");
    folder.sim("k.ptx fail --grid 0 --block 1", 0);
    folder.sim("k.ptx race --grid 1 --block 1 --arg out:0:out", 1).says("error[out-of-bounds]");
    folder.sim("k.ptx greet --grid 1 --block 1 --step-limit 2", 1).says("error[step-limit]");
}

#[test]
fn an_empty_buffer_has_no_byte_to_touch() {
    let folder = Folder::new();
    folder.write("k.ptx", crate::KERNELS.replace("st.global.u32", "st.global.u8"));
    folder.sim("k.ptx race --grid 1 --block 1 --arg out:1:out", 0);
    folder.sim("k.ptx race --grid 1 --block 1 --arg out:0:out", 1).says("error[out-of-bounds]");
}
