//! Looks for a card, without being linked to CUDA.

use std::ffi::{CStr, c_char};

use anyhow::{Result, anyhow, bail, ensure};
use libloading::Library;

const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
const NO_DEVICE: i32 = 100;
const STUB_LIBRARY: i32 = 34;
const CAPABILITY_MAJOR: i32 = 75;
const CAPABILITY_MINOR: i32 = 76;

/// The NVIDIA driver.
#[derive(Debug)]
pub struct Driver(Library);

/// The first card.
#[derive(Clone, Debug)]
pub struct Card {
    /// Its product name.
    pub name: String,
    /// Its compute capability, such as 90.
    pub sm: u32,
    /// The newest CUDA release that its driver supports, such as 12040.
    pub cuda: u32,
}

/// Each version of PTX, and the CUDA release and the driver that first took it.
const PTX_RELEASES: [(&str, u32, u32); 18] = [
    ("7.0", 11000, 450),
    ("7.1", 11010, 455),
    ("7.2", 11020, 460),
    ("7.3", 11030, 465),
    ("7.4", 11040, 470),
    ("7.5", 11050, 495),
    ("7.6", 11060, 510),
    ("7.7", 11070, 515),
    ("7.8", 11080, 520),
    ("8.0", 12000, 525),
    ("8.1", 12010, 530),
    ("8.2", 12020, 535),
    ("8.3", 12030, 545),
    ("8.4", 12040, 550),
    ("8.5", 12050, 555),
    ("8.6", 12070, 565),
    ("8.7", 12080, 570),
    ("8.8", 12090, 575),
];

fn dotted(cuda: u32) -> String {
    format!("{}.{}", cuda / 1000, cuda % 1000 / 10)
}

/// Why a driver for this CUDA release cannot load the PTX, if it is too old for it.
pub fn too_old_for(ptx: &str, cuda: u32) -> Option<String> {
    let version = ptx.lines().find_map(|line| line.strip_prefix(".version "))?.trim();
    let &(_, needed, driver) = PTX_RELEASES.iter().find(|row| row.0 == version && row.1 > cuda)?;
    Some(format!(
        "its kernels are PTX {version}, which needs driver r{driver} (CUDA {}), and this one is for CUDA {}",
        dotted(needed),
        dotted(cuda)
    ))
}

/// Calls a function of the driver, and gives its status.
macro_rules! call {
    ($driver:expr, $name:literal($($argument:expr => $ty:ty),*)) => {
        // SAFETY: the types are those of the driver's API, and the pointers are to locals.
        unsafe { $driver.0.get::<unsafe extern "C" fn($($ty),*) -> i32>($name.as_bytes())?($($argument),*) }
    };
}

impl Driver {
    /// Loads it.
    pub fn find() -> Result<Self> {
        // SAFETY: loading the driver has no effect until it is called.
        let library = unsafe { Library::new(LIBRARY) };
        library
            .map(Self)
            .map_err(|_| anyhow!("no NVIDIA driver is installed ({LIBRARY} cannot be loaded)"))
    }

    /// The newest CUDA release that it supports, such as `13.0`.
    pub fn version(&self) -> Result<String> {
        self.cuda().map(dotted)
    }

    fn cuda(&self) -> Result<u32> {
        let mut version = 0;
        call!(self, "cuDriverGetVersion"(&mut version => *mut i32));
        Ok(version as u32)
    }

    /// The card that the checks would use.
    pub fn card(&self) -> Result<Card> {
        match call!(self, "cuInit"(0 => u32)) {
            0 => {}
            NO_DEVICE => {
                bail!("the NVIDIA driver finds no card (see `nvidia-smi` and CUDA_VISIBLE_DEVICES)")
            }
            STUB_LIBRARY => bail!("{LIBRARY} is only the toolkit's stub, not the NVIDIA driver"),
            status => bail!("the NVIDIA driver does not start (status {status}; see `nvidia-smi`)"),
        }
        let mut card = 0;
        let mut name = [0_u8; 256];
        let mut major = 0;
        let mut minor = 0;
        let statuses = [
            call!(self, "cuDeviceGet"(&mut card => *mut i32, 0 => i32)),
            call!(self, "cuDeviceGetName"(name.as_mut_ptr().cast() => *mut c_char, 255 => i32, card => i32)),
            call!(self, "cuDeviceGetAttribute"(&mut major => *mut i32, CAPABILITY_MAJOR => i32, card => i32)),
            call!(self, "cuDeviceGetAttribute"(&mut minor => *mut i32, CAPABILITY_MINOR => i32, card => i32)),
        ];
        ensure!(
            statuses == [0; 4],
            "the NVIDIA driver cannot describe its card (statuses {statuses:?})"
        );
        let name = CStr::from_bytes_until_nul(&name)?.to_string_lossy().into_owned();
        Ok(Card { name, sm: (major * 10 + minor) as u32, cuda: self.cuda()? })
    }
}

/// The first card, or why there is none.
pub fn find_card() -> Result<Card> {
    // The driver starts threads, so it must stay loaded.
    std::mem::ManuallyDrop::new(Driver::find()?).card()
}
