//! `Builder::embed`. This program stands in for the build script, which would be slow to compile.

use std::process::{Command, Output};
use std::{env, fs};

use ptxkit_build::{Arch, Builder};

use crate::{Project, assert_has, kernel_source};

const FEATURE_SUM: &str = r#"4320 + cfg!(feature = "one") as u32
    + 2 * cfg!(feature = "two") as u32 + 4 * cfg!(feature = "four") as u32"#;

#[test]
#[ignore = "the other tests run it"]
fn as_build_script() {
    if env::var("CARGO_PKG_NAME").is_ok_and(|name| name == "app") {
        let builder = Builder::new("kernels").archs([Arch::SM_80]);
        env::var("HOST_ONLY").into_iter().fold(builder, Builder::host_only).embed();
    }
}

impl Project {
    /// Runs the script of the package in `folder`, with its output in `target/out`.
    fn run_script(&self, folder: &str, variables: &[(&str, &str)]) -> Output {
        fs::create_dir_all(self.path("target/out")).unwrap();
        Command::new(env::current_exe().unwrap())
            .args(["--exact", "scripts::as_build_script", "--nocapture", "--ignored"])
            .current_dir(self.path(folder))
            .env("CARGO_PKG_NAME", "app")
            .env("CARGO_MANIFEST_DIR", self.path(folder))
            .env("OUT_DIR", self.path("target/out"))
            .envs(variables.iter().copied())
            .output()
            .unwrap()
    }

    /// Gives the PTX, and what the script told cargo.
    #[track_caller]
    pub fn embed(&self, folder: &str, variables: &[(&str, &str)]) -> (String, String) {
        let output = self.run_script(folder, variables);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let ptx = fs::read_to_string(self.path("target/out/kernels.sm_80.ptx")).unwrap();
        (ptx, String::from_utf8(output.stdout).unwrap())
    }

    #[track_caller]
    pub fn embed_error(&self, variables: &[(&str, &str)]) -> String {
        let output = self.run_script("", variables);
        assert!(!output.status.success());
        String::from_utf8(output.stderr).unwrap()
    }

    /// Makes `folder` look like an unpacked `app`, which takes `kernels` from a registry.
    fn unpack_app(&self, folder: &str) {
        let manifest = "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\
                        [dependencies]\nkernels = \"0.1\"";
        self.write(&format!("{folder}/Cargo.toml"), manifest);
        self.write(&format!("{folder}/Cargo.toml.orig"), manifest);
        self.write(&format!("{folder}/src/lib.rs"), "");
    }
}

#[test]
fn the_hosts_flags_and_wrappers_are_left_out_and_the_sources_are_watched() {
    let project = Project::new();
    project.write("kernels/src/lib.rs", &kernel_source("include!(\"the value.rs\")"));
    project.write("kernels/src/the value.rs", "4321");
    project.write(
        ".cargo/config.toml",
        "[build]\nrustflags = [\"--host-only\"]\nrustc-workspace-wrapper = \"absent\"",
    );
    let outer = [
        ("RUSTFLAGS", "--host-only"),
        ("CARGO_ENCODED_RUSTFLAGS", "--host-only"),
        ("RUSTC_WRAPPER", "absent"),
        ("RUSTC_WORKSPACE_WRAPPER", "absent"),
        ("CARGO_BUILD_TARGET", "wasm32-unknown-unknown"),
    ];
    let (ptx, directives) = project.embed("", &outer);
    assert_has(&ptx, "4321");
    for file in ["kernels/src/lib.rs", "kernels/src/the value.rs", "kernels/Cargo.toml"] {
        assert_has(&directives, &format!("rerun-if-changed={}\n", project.path(file).display()));
    }
    assert!(!directives.contains(project.path("src").to_str().unwrap()), "{directives}");
}

#[test]
fn a_variable_that_a_kernel_reads_is_watched() {
    let project = Project::new();
    project.write("kernels/src/lib.rs", &kernel_source("4320 + env!(\"TILE\").len() as u32"));
    let (ptx, directives) = project.embed("", &[("TILE", "abc")]);
    assert_has(&ptx, "4323");
    assert_has(&directives, "rerun-if-env-changed=TILE\n");
}

