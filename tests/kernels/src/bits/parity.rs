//! Bit fields.

use ptxkit::prelude::*;

in_place! { |block, value, operand|
    bits_extract_u32: u32 = value.bit_field(operand as u8, 5);
    bits_extract_i32: i32 = value.bit_field(3, operand as u8);
    bits_extract_u64: u64 = value.bit_field(operand as u8, 40);
    bits_extract_i64: i64 = value.bit_field(20, 17);
    bits_insert_32: u32 = value.with_bit_field(operand, 7, 9);
    bits_insert_64: u64 = value.with_bit_field(!value, operand as u8, 9);
}
