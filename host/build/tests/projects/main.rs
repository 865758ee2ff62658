//! Builds small projects. Their kernels do not use ptxkit, which keeps them quick.

mod building;
mod features;
mod refusals;
mod rust_cuda;
mod scripts;

use std::fs;
use std::path::PathBuf;

use ptxkit_build::{Builder, toolchain};
use tempfile::TempDir;

/// The package `app`, and the kernel crate `kernels` inside it, under an awkward path.
struct Project {
    folder: TempDir,
}

/// A kernel that stores `value`.
fn kernel_source(value: &str) -> String {
    format!(
        "#![no_std]
        #[cfg(target_arch = \"nvptx64\")]
        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo) -> ! {{ loop {{}} }}

        #[cfg(target_arch = \"nvptx64\")]
        #[unsafe(no_mangle)]
        unsafe extern \"ptx-kernel\" fn store(out: *mut u32) {{ unsafe {{ *out = {value} }} }}"
    )
}

impl Project {
    fn new() -> Self {
        toolchain::ensure_rust_src().unwrap();
        let project = Self { folder: TempDir::with_prefix("my é, project ").unwrap() };
        project.write_app(r#"{ path = "kernels" }"#, "");
        project.write("src/lib.rs", "");
        project.write(
            "kernels/Cargo.toml",
            "[package]\nname = \"kernels\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\
             [features]\ndefault = [\"one\"]\none = []\ntwo = []\nfour = []",
        );
        project.write("kernels/src/lib.rs", &kernel_source("4321"));
        project
    }

    fn write_app(&self, dependency: &str, workspace: &str) {
        let text = format!(
            "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\
             [features]\nbig = [\"kernels/four\"]\n\
             [dependencies]\nkernels = {dependency}\n[workspace]\n{workspace}"
        );
        self.write("Cargo.toml", &text);
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// Adds a package in a folder of its name.
    fn add_package(&self, name: &str, rest_of_manifest: &str, source: &str) {
        let manifest = format!(
            "[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n{rest_of_manifest}"
        );
        self.write(&format!("{name}/Cargo.toml"), &manifest);
        self.write(&format!("{name}/src/lib.rs"), source);
    }

    fn builder(&self) -> Builder {
        let builder = Builder::new("kernels").manifest_path(self.path("Cargo.toml"));
        builder.target_dir(self.path("target/ptxkit"))
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
