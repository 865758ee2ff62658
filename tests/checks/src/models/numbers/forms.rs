//! Each arithmetic function against the instruction that it stands for, as the simulator's ALU
//! defines that. The ALU is written from the ISA, and shares no code with `ptxkit`.

use anyhow::{Context, Result};
use ptxkit::launch::Instance;
use ptxkit_alu::Operation;
use ptxkit_check_kernels::numbers::forms::{self as kernels, Case, Table, Visitor, run_table};
use ptxkit_host::Launch;

use super::operands;
use super::tolerance::{Nans, agrees, no_faults};
use crate::Rig;
use crate::check::checks;

checks![typed_layer @ 75, raw_integers @ 75, raw_floats @ 75, raw_floats_of_sm80 @ 80, raw_fp8 @ 89, raw_floats_of_sm90 @ 90];

struct Opcodes(Vec<String>);

impl Visitor for Opcodes {
    fn form(&mut self, opcode: &[&str], _: impl Fn([u64; 4]) -> [u64; 2]) {
        self.0.push(opcode.concat());
    }
}

/// Does what a thread of the kernel does.
struct OnHost<'a>(std::slice::IterMut<'a, Case>);

impl Visitor for OnHost<'_> {
    fn form(&mut self, _: &[&str], function: impl Fn([u64; 4]) -> [u64; 2]) {
        let case = self.0.next().expect("there is a case for each form");
        case.results = function(case.sources);
    }
}

/// The first fault in one form's cases.
fn fault(operation: Operation, cases: &[Case]) -> Option<String> {
    cases.chunks(32).find_map(|warp| {
        let sources = [0, 1, 2, 3].map(|at| std::array::from_fn(|lane| warp[lane].sources[at]));
        let mut results = [[0; 32]; 2];
        operation.run(&sources.each_ref(), &mut results, u32::MAX);
        warp.iter().enumerate().find_map(|(lane, case)| {
            let carry = if operation.writes_carry() { results[1][lane] } else { 0 };
            let sources = &case.sources[..operation.sources().len()];
            let wanted = results[0][lane];
            let is_right = agrees(operation, sources, case.results[0], wanted, Nans::Alike);
            (!is_right || case.results[1] != carry).then(|| {
                format!(
                    "{operation:?} of {sources:x?}: {:x?}, not {:x?}",
                    case.results,
                    [wanted, carry]
                )
            })
        })
    })
}

fn compare(operations: &[Operation], cases: &[Case]) -> Result<()> {
    let faults = operations.iter().enumerate().filter_map(|(form, &operation)| {
        let own: Vec<Case> = cases[form..].iter().step_by(operations.len()).copied().collect();
        fault(operation, &own)
    });
    no_faults(&faults.collect::<Vec<_>>(), operations.len())
}

/// Runs a table on the device, and gives its operations and their cases.
fn on_device<T: Table>(rig: &Rig) -> Result<(Vec<Operation>, Vec<Case>)>
where
    run_table<T>: Instance,
{
    let mut opcodes = Opcodes(Vec::new());
    T::visit(&mut opcodes);
    let decode =
        |opcode: &String| ptxkit_alu::decode(opcode).with_context(|| format!("no `{opcode}`"));
    let operations = opcodes.0.iter().map(decode).collect::<Result<Vec<_>>>()?;

    let forms = operations.len();
    let threads = rig.scaled(5120, 1024);
    let mut rng = rig.rng();
    let mut cases = vec![Case { sources: [0; 4], results: [!0; 2] }; forms * threads];
    for (form, operation) in operations.iter().enumerate() {
        for (thread, row) in
            operands::rows(&mut rng, operation.sources(), threads).iter().enumerate()
        {
            cases[thread * forms + form].sources[..row.len()].copy_from_slice(row);
        }
    }
    let mut buffer = rig.upload(&cases)?;
    rig.launch(run_table::<T>, Launch::threads(threads), (forms, &mut buffer))?;
    compare(&operations, &buffer.to_vec()?)?;
    Ok((operations, cases))
}

fn also_on_host<T: Table>((operations, mut cases): (Vec<Operation>, Vec<Case>)) -> Result<()> {
    cases.chunks_mut(operations.len()).for_each(|row| T::visit(&mut OnHost(row.iter_mut())));
    compare(&operations, &cases).context("on the host")
}

fn typed_layer(rig: &Rig) -> Result<()> {
    also_on_host::<kernels::Typed>(on_device::<kernels::Typed>(rig)?)
}

fn raw_integers(rig: &Rig) -> Result<()> {
    also_on_host::<kernels::Integers>(on_device::<kernels::Integers>(rig)?)
}

fn raw_floats(rig: &Rig) -> Result<()> {
    on_device::<kernels::Floats>(rig).map(drop)
}

fn raw_floats_of_sm80(rig: &Rig) -> Result<()> {
    on_device::<kernels::FloatsSm80>(rig).map(drop)
}

fn raw_fp8(rig: &Rig) -> Result<()> {
    on_device::<kernels::FloatsSm89>(rig).map(drop)
}

fn raw_floats_of_sm90(rig: &Rig) -> Result<()> {
    on_device::<kernels::FloatsSm90>(rig).map(drop)
}
