use std::fmt;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use ptxkit::launch::Kernel;
use ptxkit_ptx::{LaunchShape, Signature};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::argument::Encoder;
use crate::backend::Loaded;
use crate::deprecated::OldSignatures;
use crate::kernels::Embedded;
use crate::safe::Proofs;
use crate::stream::{Access, Call};
use crate::{Arguments, Device, Error, Launch, Resources, Stream};

/// PTX that is loaded on a [`Device`], for all its streams. Clones share it, and dropping the last one waits
/// for the device's queued work.
///
/// ```
/// # let device = ptxkit_host::Device::simulator(Default::default());
/// let module = device.load(".version 8.0 .target sm_80 .entry idle() .reqntid 128 { ret; }")?;
/// assert_eq!(module.kernel("idle")?.required_block, Some([128, 1, 1]));
/// assert!(module.kernel("busy").is_err());
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
#[derive(Clone)]
pub struct Module(pub(crate) Arc<Code>);

pub(crate) struct Code {
    loaded: ManuallyDrop<Box<dyn Loaded>>,
    signatures: Vec<Signature>,
    indices: FxHashMap<String, usize>,
    pub old_signatures: OldSignatures,
    /// Whether its `.target` has `griddepcontrol`. An older build never waits for the kernel before
    /// it, whatever card it runs on, and so must not start early.
    can_depend: bool,
    main_stream: Stream,
    proofs: Option<Proofs>,
}

impl Module {
    pub(crate) fn load(
        device: &Device,
        ptx: &str,
        embedded: Option<Embedded>,
        proofs: Option<Proofs>,
    ) -> Result<Self, Error> {
        let (loaded, signatures) = device.backend().clone().load(ptx, embedded)?;
        Ok(Self(Arc::new(Code {
            loaded: ManuallyDrop::new(loaded),
            indices: signatures.iter().map(|it| it.name.clone()).zip(0..).collect(),
            signatures,
            old_signatures: OldSignatures::default(),
            can_depend: crate::target::target(ptx).is_some_and(|(sm, _)| sm >= 90),
            main_stream: device.main_stream(),
            proofs,
        })))
    }

    /// The device that it is loaded on.
    pub fn device(&self) -> &Device {
        self.0.main_stream.device()
    }

    pub(crate) fn main_stream(&self) -> &Stream {
        &self.0.main_stream
    }

    pub(crate) fn proofs(&self) -> Option<&Proofs> {
        self.0.proofs.as_ref()
    }

    /// What each of its kernels asks of a launch.
    pub fn kernels(&self) -> &[Signature] {
        &self.0.signatures
    }

    /// Starts a `#[kernel]` on the device's main stream. `arguments` is a tuple with one
    /// [`Argument`](crate::Argument) for each parameter that is not a token.
    ///
    /// ```
    /// # let device = ptxkit_host::Device::simulator(Default::default());
    /// use ptxkit::prelude::*;
    /// use ptxkit_host::Launch;
    ///
    /// #[kernel]
    /// pub fn store(_: Block<1>, out: Global<u32>, value: u32) {
    ///     // SAFETY: the launch has one thread.
    ///     unsafe { out.write(value) };
    /// }
    ///
    /// # let module = device.load(
    /// #     ".version 8.0 .target sm_80 .address_size 64
    /// #     .entry store(.param .u64 out, .param .u32 value) .reqntid 1 {
    /// #         .reg .b32 %value; .reg .b64 %out;
    /// #         ld.param.u64 %out, [out];
    /// #         ld.param.u32 %value, [value];
    /// #         st.u32 [%out], %value;
    /// #     }",
    /// # )?;
    /// let mut out = device.alloc::<u32>(1)?;
    /// // SAFETY: the module holds this kernel, and one thread runs it.
    /// unsafe { module.launch(store, Launch::blocks(1), (&mut out, 7))? };
    /// assert_eq!(out.to_vec()?, [7]);
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Launch`], before anything runs, if the shape or the arguments differ from what the
    /// PTX declares. The simulator also reports the kernel's own failure here.
    ///
    /// # Safety
    /// - This module's PTX must have been built from this very kernel. Only its name and the sizes
    ///   of its parameters are checked.
    /// - The launch must keep [the promises that every launch makes](ptxkit::launch), which include
    ///   the kernel's own `# Safety` section.
    /// - Any memory that the kernel uses and that no [`Buffer`](crate::Buffer) owns must stay
    ///   allocated until the kernel has ended. On a card, that can be after this call returns.
    /// - So must memory that the kernel reaches only through an address inside another argument, if it is
    ///   [`Pinned`](crate::Pinned) or from [`Stream::alloc`]. The host must not touch it meanwhile.
    /// - While the kernel runs, other work must not conflict with it. ptxkit sees to that for the memory of
    ///   the arguments, and for work that was queued through the same `Device`.
    #[track_caller]
    pub unsafe fn launch<P>(
        &self,
        kernel: impl FnOnce() -> Kernel<P>,
        launch: Launch,
        arguments: impl Arguments<P>,
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { self.launch_on(&self.0.main_stream, kernel(), launch, arguments) }
    }

