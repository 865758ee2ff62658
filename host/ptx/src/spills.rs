//! Reads what the assembler says of a module.

use std::collections::HashMap;

/// The bytes that each function stores to spill registers, from the verbose log of ptxas or the driver.
///
/// ```
/// let log = "ptxas info    : Function properties for sort
///     24 bytes stack frame, 16 bytes spill stores, 20 bytes spill loads";
/// assert_eq!(ptxkit_ptx::spills(log)["sort"], 16);
/// ```
pub fn spills(log: &str) -> HashMap<&str, u32> {
    let rows = log.split("Function properties for ").skip(1).filter_map(|row| {
        let (before, _) = row.split_once(" bytes spill stores")?;
        let mut words = before.split_whitespace();
        Some((words.next()?, words.next_back()?.parse().ok()?))
    });
    rows.collect()
}
