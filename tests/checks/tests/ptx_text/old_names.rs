use ptxkit_build::Arch;
use ptxkit_test_tools::kernels::OLD_NAMES;

use crate::{kernel, kernel_names, ptx};

/// The same for a condition and for its opposite, since the compiler may turn any branch around.
fn without_polarity(opcode: &str) -> Option<&str> {
    match opcode {
        "bra.uni" => None,
        "or.pred" => Some("and.pred"),
        "setp.ge.u64" => Some("setp.lt.u64"),
        "setp.le.u64" => Some("setp.gt.u64"),
        _ => Some(opcode),
    }
}

/// Sorted, since the two spellings evaluate their operands in different orders.
fn opcodes<'a>(ptx: &'a str, name: &str) -> Vec<&'a str> {
    let statements = kernel(ptx, name).lines().filter(|line| line.contains(';'));
    let opcode =
        |line: &'a str| line.split_whitespace().find(|word| word.starts_with(char::is_alphabetic));
    let mut opcodes: Vec<&str> =
        statements.filter_map(opcode).filter_map(without_polarity).collect();
    opcodes.sort_unstable();
    opcodes
}

#[test]
fn a_deprecated_name_compiles_to_what_its_successor_does() {
    let ptx = ptx(OLD_NAMES, Arch::SM_90);
    let pairs: Vec<&str> =
        kernel_names(ptx).into_iter().filter_map(|name| name.strip_prefix("old_")).collect();
    assert_eq!(pairs.len(), 4);
    for pair in pairs {
        let [mut old, new] = ["old", "new"].map(|age| opcodes(ptx, &format!("{age}_{pair}")));
        if pair == "collectives" {
            // `inclusive_scan` gives no total. ptxas drops the shuffle of one that is not used.
            old.push("shfl.sync.idx.b32");
            old.sort_unstable();
        }
        assert!(old.len() > 20, "{pair}");
        assert_eq!(old, new, "{pair}");
    }
}
