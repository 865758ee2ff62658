//! The worker of `cargo xtask verify`, where there is no card.

use ptxkit_host::Device;
use ptxkit_host::sim::Settings;

fn main() {
    ptxkit_checks::work(|seed| Ok(Device::simulator(Settings::default().seed(seed))));
}