    /// # Safety
    /// As for `launch`.
    #[track_caller]
    pub(crate) unsafe fn launch_on<P>(
        &self,
        stream: &Stream,
        kernel: Kernel<P>,
        launch: Launch,
        arguments: impl Arguments<P>,
    ) -> Result<(), Error> {
        let index = self.index_of_typed(kernel)?;
        let mut encoder = Encoder::new(Some(stream), kernel.name());
        arguments.encode(&mut encoder)?;
        let mut parameters = SmallVec::<[&[u8]; 24]>::new();
        parameters.extend(encoder.parameters.iter());
        stream.note_unsafe_launch();
        // SAFETY: the caller's promise.
        unsafe { self.start(stream, index, launch, &parameters, &encoder.accesses) }
    }

    /// Starts any kernel, by name, with the bytes of each of its PTX parameters.
    ///
    /// ```
    /// # let device = ptxkit_host::Device::simulator(Default::default());
    /// use ptxkit_host::Launch;
    ///
    /// let module = device.load(
    ///     ".version 8.0 .target sm_80 .address_size 64
    ///     .entry store(.param .u64 out, .param .u32 value) .reqntid 1 {
    ///         .reg .b32 %value; .reg .b64 %out;
    ///         ld.param.u64 %out, [out];
    ///         ld.param.u32 %value, [value];
    ///         st.u32 [%out], %value;
    ///     }",
    /// )?;
    /// let out = device.alloc::<u32>(1)?;
    /// let arguments: [&[u8]; 2] = [&out.address().to_le_bytes(), &7_u32.to_le_bytes()];
    /// // SAFETY: the kernel writes one `u32` at that address, and nothing else uses the buffer.
    /// unsafe { module.launch_raw("store", Launch::blocks(1), &arguments)? };
    /// assert_eq!(out.to_vec()?, [7]);
    /// # Ok::<(), ptxkit_host::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`launch`](Self::launch).
    ///
    /// # Safety
    /// Only the number and the sizes of the arguments are checked. Each must be a valid value for
    /// its parameter, and each address must point to device memory that the kernel may use as it
    /// does. The conditions of [`launch`](Self::launch) apply too, and here the kernel reaches all its
    /// memory only through addresses.
    #[track_caller]
    pub unsafe fn launch_raw(
        &self,
        name: &str,
        launch: Launch,
        arguments: &[&[u8]],
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { self.0.main_stream.launch_raw(self, name, launch, arguments) }
    }

