use ptxkit_build::Arch;
use ptxkit_test_tools::kernels::EVERYDAY;

use crate::{kernel, kernel_names, opcodes, ptx};

#[test]
fn they_read_through_the_constant_cache_and_use_no_local_memory() {
    let text = ptx(EVERYDAY, Arch::SM_90A);
    assert_eq!(kernel_names(text).len(), 5);
    for name in kernel_names(text) {
        let has = |opcode: &str| !opcodes(kernel(text, name), &[opcode]).is_empty();
        assert!(!has(".local") && !has("call"), "{name}");
        assert!(
            has(if name == "compact" { "ld.global.nc.b32" } else { "ld.global.nc.v4.b32" }),
            "{name}"
        );
    }
}