#[test]
fn the_gpu_gets_the_features_that_the_host_does() {
    let project = Project::new();
    project.write("kernels/src/lib.rs", &kernel_source(FEATURE_SUM));
    let big = [("CARGO_CFG_FEATURE", "big,default")];
    assert_has(&project.embed("", &big).0, "4325");

    let dependency = r#"{ path = "kernels", features = ["two"], default-features = false }"#;
    project.write_app(dependency, "");
    assert_has(&project.embed("", &[]).0, "4322");

    project.write_app(dependency, r#"exclude = ["kernels"]"#);
    assert_has(&project.embed("", &[]).0, "4322");
    assert_has(&project.embed_error(&big), "feature `four`");
}

#[test]
fn a_dependency_builds_the_kernels_that_the_outer_project_chose() {
    let project = Project::new();
    project.unpack_app("registry/app");
    project.write(
        "Cargo.toml",
        "[package]\nname = \"outer\"\nedition = \"2024\"\n[workspace]\nexclude = [\"registry\"]\n\
         [dependencies]\napp = { path = \"registry/app\" }\n\
         [patch.crates-io]\nkernels = { path = \"kernels\" }",
    );
    let mut lock = Command::new(env!("CARGO"));
    lock.args(["generate-lockfile", "--offline", "--quiet"]).current_dir(project.path(""));
    assert!(lock.status().unwrap().success());
    assert_has(&project.embed("registry/app", &[]).0, "4321");
    assert!(!project.path("registry/app/Cargo.lock").exists());
}

#[test]
fn a_package_that_cargo_is_checking_finds_its_unpublished_kernels() {
    let project = Project::new();
    fs::remove_file(project.path("Cargo.toml")).unwrap();
    project.unpack_app("package/app-0.1.0");
    project.write("package/tmp-registry/kernels-0.1.0.crate", "");
    fs::rename(project.path("kernels"), project.path("package/kernels-0.1.0")).unwrap();
    assert_has(&project.embed("package/app-0.1.0", &[]).0, "4321");
    assert!(!project.path("package/app-0.1.0/Cargo.lock").exists());
}

#[test]
fn a_wrong_source_folder_is_named() {
    let error = Project::new().embed_error(&[("PTXKIT_RUST_SRC", "nowhere")]);
    assert_has(&error, "PTXKIT_RUST_SRC is \"nowhere\"");
}

#[test]
fn cargos_new_layout_works() {
    let project = Project::new();
    for (value, backend) in [("4321", ""), ("8765", ""), ("2468", "none")] {
        project.write("kernels/src/lib.rs", &kernel_source(value));
        let variables = [("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "true"), ("PTXKIT_LLVM", backend)];
        assert_has(&project.embed("", &variables).0, value);
    }
    let profile = project.path("target/out/ptxkit/nvptx64-nvidia-cuda/ptxkit");
    assert!(profile.join("build/kernels").is_dir() && !profile.join("deps").exists());
}

#[test]
fn a_toolchain_without_llvm_builds_with_a_warning() {
    for library in ["none", "/no/such/libLLVM.so.22"] {
        let (ptx, directives) = Project::new().embed("", &[("PTXKIT_LLVM", library)]);
        assert_has(&ptx, "4321");
        assert_has(&directives, "cargo::warning=ptxkit cannot load this toolchain's LLVM");
    }
    assert!(!Project::new().embed("", &[]).1.contains("warning"));
}

#[cfg(unix)]
#[test]
fn an_untested_compiler_is_named_when_it_fails() {
    use std::os::unix::fs::PermissionsExt;

    let project = Project::new();
    let script = "#!/bin/sh\n[ \"$1\" = --version ] && exec echo 'rustc 1.99.0-nightly (0 2027-01-01)'\n\
                  case \"$*\" in *'--crate-name core'*) echo 'it has changed' >&2; exit 1; esac\nexec rustc \"$@\"";
    project.write("rustc", script);
    fs::set_permissions(project.path("rustc"), fs::Permissions::from_mode(0o755)).unwrap();
    let rustc = project.path("rustc");
    let cache = project.path("cache");
    let source = ptxkit_build::toolchain::find_rust_src().unwrap();
    let paths = [("RUSTC", rustc), ("PTXKIT_CACHE", cache), ("PTXKIT_RUST_SRC", source)];
    let error =
        project.embed_error(&paths.each_ref().map(|(name, path)| (*name, path.to_str().unwrap())));
    assert_has(&error, "it has changed");
    assert_has(&error, "tested with rustc 1.95 and 1.96, and this is 1.99.0-nightly");
}
