//! Launches each kernel through `cust`, and compares its results with the CPU's.

mod plain;
mod typed;

use std::env;
use std::error::Error;
use std::fmt::Debug;
use std::process::{Command, ExitCode};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;
type Check<Gpu> = (&'static str, fn(&Gpu) -> Result);

fn values(len: usize) -> Vec<u32> {
    (1..=len as u32).map(|i| i.wrapping_mul(0x9e37_79b1).rotate_left(13)).collect()
}

fn compare<T: PartialEq + Debug>(found: &[T], expected: impl IntoIterator<Item = T>) -> Result {
    let expected: Vec<T> = expected.into_iter().collect();
    assert_eq!(found.len(), expected.len());
    match (0..found.len()).find(|&i| found[i] != expected[i]) {
        Some(i) => Err(format!("item {i} is {:?}, not {:?}", found[i], expected[i]).into()),
        None => Ok(()),
    }
}

/// Says whether all have passed.
fn run_checks<Gpu>(gpu: &Gpu, checks: &[Check<Gpu>]) -> bool {
    let mut failed = 0;
    for (name, check) in checks {
        match check(gpu) {
            Ok(()) => println!("ok      {name}"),
            Err(error) => {
                println!("FAILED  {name}: {error}");
                failed += 1;
            }
        }
    }
    println!("{} passed, {failed} failed", checks.len() - failed);
    failed == 0
}

/// Each part ends with a trap, after which its process cannot use the card.
fn in_own_process(part: &str) -> Result<bool> {
    Ok(Command::new(env::current_exe()?).arg(part).status()?.success())
}

fn run() -> Result<bool> {
    match env::args().nth(1).as_deref() {
        Some("plain") => plain::check_all(),
        Some("typed") => typed::check_all(),
        None => Ok(in_own_process("plain")? & in_own_process("typed")?),
        Some(_) => Err("give `plain`, `typed`, or nothing for both".into()),
    }
}

fn main() -> ExitCode {
    match run() {
        Ok(has_passed) => ExitCode::from(u8::from(!has_passed)),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
