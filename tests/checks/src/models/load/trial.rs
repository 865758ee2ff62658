//! Runs a kernel and its twins under each load, and judges their counts.

use std::fmt::Write;

use anyhow::{Context, Result, bail, ensure};
use ptxkit_check_kernels::load::stress::{Load, PERIOD, Stage, WORDS, word_of};
use ptxkit_host::sim::FindingKind::{self, DataRace, InFlight};
use ptxkit_host::{Buffer, Error, Launch};

use crate::{Rig, Verdict};

const IDLE: Load = Load { turns: 0, conflicts: 0, atomics: 0, traffic: 0, pauses: 0, seed: 0 };
const ALL: Load = Load { conflicts: 5, atomics: 1, traffic: 1, pauses: 2047, ..IDLE };

/// Which load shows a fault differs from one fault to the next, and all together can hide one.
const LOADS: [(&str, Load); 6] = [
    ("full grid", IDLE),
    ("conflicts", Load { conflicts: 5, ..IDLE }),
    ("atomics", Load { atomics: 1, ..IDLE }),
    ("traffic", Load { traffic: 1, conflicts: 3, ..IDLE }),
    ("pauses", Load { pauses: 2047, conflicts: 4, ..IDLE }),
    ("all", ALL),
];

/// One form of a kernel.
pub struct Form<K> {
    pub name: &'static str,
    pub kernel: K,
}

/// A wrong twin, which shows that the load would bring a fault out.
pub struct Control<K> {
    pub form: Form<K>,
    /// What the simulator says of it, unless it cannot see this fault.
    pub finding: Option<FindingKind>,
}

/// The arguments that every kernel takes, for one launch.
pub struct Trial<'a> {
    pub launch: Launch,
    pub blocks: usize,
    pub load: Load,
    pub traffic: &'a mut Buffer<u32>,
    pub counts: &'a mut Buffer<[u64; 2]>,
}

/// The data of each turn.
pub fn stages() -> Vec<Stage> {
    (0..PERIOD).map(|turn| [word_of(turn); WORDS]).collect()
}

/// Four blocks for each multiprocessor, which is more than fit; on the simulator, one cluster.
pub fn blocks(rig: &Rig) -> usize {
    rig.scaled(4 * rig.device.multiprocessors() as usize, 2)
}

/// Launches forms of one kernel.
pub struct Judge<'a, Run> {
    rig: &'a Rig,
    traffic: Buffer<u32>,
    run: Run,
}

impl<'a, Run> Judge<'a, Run> {
    pub fn new<K>(rig: &'a Rig, run: Run) -> Result<Self>
    where
        Run: FnMut(K, Trial<'_>) -> Result<(), Error>,
    {
        // On a card it is several times the L2 cache.
        Ok(Self { rig, traffic: rig.zeroed(rig.scaled(64 << 20, 1 << 10))?, run })
    }

    /// The wrong reads and all reads of one launch.
    fn count<K>(&mut self, kernel: K, load: Load) -> Result<[u64; 2], Error>
    where
        Run: FnMut(K, Trial<'_>) -> Result<(), Error>,
    {
        let rig = self.rig;
        let mut counts = self.rig.zeroed(1)?;
        let load = Load { turns: rig.scaled(1024, 8), seed: rig.seed as u32, ..load };
        let blocks = blocks(rig);
        let traffic = &mut self.traffic;
        let launch = Launch::blocks(blocks as u32);
        (self.run)(kernel, Trial { launch, blocks, load, traffic, counts: &mut counts })?;
        Ok(counts.to_vec()?[0])
    }

    /// Adds a form's row to the table, and gives its wrong reads.
    fn row<K: Copy>(&mut self, form: &Form<K>, table: &mut String) -> Result<u64>
    where
        Run: FnMut(K, Trial<'_>) -> Result<(), Error>,
    {
        let mut all_wrong = 0;
        let mut all_reads = 0;
        write!(table, "\n{:<34}", form.name)?;
        for (name, load) in LOADS {
            let [wrong, reads] = self.count(form.kernel, load).context(form.name)?;
            ensure!(reads > 0, "`{}` read nothing under the load `{name}`", form.name);
            write!(table, "{wrong:>11}")?;
            (all_wrong, all_reads) = (all_wrong + wrong, all_reads + reads);
        }
        write!(table, "{all_reads:>12}")?;
        Ok(all_wrong)
    }

    /// Passes if no form of `right` reads a wrong word, and the control does.
    pub fn verdict<K: Copy>(mut self, right: &[Form<K>], control: Control<K>) -> Result<Verdict>
    where
        Run: FnMut(K, Trial<'_>) -> Result<(), Error>,
    {
        if self.rig.is_simulated() {
            return self.simulate(right, control);
        }
        let mut table = format!("{:<34}", "wrong reads under each load");
        LOADS.iter().try_for_each(|(name, _)| write!(table, "{name:>11}"))?;
        write!(table, "{:>12}", "of all")?;
        let mut broken = Vec::new();
        for form in right {
            broken.extend((self.row(form, &mut table)? > 0).then_some(form.name));
        }
        let caught = self.row(&control.form, &mut table)?;
        ensure!(broken.is_empty(), "wrong data was read by: {}\n{table}", broken.join("; "));
        Ok(match caught {
            0 => Verdict::Inconclusive(format!("the control never goes wrong here\n{table}")),
            _ => Verdict::Passed(table),
        })
    }

    /// The simulator needs no load to see a fault. One is there so that its code runs too.
    fn simulate<K: Copy>(mut self, right: &[Form<K>], control: Control<K>) -> Result<Verdict>
    where
        Run: FnMut(K, Trial<'_>) -> Result<(), Error>,
    {
        for form in right {
            let [wrong, reads] = self.count(form.kernel, ALL).context(form.name)?;
            ensure!(wrong == 0 && reads > 0, "{}: {wrong} of {reads} reads are wrong", form.name);
        }
        let Control { form: Form { name, kernel }, finding } = control;
        let Some(kind) = finding else {
            return Ok(Verdict::Inconclusive(format!(
                "the simulator cannot see this fault: {name}"
            )));
        };
        // An access that comes too early for a copy is a plain race if it comes before the copy's start.
        let is_expected = |found| found == kind || (kind, found) == (InFlight, DataRace);
        match self.count(kernel, IDLE) {
            Err(error) if error.findings().first().is_some_and(|found| is_expected(found.kind)) => {
                Ok(().into())
            }
            other => bail!("{name}: expected the finding `{kind}`, and got {other:?}"),
        }
    }
}
