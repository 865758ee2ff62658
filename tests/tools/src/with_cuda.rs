//! Tests that need nvcc or ptxas. The standard harness cannot skip a test once it is running.

use std::sync::LazyLock;

use libtest_mimic::{Arguments, Completion, Trial};
use ptxkit_build::toolchain::{Cuda, ensure_cuda};

static CUDA: LazyLock<Result<Cuda, String>> =
    LazyLock::new(|| ensure_cuda().map_err(|error| error.to_string()));

/// A test's name and its body, which panics to fail.
pub type Test = (&'static str, fn());

/// Lists a module's tests as `TESTS`.
#[macro_export]
macro_rules! tests_with_cuda {
    ($($name:ident),* $(,)?) => {
        pub const TESTS: &[$crate::with_cuda::Test] =
            &[$((concat!(module_path!(), "::", stringify!($name)), $name)),*];
    };
}

/// The `main` of a suite. Where CUDA is neither installed nor can be, every test is skipped.
pub fn run(tests: &[&[Test]]) -> ! {
    let trials = tests.concat().into_iter().map(|(path, body)| {
        Trial::ignorable_test(path.split_once("::").map_or(path, |(_, name)| name), move || {
            Ok(match &*CUDA {
                Ok(_) => {
                    body();
                    Completion::Completed
                }
                Err(_) => Completion::ignored_with("it needs the CUDA toolkit"),
            })
        })
    });
    let conclusion = libtest_mimic::run(&Arguments::from_args(), trials.collect());
    if let Some(Err(why)) = LazyLock::get(&CUDA) {
        eprintln!("{why}");
    }
    conclusion.exit()
}
