//! Where a kernel's shared variables lie.

use ptxkit_ptx::syntax::{Malformed, Variable};

use super::describe_variable;
use crate::limits;

/// Hardware descriptors keep 18 bits of a shared address, so all variables stay below this.
const SPAN: u64 = 1 << 18;
const RANK_SHIFT: u32 = 24;

/// A 32-bit address in `shared::cluster`, of which `shared::cta` is a part.
#[derive(Clone, Copy)]
pub struct SharedAddress {
    /// Absent for the thread's own block.
    pub rank: Option<u32>,
    /// Signed, so that an address just below the first variable is seen as that.
    pub offset: i32,
}

impl SharedAddress {
    pub fn split(address: u32) -> Self {
        let offset = (address << (32 - RANK_SHIFT)) as i32 >> (32 - RANK_SHIFT);
        let block = address.wrapping_sub(offset as u32) >> RANK_SHIFT;
        Self { rank: block.checked_sub(1), offset }
    }

    pub fn join(self) -> u32 {
        let block = self.rank.map_or(0, |rank| rank + 1);
        (block << RANK_SHIFT).wrapping_add(self.offset as u32)
    }
}

#[derive(Clone)]
pub struct SharedVariable {
    /// Absent for the dynamic shared memory, which all `.extern` variables name.
    name: Option<String>,
    pub address: u32,
    pub size: u32,
}

impl SharedVariable {
    pub fn describe(&self) -> String {
        match &self.name {
            Some(name) => describe_variable("shared", name, self.size as usize),
            None => format!("the {} bytes of dynamic shared memory", self.size),
        }
    }
}

/// The variables in order of address, as far apart as they can be, so that an overrun lands
/// between them.
#[derive(Clone, Default)]
pub struct SharedLayout {
    pub variables: Vec<SharedVariable>,
    pub static_bytes: u32,
}

impl SharedLayout {
    /// Also returns the address of each of `variables`, of which those with a size may take `most` bytes.
    pub fn new(variables: &[&Variable], most: u32) -> Result<(Self, Vec<u32>), Malformed> {
        let limit = u64::from(limits::SHARED_BYTES);
        let fixed = || variables.iter().enumerate().filter(|(_, variable)| !variable.is_extern);
        let mut total = 0;
        // What the system reserves does not count against the kernel.
        for (_, variable) in fixed().filter(|(_, it)| !it.name.starts_with("%reserved_smem")) {
            total += variable.size;
            if total > u64::from(most) {
                let message = format!(
                    "the kernel's static shared memory is over the limit of {most} bytes; use \
                     dynamic shared memory for more"
                );
                return Err(Malformed::new(variable.position, message));
            }
        }
        let dynamic = variables.iter().filter(|variable| variable.is_extern);
        let dynamic_align = dynamic.map(|variable| variable.align.max(1024)).max();
        let padding: u64 = fixed().map(|(_, variable)| variable.align.max(16)).sum();
        let taken = padding + dynamic_align.map_or(total, |align| limit + align);
        let gap = SPAN.saturating_sub(taken) / fixed().count().max(1) as u64;

        let mut layout = Self { variables: Vec::new(), static_bytes: total as u32 };
        let mut addresses = vec![0; variables.len()];
        let mut next = 0_u64;
        let mut place = |variable: &Variable, align: u64, name| {
            let address = next.next_multiple_of(align);
            if address + limit >= 1 << (RANK_SHIFT - 1) {
                let message = "the alignments of the shared variables leave no room for this one";
                return Err(Malformed::new(variable.position, message));
            }
            let size = if variable.is_extern { 0 } else { variable.size as u32 };
            layout.variables.push(SharedVariable { name, address: address as u32, size });
            next = address + u64::from(size) + gap.max(1);
            Ok(address as u32)
        };
        for (index, variable) in fixed() {
            addresses[index] =
                place(variable, variable.align.max(16), Some(variable.name.clone()))?;
        }
        let mut dynamic_address = None;
        for (index, variable) in variables.iter().enumerate() {
            if let Some(align) = dynamic_align.filter(|_| variable.is_extern) {
                addresses[index] =
                    dynamic_address.map_or_else(|| place(variable, align, None), Ok)?;
                dynamic_address = Some(addresses[index]);
            }
        }
        Ok((layout, addresses))
    }

    pub fn with_dynamic(&self, bytes: u32) -> Self {
        let mut layout = self.clone();
        if let Some(dynamic) = layout.variables.last_mut().filter(|last| last.name.is_none()) {
            dynamic.size = bytes;
        }
        layout
    }

    /// The index of the variable that `offset` is in, or else is closest to.
    pub fn nearest(&self, offset: i32) -> Option<usize> {
        let above = self.variables.partition_point(|variable| variable.address as i32 <= offset);
        let Some(below) = above.checked_sub(1) else { return self.variables.first().map(|_| 0) };
        let end = (self.variables[below].address + self.variables[below].size) as i32;
        match self.variables.get(above) {
            Some(next) if next.address as i32 - offset < offset - end => Some(above),
            _ => Some(below),
        }
    }

    pub fn describe(&self, offset: i32) -> String {
        let Some(variable) = self.nearest(offset).map(|index| &self.variables[index]) else {
            return format!("shared address {offset:#x}, in a kernel with no shared memory");
        };
        format!("offset {} of {}", offset - variable.address as i32, variable.describe())
    }
}
