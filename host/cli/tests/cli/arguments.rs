//! Structs, pointers, variables, arrays and plain names.

use crate::{FORMS, Folder};

const ONE: &str = "--grid 1 --block 1";

#[test]
fn a_struct_holds_a_pointer_with_an_offset_and_a_constant_is_set() {
    let folder = Folder::with_forms();
    let line = |rest: &str| format!("k.ptx raised {ONE} --buffer a=inout:in {rest}");
    folder
        .sim(&line("--arg struct:u8:5,ptr:a+4 --set factor=u32:10"), 0)
        .says("`raised<3>`: no finding");
    assert_eq!(folder.words("in"), [1, 52]);
    folder.sim(&line("--arg struct:u8:5,ptr:a+12"), 2).says("past the 8 bytes");
    folder.sim(&line("--arg struct:u8:5,ptr:b"), 2).says("no buffer is named `b`");
    folder.sim(&line("--arg struct:u8:5,ptr:a --set factor=u8:1"), 2).says("has 4 bytes");
    folder.sim(&line("--arg struct:u8:5,ptr:a --set absent=u32:1"), 2).says("no variable");
}

#[test]
fn kernels_are_listed_by_their_plain_names() {
    let listed = String::from_utf8(Folder::with_forms().sim("k.ptx", 0).stdout).unwrap();
    assert_eq!(listed, "raised<3>(16 bytes)\nswap(.u64, .u64)\nlast_block(.u64)\n");
}

#[test]
fn one_buffer_given_twice_and_an_unwritten_one_show_their_faults() {
    let folder = Folder::with_forms();
    let line = "racy.ptx swap --grid 2 --block 1 --buffer a=inout:in --arg ptr:a --arg ptr:a";
    folder.sim(line, 1).says("of a 8-byte allocation");
    let line =
        |kind: &str| format!("k.ptx raised {ONE} --buffer a={kind}:4:out --arg struct:u8:5,ptr:a");
    folder.sim(&line("out"), 0);
    folder.sim(&line("uninit"), 1).says("undefined-value");
}

#[test]
fn an_array_keeps_its_header() {
    let folder = Folder::with_forms();
    folder.sim("k.ptx swap --grid 1 --block 2 --arg in:in --arg out:u32[1,2]:a.npy", 0);
    let first = folder.read("a.npy");
    let (header, items) = first.split_at(first.len() - 8);
    assert!(header.len() % 64 == 0 && String::from_utf8_lossy(header).contains("'<u4'"));
    assert_eq!(items, [2, 0, 0, 0, 1, 0, 0, 0]);
    folder.sim("k.ptx swap --grid 1 --block 2 --arg in:a.npy --arg inout:a.npy", 0);
    assert_eq!(folder.read("a.npy"), [header, &folder.read("in")].concat());
    folder.write("a.npy", &first[..first.len() - 1]);
    folder.sim("k.ptx swap --grid 1 --block 2 --arg in:a.npy --arg out:8:out", 2).says("a.npy");
}

#[test]
fn the_module_is_never_overwritten() {
    let folder = Folder::with_forms();
    folder.sim(&format!("k.ptx last_block {ONE} --arg out:4:./k.ptx"), 2).says("the module itself");
    folder.sim(&format!("k.ptx last_block {ONE} --arg out:4:out --json k.ptx"), 2);
    assert_eq!(folder.read("k.ptx"), FORMS.as_bytes());
}
