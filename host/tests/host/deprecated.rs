//! The names of an earlier release still work.

#![allow(deprecated)]

use ptxkit_host::{Device, Error, Launch, Shape, sim};

#[test]
fn a_shape_makes_a_launch() {
    assert_eq!(Launch::blocks(Shape::from((4, 2))), Launch::blocks([4, 2, 1]));
}

#[test]
fn a_module_gives_the_simulators_signatures() -> Result<(), Error> {
    let module = Device::simulator(Default::default()).load(include_str!("../add.ptx"))?;
    let all: &[sim::Signature] = module.signatures();
    let shape: &sim::Signature = module.signature("shape")?;
    assert_eq!(shape, &all[1]);
    assert!(matches!(module.signature("absent"), Err(Error::Launch(_))));

    let refusal: sim::Error = shape.check(&sim::Launch::new([1; 3], [1; 3]), &[]).unwrap_err();
    assert!(matches!(Error::from(refusal), Error::Launch(_)));
    Ok(())
}