    /// # Safety
    /// As for `launch_raw`, but that the kernel may also make `accesses`.
    #[track_caller]
    pub(crate) unsafe fn start(
        &self,
        stream: &Stream,
        index: usize,
        launch: Launch,
        arguments: &[&[u8]],
        accesses: &[Access],
    ) -> Result<(), Error> {
        stream.require_own(self.device(), "the module")?;
        let shape = self.resolve(index, launch, arguments)?;
        if launch.is_empty() {
            return Ok(());
        }
        let Code { loaded, signatures, .. } = &*self.0;
        loaded.prepare(index, &shape)?;
        let call = Call::here("a kernel");
        // SAFETY: it was just checked and prepared; the rest is the caller's promise.
        let launch = |stream| unsafe { loaded.launch(stream, index, &shape, arguments) };
        let outcome = stream.submit(accesses, call, launch);
        if outcome.as_ref().err().is_none_or(Error::is_kernel_failure) {
            self.device().note_launch(&signatures[index].name);
        }
        outcome.and_then(|()| stream.after_launch(&self.0, accesses, call))
    }

    /// Compares a [`launch_raw`](Self::launch_raw) with what the PTX declares, and runs nothing.
    pub fn check_raw(&self, name: &str, launch: Launch, arguments: &[&[u8]]) -> Result<(), Error> {
        self.resolve(self.index_of(name)?, launch, arguments).map(drop)
    }

    /// The registers, memory and occupancy of such a launch. The simulator has none of these.
    ///
    /// This also loads the kernel, if that has not happened yet. For a typed kernel `sum`, the name is
    /// `sum().name()`.
    #[doc(alias("occupancy", "registers", "spills", "cudaFuncGetAttributes"))]
    pub fn resources(&self, name: &str, launch: Launch) -> Result<Option<Resources>, Error> {
        let index = self.index_of(name)?;
        let zeros: Vec<Vec<u8>> =
            self.kernels()[index].parameters.iter().map(|it| vec![0; it.size]).collect();
        let shape =
            self.resolve(index, launch, &Vec::from_iter(zeros.iter().map(Vec::as_slice)))?;
        self.0.loaded.prepare(index, &shape)?;
        self.0.loaded.resources(index, &shape)
    }

    #[inline]
    fn resolve(
        &self,
        index: usize,
        launch: Launch,
        arguments: &[&[u8]],
    ) -> Result<LaunchShape, Error> {
        let signature = &self.0.signatures[index];
        let mut resolved = launch.resolve(signature)?;
        resolved.dependent &= self.0.can_depend;
        signature.check(&resolved, arguments)?;
        Ok(resolved)
    }

    /// The address and the size of a variable, for the command line.
    #[doc(hidden)]
    pub fn variable(&self, name: &str) -> Option<(u64, usize)> {
        self.0.loaded.variable(name)
    }

    /// What the kernel with this name asks of a launch.
    pub fn kernel(&self, name: &str) -> Result<&Signature, Error> {
        Ok(&self.kernels()[self.index_of(name)?])
    }

    #[inline]
    pub(crate) fn index_of_typed<P>(&self, kernel: Kernel<P>) -> Result<usize, Error> {
        let name = kernel.name();
        self.index_of(name).map_err(|error| match kernel.min_arch() {
            None => error,
            Some(arch) => Error::Launch(format!(
                "`{name}` is not in this module: it needs a card and a build for {arch}"
            )),
        })
    }

    #[inline]
    pub(crate) fn index_of(&self, name: &str) -> Result<usize, Error> {
        const SHOWN: usize = 12;
        self.0.indices.get(name).copied().ok_or_else(|| {
            let names: Vec<&str> =
                self.kernels().iter().map(|kernel| kernel.name.as_str()).collect();
            let more = if names.len() > SHOWN { " and more" } else { "" };
            let shown = &names[..names.len().min(SHOWN)];
            Error::Launch(format!("the module has no kernel {name:?}; it has {shown:?}{more}"))
        })
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        if self.main_stream.device().settle() {
            // SAFETY: nothing uses it after this.
            unsafe { ManuallyDrop::drop(&mut self.loaded) }
        }
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Module({} kernels on {})", self.kernels().len(), self.device().name())
    }
}
