//! `core::fmt` writes in a kernel what it writes on the host.

use anyhow::Result;
use ptxkit_check_kernels::formatting::of_fmt;

use super::language::compare;
use crate::Rig;
use crate::check::checks;

checks!(numbers_text_and_structs @ 80);

fn numbers_text_and_structs(rig: &Rig) -> Result<()> {
    compare(rig, &of_fmt::PROBES, 50)
}
