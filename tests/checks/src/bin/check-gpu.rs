//! The worker of `cargo xtask test-gpu`. It makes its context and its stream with `cust`.

use cust::context::Context;
use cust::stream::{Stream, StreamFlags};
use ptxkit_host::Device;

fn open() -> anyhow::Result<Device> {
    cust::init(cust::CudaFlags::empty())?;
    let context = Context::new(cust::device::Device::get_device(0)?)?;
    Ok(Device::from_cust(context, Stream::new(StreamFlags::NON_BLOCKING, None)?)?)
}

fn main() {
    ptxkit_checks::work(|_| open());
}
