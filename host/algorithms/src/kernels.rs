//! Finds the kernel of a generic step among the loaded modules, and launches it.

use std::any::type_name;

use ptxkit::launch::Kernel;
use ptxkit_host::{Argument, Error, Launch, Module, Stream};
use ptxkit_jobs::step::Step;

use crate::Algorithms;

/// What builds a step, for the message if it is missing.
#[derive(Clone, Copy)]
pub(crate) struct Wanted {
    feature: &'static str,
    job: &'static str,
    types: [&'static str; 2],
}

impl Wanted {
    /// Every build of `ptxkit-algorithms-device` has these.
    pub const BASICS: Self = Self { feature: "embed", job: "Basics", types: ["()"; 2] };

    /// An `Other` of `()` is left out.
    pub fn of<T, Other>(job: &'static str, feature: &'static str) -> Self {
        Self { feature, job, types: [type_name::<T>(), type_name::<Other>()] }
    }

    #[cold]
    fn error(self) -> Error {
        let Self { feature, job, types } = self;
        let types = Vec::from_iter(types.into_iter().filter(|&name| name != "()")).join(", ");
        Error::Launch(format!(
            "no kernel is loaded for `{job}<{types}>`: list that in `ptxkit_jobs::instances!` and call \
             `with_instances`, or for a built-in one, turn on ptxkit-algorithms's feature `{feature}` and that \
             of the item's type"
        ))
    }
}

pub(crate) struct Found<'a, S> {
    stream: &'a Stream,
    module: &'a Module,
    kernel: Kernel<(S,)>,
}

impl<S: Step> Found<'_, S> {
    /// # Safety
    /// The step's `# Safety` section holds, and each `RawSlice` is memory of this device that the job may use.
    pub unsafe fn launch(&self, launch: Launch, step: impl Argument<S>) -> Result<(), Error> {
        // SAFETY: the caller's promise, and whoever loaded the module has vouched for its kernels.
        unsafe { self.stream.launch(self.module, || self.kernel, launch, (step,)) }
    }
}

impl Algorithms {
    pub(crate) fn lookup<S: Step>(&self) -> Option<Found<'_, S>> {
        self.modules.iter().rev().find_map(|(module, instances)| {
            // The host's build of a crate can have features that the module's did not.
            let kernel =
                instances.kernels::<S>().find(|kernel| module.kernel(kernel.name()).is_ok())?;
            Some(Found { stream: &self.stream, module, kernel })
        })
    }

    /// A job finds its steps before it writes any output.
    pub(crate) fn find<S: Step>(&self, wanted: Wanted) -> Result<Found<'_, S>, Error> {
        self.lookup().ok_or_else(|| wanted.error())
    }

    /// A grid that is large enough for a step that takes any number of blocks.
    pub(crate) fn any_grid<S: Step>(&self, items: usize) -> Launch {
        let most = 32 * self.device().multiprocessors() as usize;
        Launch::blocks(items.div_ceil(S::THREADS as usize).clamp(1, most) as u32)
    }
}
