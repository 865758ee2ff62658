use ptxkit::operator::Operator;
use ptxkit::prelude::*;

#[derive(Clone, Copy)]
pub struct Forged;

impl Shuffle for Forged {} //~ requires an `unsafe impl`

/// Lanes for which this gave `None` would shuffle without the others.
impl Operator<u32> for Forged {
    fn combine(self, earlier: u32, later: u32) -> u32 {
        earlier + later
    }

    fn undo(self, total: u32, later: u32) -> Option<u32> { //~ has 3 parameters
        total.checked_sub(later)
    }
}
