//! The features of crates that the host and the GPU share.

use crate::{Project, assert_has, kernel_source};

const SHARED: &str = r#"#![cfg_attr(not(feature = "std"), no_std)]
    #[cfg(feature = "threads")]
    extern crate std;
    #[cfg(feature = "extra")]
    pub use extra::VALUE;
    #[cfg(not(feature = "extra"))]
    pub const VALUE: u32 = 4320 + cfg!(feature = "wide") as u32 + 2 * cfg!(feature = "implied") as u32;"#;

/// `app` turns on each feature of `shared` with one of its own. `kernels` depends on `direct`.
fn project(direct: &str) -> Project {
    let project = Project::new();
    let features = "[features]\nstd = []\nthreads = []\nwide = [\"implied\"]\nimplied = []\n\
                    [dependencies]\nextra = { path = \"../extra\", optional = true }";
    project.add_package("shared", features, SHARED);
    project.add_package("extra", "", "#![no_std] pub const VALUE: u32 = 8765;");
    project.add_package(
        "between",
        "[dependencies]\nshared.path = \"../shared\"",
        "#![no_std] pub use shared::VALUE;",
    );
    let dependency =
        format!("[dependencies]\nused = {{ package = \"{direct}\", path = \"../{direct}\" }}");
    project.add_package("kernels", &dependency, &kernel_source("used::VALUE"));
    let forwards =
        ["std", "threads", "wide", "extra"].map(|name| format!("{name} = [\"shared/{name}\"]\n"));
    project.write(
        "Cargo.toml",
        &format!(
            "[package]\nname = \"app\"\nedition = \"2024\"\n[workspace]\n[features]\n{}\
             [dependencies]\nkernels.path = \"kernels\"\nshared.path = \"shared\"",
            forwards.concat()
        ),
    );
    project
}

#[test]
fn those_that_build_are_passed_on_and_a_warning_names_the_others() {
    for direct in ["shared", "between"] {
        let project = project(direct);
        let embed = |features: &str| project.embed("", &[("CARGO_CFG_FEATURE", features)]);
        for (features, value) in [("", "4320"), ("wide", "4323"), ("", "4320")] {
            let (ptx, directives) = embed(features);
            assert_has(&ptx, value);
            assert!(!directives.contains("warning"), "{directives}");
        }
        let (ptx, directives) = embed("std,threads,wide");
        assert_has(&ptx, "4323");
        assert_has(&directives, "cannot be given: `shared/std`, `shared/threads` (error[E0463]");
        // This time it knows which feature failed.
        assert_eq!(embed("std,threads,wide").0, ptx);
    }
}

#[test]
fn one_that_brings_a_dependency_is_passed_on() {
    assert_has(&project("shared").embed("", &[("CARGO_CFG_FEATURE", "extra")]).0, "8765");
}

#[test]
fn one_for_the_host_alone_is_neither_passed_on_nor_named() {
    let variables = [("CARGO_CFG_FEATURE", "extra"), ("HOST_ONLY", "shared/extra")];
    let (ptx, directives) = project("shared").embed("", &variables);
    assert_has(&ptx, "4320");
    assert!(!directives.contains("warning"), "{directives}");
}

#[test]
fn an_error_in_the_kernels_is_not_blamed_on_a_feature() {
    let project = project("shared");
    project.write("kernels/src/lib.rs", &kernel_source("1.5"));
    assert_has(&project.embed_error(&[("CARGO_CFG_FEATURE", "threads")]), "expected `u32`");
}

#[test]
fn the_kernels_own_are_those_of_the_hosts_platform_and_its_other_dependencies() {
    let project = Project::new();
    let value = r#"4320 + cfg!(feature = "two") as u32 + 2 * cfg!(feature = "four") as u32"#;
    project.write("kernels/src/lib.rs", &kernel_source(value));
    project.add_package(
        "sibling",
        "[dependencies]\nkernels = { path = \"../kernels\", features = [\"four\"] }",
        "",
    );
    project.write(
        "Cargo.toml",
        "[package]\nname = \"app\"\nedition = \"2024\"\n[workspace]\n[dependencies]\nsibling.path = \"sibling\"\n\
         [target.'cfg(any())'.dependencies]\nkernels = { path = \"kernels\", features = [\"two\"] }\n\
         [target.'cfg(not(any()))'.dependencies]\nkernels.path = \"kernels\"",
    );
    assert_has(&project.embed("", &[]).0, "4322");

    let broken = kernel_source(value) + "#[cfg(feature = \"four\")] const _: u8 = 1.5;";
    project.write("kernels/src/lib.rs", &broken);
    let error = project.embed_error(&[]);
    assert_has(&error, "expected `u8`");
    assert_has(&error, "`kernels/four` is on since the host has it");
}
