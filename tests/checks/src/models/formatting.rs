//! `core::fmt` writes in a kernel what it writes on the host.

use anyhow::Result;
use ptxkit_check_kernels::formatting::of_fmt;

use super::language::compare;
use crate::check::checks;
use crate::{Rig, Verdict};

checks!(numbers_text_and_structs @ 80);

fn numbers_text_and_structs(rig: &Rig) -> Result<Verdict> {
    compare(rig, &[of_fmt::PROBES], 50)
}
