//! Holds the direction of imports on the host's side.
//!
//! It reads paths from the text, so it does not see a call of a method that another file defines.

mod imports;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use imports::{Graph, code, files, first_name, modules, paths, tangled};

/// The simulator's modules. Each may import only from those before it.
const ORDER: &[&str] = &[
    "limits",
    "lanes",
    "run",
    "finding",
    "settings",
    "profile",
    "error",
    "poison",
    "race",
    "chain",
    "memory",
    "module",
    "decode",
    "machine",
    "isa",
    "seeds",
    "simulator",
    "deprecated",
];

/// The exceptions. A program is a list of `isa`'s operations, which `decode` makes and `machine` runs,
/// and a block keeps the state of its `wgmma`s.
const UPWARD: &[(&str, &str)] = &[
    ("decode", "isa::self"),
    ("decode", "isa::Operation"),
    ("decode", "isa::FrameAddress"),
    ("decode", "isa::Negate"),
    ("decode", "isa::Offset"),
    ("decode", "isa::ReadSpecial"),
    ("decode", "isa::Special"),
    ("machine", "isa::Operation"),
    ("machine", "isa::Warpgroup"),
];

fn host(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

#[test]
fn the_machine_has_no_cycle() {
    let modules = modules(&host("sim/src/machine"));
    let mut graph = Graph::new();
    for (name, code) in &modules {
        let mut imported = BTreeSet::new();
        for path in paths(code, "super").into_iter().chain(paths(code, "machine")) {
            let sibling = first_name(&path);
            assert!(
                modules.contains_key(sibling),
                "{name}.rs imports `{path}` through mod.rs: name the file that defines it"
            );
            imported.insert(sibling.to_owned());
        }
        graph.insert(name.clone(), imported);
    }
    assert!(graph["executor"].contains("warp"), "the imports were not read");
    let tangled = tangled(graph);
    assert!(tangled.is_empty(), "there is a cycle among {tangled:?}");
}

#[test]
fn the_simulators_modules_keep_their_order() {
    let root = code(&host("sim/src/lib.rs"));
    let place = |name: &str| {
        let exports = |module: &&str| paths(&root, module).iter().any(|export| export == name);
        let found = ORDER.iter().position(|module| *module == name || exports(module));
        found.unwrap_or_else(|| panic!("`{name}` is in no module that `ORDER` lists"))
    };
    for (name, code) in modules(&host("sim/src")) {
        let own = place(&name);
        for path in paths(&code, "crate") {
            assert!(
                place(first_name(&path)) <= own || UPWARD.contains(&(&name, &path)),
                "`{name}` imports `{path}`, which comes after it"
            );
        }
    }
}

#[test]
fn the_card_back_end_does_not_import_the_simulator() {
    let files = files(&host("src/gpu"));
    assert!(!files.is_empty());
    for file in files {
        let code = code(&file);
        let own_paths = paths(&code, "crate").into_iter().chain(paths(&code, "super"));
        let mut simulated =
            own_paths.filter(|it| it.split("::").any(|name| matches!(name, "sim" | "simulated")));
        assert!(!code.contains("ptxkit_sim") && simulated.next().is_none(), "{}", file.display());
    }
}

#[test]
fn the_launcher_takes_only_settings_and_findings_from_the_simulator() {
    for (name, code) in modules(&host("src")) {
        if name == "simulated" || name == "deprecated" {
            continue;
        }
        for path in paths(&code, "ptxkit_sim").into_iter().chain(paths(&code, "sim")) {
            assert!(
                matches!(first_name(&path), "Settings" | "Finding"),
                "`{name}` imports `{path}`"
            );
        }
    }
}

/// A simulator that shared code with the device crate would share its faults.
#[test]
fn the_simulator_does_not_depend_on_the_device_crate() {
    let tree = Command::new(env!("CARGO"))
        .args([
            "tree",
            "--offline",
            "--package=ptxkit-sim",
            "--package=ptxkit-alu",
            "--prefix=none",
            "--all-features",
        ])
        .current_dir(host("sim"))
        .output()
        .unwrap();
    assert!(tree.status.success(), "{}", String::from_utf8_lossy(&tree.stderr));
    let text = String::from_utf8(tree.stdout).unwrap();
    let packages = text.lines().filter_map(|line| line.split(' ').next());
    let ours: BTreeSet<&str> = packages.filter(|name| name.starts_with("ptxkit")).collect();
    assert_eq!(ours, ["ptxkit-alu", "ptxkit-ptx", "ptxkit-sim"].into());
}
