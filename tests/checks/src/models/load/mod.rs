//! Every way to order memory, on a card that is busy.
//!
//! An idle card runs most wrong kernels right. So each check also runs a wrong twin, as a control, and
//! is inconclusive if that never goes wrong. On the simulator the twin must give its finding.

/// Judges forms of a kernel: those that must be right, and then the control with the simulator's
/// finding. The arguments are those that follow the ones which all kernels here take.
macro_rules! judge {
    (
        $rig:expr, ($($argument:expr),*);
        $($name:literal => $right:expr,)+
        control $control:literal => $twin:expr, $finding:ident
    ) => {{
        use $crate::models::load::trial::{Control, Form, Judge};
        let judge = Judge::new($rig, |kernel, trial| {
            let arguments = (trial.load, trial.traffic, trial.counts, $($argument),*);
            $rig.launch(|| kernel, trial.launch, arguments)
        })?;
        let form = Form { name: concat!("control: ", $control), kernel: $twin };
        let finding = Some(ptxkit_host::sim::FindingKind::$finding);
        judge.verdict(&[$(Form { name: $name, kernel: $right }),+], Control { form, finding })
    }};
}

mod block;
mod cluster;
mod departures;
mod grid;
mod proxy;
mod trial;

use crate::Check;

pub fn all() -> Vec<Check> {
    [block::CHECKS, proxy::CHECKS, cluster::CHECKS, grid::CHECKS, departures::CHECKS].concat()
}
