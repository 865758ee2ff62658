use std::fmt;
use std::mem::ManuallyDrop;

use ptxkit::launch::Kernel;
use ptxkit_ptx::{LaunchShape, Signature};

use crate::argument::Encoder;
use crate::backend::Loaded;
use crate::deprecated::OldSignatures;
use crate::{Arguments, Device, Error, Launch};

/// PTX that is loaded on a [`Device`]. Dropping it waits for the device's queued work.
///
/// ```
/// # let device = ptxkit_host::Device::simulator(Default::default());
/// let module = device.load(".version 8.0 .target sm_80 .entry idle() .reqntid 128 { ret; }")?;
/// assert_eq!(module.kernel("idle")?.required_block, Some([128, 1, 1]));
/// assert!(module.kernel("busy").is_err());
/// # Ok::<(), ptxkit_host::Error>(())
/// ```
pub struct Module {
    loaded: ManuallyDrop<Box<dyn Loaded>>,
    signatures: Vec<Signature>,
    pub(crate) old_signatures: OldSignatures,
    /// Whether its `.target` has `griddepcontrol`. An older build never waits for the kernel before
    /// it, whatever card it runs on, and so must not start early.
    can_depend: bool,
    device: Device,
}

impl Module {
    pub(crate) fn load(device: &Device, ptx: &str) -> Result<Self, Error> {
        // The back end goes first, since its error is the fuller one.
        let loaded = device.0.clone().load(ptx)?;
        Ok(Self {
            signatures: ptxkit_ptx::signatures(ptx)?,
            old_signatures: OldSignatures::default(),
            loaded: ManuallyDrop::new(loaded),
            can_depend: crate::target::target(ptx).is_some_and(|(sm, _)| sm >= 90),
            device: device.clone(),
        })
    }

    /// The device that it is loaded on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// What each of its kernels asks of a launch.
    pub fn kernels(&self) -> &[Signature] {
        &self.signatures
    }

    /// Starts a `#[kernel]`. `arguments` is a tuple with one [`Argument`](crate::Argument) for each
    /// parameter that is not a token.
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
    /// - While the kernel runs, work on other streams must not touch the memory of its arguments.
    pub unsafe fn launch<P>(
        &self,
        kernel: impl FnOnce() -> Kernel<P>,
        launch: Launch,
        arguments: impl Arguments<P>,
    ) -> Result<(), Error> {
        let kernel = kernel();
        let name = kernel.name();
        if let (Some(arch), Err(_)) = (kernel.min_arch(), self.kernel(name)) {
            let why =
                format!("`{name}` is not in this module: it needs a card and a build for {arch}");
            return Err(Error::Launch(why));
        }
        let mut encoder = Encoder::new(&self.device, name);
        arguments.encode(&mut encoder)?;
        // SAFETY: the caller's promise.
        unsafe { self.launch_raw(name, launch, &encoder.parameters()) }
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
    /// does. The conditions of [`launch`](Self::launch) apply too.
    pub unsafe fn launch_raw(
        &self,
        name: &str,
        launch: Launch,
        arguments: &[&[u8]],
    ) -> Result<(), Error> {
        let resolved = self.resolve(name, launch, arguments)?;
        if launch.is_empty() {
            return Ok(());
        }
        // SAFETY: it was just checked; the rest is the caller's promise.
        let outcome = unsafe { self.loaded.launch(name, &resolved, arguments) };
        if outcome.as_ref().err().is_none_or(Error::is_kernel_failure) {
            self.device.note_launch(name);
        }
        outcome
    }

    /// Compares a [`launch_raw`](Self::launch_raw) with what the PTX declares, and runs nothing.
    pub fn check_raw(&self, name: &str, launch: Launch, arguments: &[&[u8]]) -> Result<(), Error> {
        self.resolve(name, launch, arguments).map(drop)
    }

    fn resolve(
        &self,
        name: &str,
        launch: Launch,
        arguments: &[&[u8]],
    ) -> Result<LaunchShape, Error> {
        let signature = self.kernel(name)?;
        let mut resolved = launch.resolve(signature)?;
        resolved.dependent &= self.can_depend;
        signature.check(&resolved, arguments)?;
        Ok(resolved)
    }

    /// What the kernel with this name asks of a launch.
    pub fn kernel(&self, name: &str) -> Result<&Signature, Error> {
        const SHOWN: usize = 12;
        self.signatures.iter().find(|signature| signature.name == name).ok_or_else(|| {
            let names: Vec<&str> =
                self.signatures.iter().map(|kernel| kernel.name.as_str()).collect();
            let more = if names.len() > SHOWN { " and more" } else { "" };
            let shown = &names[..names.len().min(SHOWN)];
            Error::Launch(format!("the module has no kernel {name:?}; it has {shown:?}{more}"))
        })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        if self.device.settle() {
            // SAFETY: nothing uses it after this.
            unsafe { ManuallyDrop::drop(&mut self.loaded) }
        }
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Module({} kernels on {})", self.signatures.len(), self.device.name())
    }
}
