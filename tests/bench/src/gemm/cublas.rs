//! The little of cuBLAS and cuBLASLt that the benchmark needs, loaded at run time.

use std::ffi::c_void;
use std::path::PathBuf;
use std::{env, ptr};

use anyhow::{Context, Result, ensure};
use libloading::Library;
use ptxkit_host::{Buffer, Device};

use crate::bench::peer;

type Handle = *mut c_void;

pub const BF16: i32 = 14;
pub const F16: i32 = 2;
pub const E4M3: i32 = 28;
const F32: i32 = 0;
const COMPUTE_32F: i32 = 68;
const DEFAULT_ALGORITHM: i32 = -1;
/// Twice what NVIDIA recommends for Hopper.
const WORKSPACE_BYTES: usize = 64 << 20;

// Attributes of a product's description, and of a preference.
const TRANSA: i32 = 3;
const TRANSB: i32 = 4;
const EPILOGUE: i32 = 7;
const BIAS_POINTER: i32 = 8;
const A_SCALE_POINTER: i32 = 17;
const B_SCALE_POINTER: i32 = 18;
const FAST_ACCUM: i32 = 25;
const MAX_WORKSPACE_BYTES: i32 = 1;
const EPILOGUE_GELU_BIAS: u32 = 36;

/// C = A × Bᵀ for dense row-major matrices. To cuBLAS, whose matrices are column-major, that is Cᵀ = B × Aᵀ.
#[derive(Clone, Copy)]
pub struct Request {
    pub extents: [usize; 3],
    /// cuBLAS's numbers for the types of the factors, and of C.
    pub types: [i32; 2],
    pub is_b_transposed: bool,
    pub is_fast: bool,
    /// The address of the scale of both factors.
    pub scale: Option<u64>,
    /// The address of a bias, after which comes GELU.
    pub bias: Option<u64>,
}

impl Request {
    /// Whether cuBLAS transposes its first factor, and that factor's rows and columns as it sees them.
    fn first_factor(&self) -> (i32, [usize; 2]) {
        let [_, n, k] = self.extents;
        if self.is_b_transposed { (0, [n, k]) } else { (1, [k, n]) }
    }
}

/// `cublasLtMatmulHeuristicResult_t`, which starts with the algorithm.
type Heuristic = [u64; 12];

/// What cuBLASLt's heuristic has chosen for a request.
pub struct Prepared {
    description: Handle,
    layouts: [Handle; 3],
    choice: Heuristic,
}

pub struct Cublas {
    plain: (&'static Library, Handle),
    light: (&'static Library, Handle),
    stream: Handle,
    workspace: Buffer<u8>,
}

fn find(stem: &str) -> Result<&'static Library> {
    let toolkit = PathBuf::from(env::var_os("CUDA_PATH").unwrap_or("/usr/local/cuda".into()));
    let names = [".13", ".12", ""].map(|version| PathBuf::from(format!("{stem}.so{version}")));
    let mut places = names.into_iter().chain([toolkit.join(format!("lib64/{stem}.so"))]);
    // SAFETY: loading cuBLAS only registers its kernels.
    let library = places.find_map(|place| unsafe { Library::new(place) }.ok());
    Ok(Box::leak(Box::new(
        library.context("cannot load cuBLAS: install it, and add its folder to LD_LIBRARY_PATH")?,
    )))
}

impl Cublas {
    /// Handles that work on `stream`. Like the libraries and the descriptions, they stay until the process ends.
    pub fn new(device: &Device, stream: Handle) -> Result<Self> {
        let mut plain = (find("libcublas")?, ptr::null_mut());
        let mut light = (find("libcublasLt")?, ptr::null_mut());
        // SAFETY: these are the functions' signatures, and the stream outlives every use.
        unsafe {
            peer!(plain.0, cublasCreate_v2(&raw mut plain.1 => *mut Handle))?;
            peer!(plain.0, cublasSetStream_v2(plain.1 => Handle, stream => Handle))?;
            peer!(light.0, cublasLtCreate(&raw mut light.1 => *mut Handle))?;
        }
        Ok(Self { plain, light, stream, workspace: device.alloc(WORKSPACE_BYTES)? })
    }

    fn set<T>(&self, description: Handle, attribute: i32, value: T) -> Result<()> {
        // SAFETY: this is the function's signature, and it checks the value's size.
        unsafe {
            peer!(self.light.0, cublasLtMatmulDescSetAttribute(
                description => Handle, attribute => i32, (&raw const value).cast() => *const u8, size_of::<T>() => usize,
            ))
        }
    }

