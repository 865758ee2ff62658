//! The launch of a `#[kernel(safe)]`.

mod argument;
mod array;

use std::borrow::Cow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use ptxkit::Dim3;
use ptxkit::safe::SafeKernel;
use ptxkit_ptx::Signature;
use smallvec::SmallVec;

pub(crate) use self::argument::Encoding;
pub use self::array::{Array, ArrayMut};
use crate::argument::Encoder;
use crate::{Arguments, Error, Launch, Module, Stream};

/// PTX that is known to be the build step's, so that its marks can be believed.
pub(crate) struct Proofs {
    ptx: Cow<'static, str>,
    /// Of each kernel that has a proof. They are read at the first safe launch.
    fingerprints: OnceLock<Vec<Option<u64>>>,
    are_assumed: AtomicBool,
}

impl Proofs {
    pub fn of(ptx: impl Into<Cow<'static, str>>) -> Self {
        Self { ptx: ptx.into(), fingerprints: OnceLock::new(), are_assumed: AtomicBool::new(false) }
    }

    fn is_by_rust_cuda(&self) -> bool {
        self.ptx.trim_end().ends_with(ptxkit_ptx::safe::BY_RUST_CUDA)
    }

    fn fingerprint(&self, kernels: &[Signature], index: usize) -> Option<u64> {
        self.fingerprints.get_or_init(|| {
            let marks = ptxkit_ptx::safe::marks(&self.ptx);
            kernels.iter().map(|kernel| marks.get(kernel.name.as_str()).copied()).collect()
        })[index]
    }
}

impl Module {
    /// Starts a `#[kernel(safe)]` on the device's main stream, with a grid that covers its `Out`s.
    /// `arguments` is a tuple with one [`Argument`](crate::Argument) for each parameter but the `Block` and
    /// any `Scratch`. [`Array`] has an example.
    ///
    /// # Errors
    /// [`Error::Launch`], before anything runs, if the kernel has no `Out`, or if this module does not come
    /// from [`include_kernels!`](crate::include_kernels) and hold the kernel with its proof. The simulator
    /// also reports the kernel's own failure here.
    #[track_caller]
    pub fn run<P>(
        &self,
        kernel: impl FnOnce() -> SafeKernel<P>,
        arguments: impl Arguments<P>,
    ) -> Result<(), Error> {
        self.run_on(self.main_stream(), kernel(), None, arguments)
    }

    /// As [`run`](Self::run), for a kernel that has no `Out`. Every grid is sound for it.
    /// [`Appender`](ptxkit::safe::Appender) has an example.
    #[track_caller]
    pub fn run_blocks<P>(
        &self,
        kernel: impl FnOnce() -> SafeKernel<P>,
        grid: impl Into<Dim3>,
        arguments: impl Arguments<P>,
    ) -> Result<(), Error> {
        self.run_on(self.main_stream(), kernel(), Some(grid.into()), arguments)
    }

    /// Lets [`run`](Self::run) start the safe kernels of a module that Rust-CUDA has compiled, which have no
    /// proof. It changes nothing for any other module.
    ///
    /// # Safety
    /// Each safe kernel that is started through this module or a clone must be the very one that it was built
    /// from, and must pass its proof. A build of the same source with stock rustc shows that.
    pub unsafe fn assume_proved(&self) {
        if let Some(proofs) = self.proofs().filter(|it| it.is_by_rust_cuda()) {
            proofs.are_assumed.store(true, Ordering::Relaxed);
        }
    }

    #[inline]
    fn require_proof<P>(&self, kernel: SafeKernel<P>, index: usize) -> Result<(), Error> {
        let why = match self.proofs().map(|proofs| proofs.fingerprint(self.kernels(), index)) {
            Some(Some(fingerprint)) if fingerprint == kernel.fingerprint() => return Ok(()),
            Some(Some(_)) => {
                "the module's kernel of that name has other parameters: load the right crate's"
            }
            Some(None)
                if self.proofs().is_some_and(|it| it.are_assumed.load(Ordering::Relaxed)) =>
            {
                return Ok(());
            }
            Some(None) if self.proofs().is_some_and(Proofs::is_by_rust_cuda) => {
                "Rust-CUDA compiled it, and the proof needs stock rustc's LLVM: build with that, or call \
                 `Module::assume_proved`"
            }
            Some(None) => "the module has no proof of it: build it with `#[kernel(safe)]`",
            None => "its module was loaded from mere text: load `include_kernels!` instead",
        };
        Err(Error::Launch(format!("`{}` cannot be launched safely, since {why}", kernel.name())))
    }

    #[track_caller]
    fn run_on<P>(
        &self,
        stream: &Stream,
        kernel: SafeKernel<P>,
        grid: Option<Dim3>,
        arguments: impl Arguments<P>,
    ) -> Result<(), Error> {
        let index = self.index_of_typed(*kernel)?;
        self.require_proof(kernel, index)?;
        let block = self.kernels()[index].required_block.unwrap_or([1; 3]);
        let mut encoder = Encoder::new(Some(stream), kernel.name());
        encoder.safe.threads = Some(block.iter().product::<u32>() as usize);
        arguments.encode(&mut encoder)?;

        let refuse = |why: &str| Error::Launch(format!("`{}` {why}", kernel.name()));
        let grid = match (grid, encoder.safe.cover.map(|cover| cover.blocks.map(u32::try_from))) {
            (Some(grid), None) => grid,
            (None, Some([Ok(x), Ok(y)])) => [x, y, 1].into(),
            (None, Some(_)) => {
                return Err(refuse("has an output that needs more blocks than a grid has"));
            }
            (None, None) => {
                return Err(refuse("has no `Out` to take its grid from: use `run_blocks`"));
            }
            (Some(_), Some(_)) => return Err(refuse("takes its grid from its `Out`: use `run`")),
        };
        let launch = Launch::blocks(grid).dynamic_shared(kernel.shared_bytes());
        let mut parameters = SmallVec::<[&[u8]; 24]>::new();
        parameters.extend(encoder.parameters.iter());
        // SAFETY: the build has proved the kernel for any arguments of these types, which are borrowed from
        // this device, and for any grid with the dimensions of its layouts. It is not a dependent launch.
        unsafe { self.start(stream, index, launch, &parameters, &encoder.accesses) }
    }
}

impl Stream {
    /// [`Module::run`] on this stream.
    #[track_caller]
    pub fn run<P>(
        &self,
        module: &Module,
        kernel: impl FnOnce() -> SafeKernel<P>,
        arguments: impl Arguments<P>,
    ) -> Result<(), Error> {
        module.run_on(self, kernel(), None, arguments)
    }

    /// [`Module::run_blocks`] on this stream.
    #[track_caller]
    pub fn run_blocks<P>(
        &self,
        module: &Module,
        kernel: impl FnOnce() -> SafeKernel<P>,
        grid: impl Into<Dim3>,
        arguments: impl Arguments<P>,
    ) -> Result<(), Error> {
        module.run_on(self, kernel(), Some(grid.into()), arguments)
    }
}
