//! Common `no_std` crates.

use glam::{Mat4, Quat, Vec3};
use half::{bf16, f16};

use crate::probes;

probes! {
    of_crates |a, b| {
        let (x, y) = (f32::from_bits(a as u32), f64::from_bits(b as u64));
        let point = Vec3::from_array([a as i8, (a >> 8) as i8, b as i8].map(f32::from));
        let turn = Quat::from_axis_angle(Vec3::Y, point.z);
    }
    [libm::sinf(x), libm::expf(x), libm::powf(x, point.x), libm::sqrtf(x), libm::fmodf(x, 3.0)].map(bits);
    @stock(true) [libm::tan(y), libm::log(y), libm::cbrt(y), libm::erf(y), libm::fma(y, y, -1.0), libm::round(y)].map(bits);
    (bits(f16::from_f32_const(x).to_f32_const()), bits(bf16::from_f64(y) * bf16::from_f32(x)));
    Mat4::from_rotation_translation(turn, point).inverse().transform_point3(point.cross(Vec3::X)).to_array().map(bits);
    point.normalize_or_zero().to_array().map(bits);
    a.to_le_bytes().into_iter().filter(|&byte| byte > b as u8).collect::<heapless::Vec<u8, 16>>();
}
