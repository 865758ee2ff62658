//! The names of an earlier release still work.

#![allow(deprecated)]

use ptxkit_sim::{
    Error, Launch, Module, Parameter, Signature, Simulator, TensorMap, TensorType, signatures,
};

const PTX: &str = ".version 8.0 .target sm_90 .entry idle(.param .u32 count) .reqntid 2 { ret; }";

#[test]
fn a_launch_runs() -> Result<(), Error> {
    let mut simulator = Simulator::default();
    let module: Module = simulator.load(PTX)?;
    let launch @ Launch { block, .. } = Launch::new([1; 3], [2, 1, 1]).dynamic_shared(16);
    let run = simulator.launch(&module, "idle", &launch, &[&[0; 4]])?;
    assert_eq!(run.thread_instructions, u64::from(block[0]));
    Ok(())
}

#[test]
fn signatures_give_the_simulators_error() -> Result<(), Error> {
    assert!(matches!(signatures("no PTX"), Err(Error::Ptx { line: 1, column: 1, .. })));
    let mut signature: Signature = signatures(PTX)?.remove(0);
    let launch = Launch::new([1; 3], [3, 1, 1]);
    assert!(matches!(signature.check(&launch, &[&[0; 4]]), Err(Error::Launch(_))));
    signature.required_block = None;
    signature.check(&launch, &[&[0; 4]])?;

    let Signature { name, parameters, .. } = signature;
    let Parameter { size, type_name, .. } = parameters[0];
    assert_eq!((name.as_str(), size, type_name), ("idle", 4, "u32"));
    Ok(())
}

#[test]
fn a_tensor_map_encodes() {
    let map: TensorMap = TensorMap::new(TensorType::F32, 256);
    assert_ne!(map.encode(), [0; 128]);
}
