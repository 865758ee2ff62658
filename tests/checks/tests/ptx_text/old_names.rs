use ptxkit_build::Arch;
use ptxkit_test_tools::kernels::OLD_NAMES;

use crate::{kernel, kernel_names, ptx};

/// Without the lines that name the kernel, its variables, its labels or its place in the source.
fn instructions(ptx: &str, name: &str) -> Vec<String> {
    let lines = kernel(ptx, name).lines().map(str::trim).filter(|line| line.ends_with(';'));
    let is_name =
        |word: &&str| word.contains(name) || word.contains('$') || word.contains("ptxkit");
    let bare = |line: &str| line.split_whitespace().filter(|word| !is_name(word)).collect();
    lines.filter(|line| !line.starts_with('.')).map(bare).collect()
}

#[test]
fn a_deprecated_name_compiles_to_what_its_successor_does() {
    let ptx = ptx(OLD_NAMES, Arch::SM_90);
    let pairs: Vec<&str> =
        kernel_names(ptx).into_iter().filter_map(|name| name.strip_prefix("old_")).collect();
    assert_eq!(pairs.len(), 4);
    for pair in pairs {
        let [old, new] = ["old", "new"].map(|age| instructions(ptx, &format!("{age}_{pair}")));
        assert!(old.len() > 20, "{pair}");
        assert_eq!(old, new, "{pair}");
    }
}