    pub fn prepare(&self, request: Request) -> Result<Prepared> {
        let (library, handle) = self.light;
        let [m, n, k] = request.extents;
        let (turns_first, first) = request.first_factor();
        let mut prepared = Prepared {
            description: ptr::null_mut(),
            layouts: [ptr::null_mut(); 3],
            choice: [0; 12],
        };
        let Prepared { description, layouts, choice } = &mut prepared;
        let mut preference = ptr::null_mut();
        let mut found = 0;
        // SAFETY: these are the functions' signatures.
        unsafe {
            peer!(library, cublasLtMatmulDescCreate(description => *mut Handle, COMPUTE_32F => i32, F32 => i32))?;
            self.set(*description, TRANSA, turns_first)?;
            self.set(*description, TRANSB, 0_i32)?;
            if let Some(scale) = request.scale {
                self.set(*description, A_SCALE_POINTER, scale)?;
                self.set(*description, B_SCALE_POINTER, scale)?;
                self.set(*description, FAST_ACCUM, i8::from(request.is_fast))?;
            }
            if let Some(bias) = request.bias {
                self.set(*description, EPILOGUE, EPILOGUE_GELU_BIAS)?;
                self.set(*description, BIAS_POINTER, bias)?;
            }
            let [factors, results] = request.types;
            for (layout, (item, [rows, columns])) in
                layouts.iter_mut().zip([(factors, first), (factors, [k, m]), (results, [n, m])])
            {
                peer!(library, cublasLtMatrixLayoutCreate(layout => *mut Handle, item => i32, rows => usize, columns => usize, rows => usize))?;
            }
            peer!(library, cublasLtMatmulPreferenceCreate(&raw mut preference => *mut Handle))?;
            peer!(library, cublasLtMatmulPreferenceSetAttribute(
                preference => Handle, MAX_WORKSPACE_BYTES => i32, &WORKSPACE_BYTES => *const usize, 8 => usize,
            ))?;
            peer!(library, cublasLtMatmulAlgoGetHeuristic(
                handle => Handle, *description => Handle,
                layouts[0] => Handle, layouts[1] => Handle, layouts[2] => Handle, layouts[2] => Handle,
                preference => Handle, 1 => i32, choice => *mut Heuristic, &raw mut found => *mut i32,
            ))?;
        }
        ensure!(found == 1, "cuBLASLt has no algorithm for {:?}", request.extents);
        Ok(prepared)
    }

    /// Queues a product through cuBLASLt.
    ///
    /// # Safety
    /// The addresses are those of the request's A, B and C.
    pub unsafe fn multiply(&self, prepared: &Prepared, [a, b, c]: [u64; 3]) -> Result<()> {
        let Prepared { description, layouts, choice } = prepared;
        // SAFETY: this is the function's signature; the rest is the caller's promise.
        unsafe {
            peer!(self.light.0, cublasLtMatmul(
                self.light.1 => Handle, *description => Handle,
                &1.0 => *const f32, b => u64, layouts[0] => Handle, a => u64, layouts[1] => Handle,
                &0.0 => *const f32, c => u64, layouts[2] => Handle, c => u64, layouts[2] => Handle,
                choice => *const Heuristic, self.workspace.address() => u64, WORKSPACE_BYTES => usize, self.stream => Handle,
            ))
        }
    }

    /// The same through `cublasGemmEx`, which has no scales and no bias.
    ///
    /// # Safety
    /// As for [`multiply`](Self::multiply).
    pub unsafe fn multiply_plainly(&self, request: Request, [a, b, c]: [u64; 3]) -> Result<()> {
        let [m, n, k] = request.extents.map(|extent| extent as i32);
        let (turns_first, [stride, _]) = request.first_factor();
        let [factors, results] = request.types;
        // SAFETY: as in `multiply`.
        unsafe {
            peer!(self.plain.0, cublasGemmEx(
                self.plain.1 => Handle, turns_first => i32, 0 => i32, n => i32, m => i32, k => i32,
                &1.0 => *const f32, b => u64, factors => i32, stride as i32 => i32, a => u64, factors => i32, k => i32,
                &0.0 => *const f32, c => u64, results => i32, n => i32,
                COMPUTE_32F => i32, DEFAULT_ALGORITHM => i32,
            ))
        }
    }
}
