use ptxkit_sim::Simulator;

use super::Simulated;
use crate::Device;

impl Device {
    /// Lends the simulator behind this device to `act`, or returns `None` on a card. That is the way to the
    /// findings that a launch went on after, to its profile, and to the outcomes of its seeds.
    ///
    /// `act` must not use this device, or it waits for ever.
    ///
    /// ```
    /// use ptxkit_host::{Device, sim::Settings};
    ///
    /// let device = Device::simulator(Settings::default().seeds(16));
    /// assert_eq!(device.with_simulator(|simulator| simulator.settings().seeds), Some(16));
    /// ```
    pub fn with_simulator<R>(&self, act: impl FnOnce(&mut Simulator) -> R) -> Option<R> {
        Some(act(&mut self.backend().simulator()?.downcast_ref::<Simulated>()?.lock().simulator))
    }
}
