use ptxkit::prelude::*;

#[kernel]
pub fn exclusive(_out: &mut [u32]) {} //~ a kernel cannot take

#[kernel]
pub fn returns() -> u32 {} //~ a kernel returns nothing

#[kernel]
pub fn keeps(_input: &'static [u32]) {} //~ lives only as long as the launch

#[kernel]
pub fn generic<T: Plain>(_value: T) {} //~ instances(

#[kernel(instances(<u32>))]
pub fn built<T: Plain>(_value: T) {}

pub fn never_built() {
    built::<f32>(); //~ is not built
}

#[derive(Clone, Copy, Plain)]
pub struct Loose(u8, u32);
//@ error: repr(C)
