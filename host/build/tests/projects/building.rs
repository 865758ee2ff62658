//! `Builder::build`.

use std::fs;

use ptxkit_build::{Arch, Builder};

use crate::{Project, assert_has, kernel_source};

#[test]
fn ptx_is_never_stale() {
    let project = Project::new();
    let expect = |arch: Arch, value: &str| {
        let ptx = project.builder().build(arch).unwrap();
        assert_has(ptx.text(), &format!(".target {arch}\n"));
        assert_has(ptx.text(), value);
    };
    for arch in [Arch::SM_90, Arch::SM_80, Arch::SM_90] {
        expect(arch, "4321");
    }
    project.write("kernels/src/lib.rs", &kernel_source("8765"));
    expect(Arch::SM_80, "8765");

    let deps = project.path("target/ptxkit/nvptx64-nvidia-cuda/ptxkit/deps");
    let files = fs::read_dir(deps).unwrap().map(|entry| entry.unwrap().path());
    let assemblies = files.filter(|path| path.extension().is_some_and(|end| end == "s"));
    assert_eq!(assemblies.map(|path| fs::remove_file(path).unwrap()).count(), 2);
    expect(Arch::SM_80, "8765");
    expect(Arch::SM_90, "8765");
}

#[test]
fn a_mistake_is_explained() {
    let project = Project::new();
    let error = |source: &str| {
        project.write("kernels/src/lib.rs", source);
        project.builder().build(Arch::SM_80).unwrap_err().to_string()
    };
    let text = error(&kernel_source("1.5"));
    assert_has(&text, "kernels/src/lib.rs:8");
    assert_has(&text, "expected `u32`, found floating-point number");
    assert_has(
        &error(&kernel_source("1").replace("#![no_std]", "")),
        "begin the kernel crate with",
    );
    assert_has(&error(&kernel_source("1").replace("extern \"ptx-kernel\"", "")), "has no kernel");

    let checked =
        "\n#[inline(always)] fn odd<const N: u32>() -> u32 { const { assert!(N % 2 == 1) }; N }";
    assert_has(&error(&(kernel_source("odd::<2>()") + checked)), "kernels/src/lib.rs:8");

    let misspelt = Builder::new("kernel").manifest_path(project.path("Cargo.toml"));
    assert_has(&misspelt.build(Arch::SM_80).unwrap_err().to_string(), "no package `kernel`");

    let manifest =
        "[package]\nname = \"app\"\n[dev-dependencies]\nkernels = { path = \"kernels\" }";
    project.write("Cargo.toml", manifest);
    assert_has(&error(&kernel_source("1")), "move it to [dependencies]");
}

#[test]
fn options_for_llvm_take_effect_and_do_not_stay() {
    let project = Project::new();
    let sum = "(1..=8).map(|index| out.add(index).read_volatile()).sum()";
    project.write("kernels/src/lib.rs", &kernel_source(sum));
    let loads = |builder: Builder| {
        builder.build(Arch::SM_80).unwrap().text().matches("ld.volatile").count()
    };
    assert_eq!(loads(project.builder()), 8);
    assert!(
        loads(project.builder().rustflag("-Cllvm-args=-unroll-threshold=0 -unroll-max-count=1"))
            < 8
    );
    project.write("kernels/src/lib.rs", &(kernel_source(sum) + "\n"));
    assert_eq!(loads(project.builder()), 8);
}

#[test]
fn the_hosts_profile_for_the_package_does_not_reach_the_gpu() {
    let project = Project::new();
    project.write("kernels/src/lib.rs", &kernel_source("[4, 3][*out as usize]"));
    let plain = project.builder().build(Arch::SM_80).unwrap();
    assert_has(plain.text(), "kernels/src/lib.rs 8 index%20out%20of%20bounds");
    let profile = "[profile.release.package.kernels]\nopt-level = 0\ndebug = false\ncodegen-units = 16\nstrip = true";
    project.write_app(r#"{ path = "kernels" }"#, profile);
    let without_names = |ptx: &str| {
        Vec::from_iter(ptx.lines().filter(|line| !line.contains("anon")).map(str::to_owned))
    };
    assert_eq!(
        without_names(project.builder().build(Arch::SM_80).unwrap().text()),
        without_names(plain.text())
    );
}

#[test]
fn a_panic_has_the_message_of_its_own_place() {
    let project = Project::new();
    let messages = [
        ("Some(*out).map(|x| 7 / x).unwrap_or(0)", "attempt%20to%20divide%20by%20zero"),
        ("(*out).checked_sub(9).expect(\"nine or more\")", "expect(\"nine%20or%20more\")"),
        ("[1, 2, 3].chunks(*out as usize).count() as u32", "chunk%20size%20must%20be%20non-zero"),
        (
            "[*out, 2].map(u32::ilog2)[0]",
            "argument%20of%20integer%20logarithm%20must%20be%20positive",
        ),
    ];
    for (value, message) in messages {
        project.write("kernels/src/lib.rs", &kernel_source(value));
        assert_has(
            project.builder().build(Arch::SM_80).unwrap().text(),
            &format!("lib.rs 8 {message}\n"),
        );
    }
}

#[test]
fn a_name_that_looks_like_the_compilers_own_is_exported() {
    let project = Project::new();
    let items = "#[unsafe(no_mangle)] static mut alloc_count: u32 = 0;
                 #[unsafe(no_mangle)] extern \"ptx-kernel\" fn _Reduce() {}";
    project.write(
        "kernels/src/lib.rs",
        &(kernel_source("alloc_count").replace("fn store", "fn alloc_nodes") + items),
    );
    let ptx = project.builder().build(Arch::SM_80).unwrap();
    for part in [".entry alloc_nodes(", ".entry _Reduce(", "[alloc_count]"] {
        assert_has(ptx.text(), part);
    }
}
