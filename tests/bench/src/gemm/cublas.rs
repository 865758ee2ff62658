//! The little of cuBLAS that the benchmark needs, loaded at run time.

use std::ffi::c_void;
use std::path::PathBuf;
use std::{env, ptr};

use anyhow::{Context, Result};
use libloading::Library;
use ptxkit::math::Bf16;
use ptxkit_host::Buffer;

use crate::bench::peer;

const NO_TRANSPOSE: i32 = 0;
const TRANSPOSE: i32 = 1;
const CUDA_R_16BF: i32 = 14;
const COMPUTE_32F: i32 = 68;
const DEFAULT_ALGORITHM: i32 = -1;

pub struct Cublas {
    library: &'static Library,
    handle: *mut c_void,
}

fn find() -> Result<Library> {
    let toolkit = PathBuf::from(env::var_os("CUDA_PATH").unwrap_or("/usr/local/cuda".into()));
    let names = ["libcublas.so.13", "libcublas.so.12", "libcublas.so"].map(PathBuf::from);
    let mut places = names.into_iter().chain([toolkit.join("lib64/libcublas.so")]);
    // SAFETY: loading cuBLAS only registers its kernels.
    places
        .find_map(|place| unsafe { Library::new(place) }.ok())
        .context("cannot load cuBLAS: install it, and add its folder to LD_LIBRARY_PATH")
}

impl Cublas {
    /// A handle that works on `stream`. Like the library, it stays until the process ends.
    pub fn new(stream: *mut c_void) -> Result<Self> {
        let library = &*Box::leak(Box::new(find()?));
        let mut handle = ptr::null_mut();
        // SAFETY: these are the functions' signatures, and the stream outlives every use.
        unsafe {
            peer!(library, cublasCreate_v2(&raw mut handle => *mut *mut c_void))?;
            peer!(library, cublasSetStream_v2(handle => *mut c_void, stream => *mut c_void))?;
        }
        Ok(Self { library, handle })
    }

    /// Queues C = A × Bᵀ for dense row-major matrices. To cuBLAS, whose matrices are column-major,
    /// that is Cᵀ = B × Aᵀ.
    pub fn multiply(
        &self,
        a: &Buffer<Bf16>,
        b: &Buffer<Bf16>,
        c: &mut Buffer<Bf16>,
        [m, n, k]: [usize; 3],
    ) -> Result<()> {
        assert!(a.len() >= m * k && b.len() >= n * k && c.len() >= m * n);
        let (m, n, k) = (i32::try_from(m)?, i32::try_from(n)?, i32::try_from(k)?);
        // SAFETY: this is the function's signature, and the buffers are large enough.
        unsafe {
            peer!(self.library, cublasGemmEx(
                self.handle => *mut c_void, TRANSPOSE => i32, NO_TRANSPOSE => i32,
                n => i32, m => i32, k => i32,
                &1.0 => *const f32,
                b.address() => u64, CUDA_R_16BF => i32, k => i32,
                a.address() => u64, CUDA_R_16BF => i32, k => i32,
                &0.0 => *const f32,
                c.address() => u64, CUDA_R_16BF => i32, n => i32,
                COMPUTE_32F => i32, DEFAULT_ALGORITHM => i32,
            ))
        }
    }
}
