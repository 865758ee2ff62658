//! The cargo that runs this program.

use std::ffi::OsString;
use std::sync::LazyLock;

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

/// Cargo passes none of its options on, so this reads its command line.
fn arguments() -> Option<Vec<OsString>> {
    let mut system = System::new().ok()?;
    let mut inspect = |process: Pid| {
        let wanted = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[process]), false, wanted);
        system.process(process).map(|it| (it.parent(), it.name().to_owned(), it.cmd().to_vec()))
    };
    let (parent, ..) = inspect(sysinfo::get_current_pid().ok()?)?;
    let (_, name, arguments) = inspect(parent?)?;
    (name == "cargo" || name == "cargo.exe").then_some(arguments)
}

fn forbids_network(arguments: &[OsString]) -> bool {
    let own = arguments.iter().filter_map(|word| word.to_str()).take_while(|word| *word != "--");
    own.map(|word| word.trim_start_matches("--config=").replace(' ', ""))
        .any(|word| matches!(word.as_str(), "--offline" | "--frozen" | "net.offline=true"))
}

pub static IS_OFFLINE: LazyLock<bool> =
    LazyLock::new(|| arguments().is_some_and(|it| forbids_network(&it)));

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_cargos_own_options_count() {
        let is_offline =
            |line: &str| forbids_network(&Vec::from_iter(line.split(' ').map(OsString::from)));
        assert!(is_offline("cargo --offline run") && is_offline("cargo build --frozen"));
        assert!(is_offline("cargo --config net.offline=true run"));
        assert!(!is_offline("cargo run -- --offline") && !is_offline("cargo build --locked"));
    }
}
