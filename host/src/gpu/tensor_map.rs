//! The driver's encoding of a tensor map.

use ptxkit::tensor::TensorDescriptor;
use ptxkit_ptx::TensorType;

use super::Gpu;
use super::status::Status;
use crate::tensor::Fields;
use crate::{Error, L2Promotion};

/// `cuTensorMapEncodeTiled`.
pub type Encode = unsafe extern "system" fn(
    map: *mut TensorDescriptor,
    data_type: u32,
    rank: u32,
    address: u64,
    extents: *const u64,
    strides: *const u64,
    box_extents: *const u32,
    steps: *const u32,
    interleave: u32,
    swizzle: u32,
    l2_promotion: u32,
    fill: u32,
) -> Status;

/// `CUtensorMapDataType`, whose order is not that of `tensormap.replace`.
fn data_type(element: TensorType) -> u32 {
    match element {
        TensorType::F64 => 8,
        TensorType::Bf16 => 9,
        TensorType::F32Ftz => 10,
        other => other as u32,
    }
}

impl Gpu {
    pub(super) fn encode(&self, Fields { map, promotion }: &Fields) -> Result<[u8; 128], Error> {
        let too_old = || Error::TensorMap("it needs a driver for CUDA 12 or later".to_owned());
        let encode = self.driver.encode_tensor_map.ok_or_else(too_old)?;
        let promotion = match promotion {
            L2Promotion::None => 0,
            L2Promotion::Bytes64 => 1,
            L2Promotion::Bytes128 => 2,
            L2Promotion::Bytes256 => 3,
        };
        let mut descriptor = TensorDescriptor([0; 128]);
        // SAFETY: each array has an item for each dimension.
        let status = self.status(|_| unsafe {
            encode(
                &mut descriptor,
                data_type(map.element),
                map.rank,
                map.address,
                map.extents.as_ptr(),
                map.strides.as_ptr(),
                map.box_extents.as_ptr(),
                map.steps.as_ptr(),
                0,
                (map.swizzle / 16).checked_ilog2().unwrap_or(0),
                promotion,
                map.fills_with_nan.into(),
            )
        });
        self.check(status).map_err(|error| match error {
            Error::Driver(status) => Error::TensorMap(format!("the driver refuses it: {status}")),
            other => other,
        })?;
        Ok(descriptor.0)
    }
}
