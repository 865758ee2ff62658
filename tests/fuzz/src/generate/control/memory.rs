//! Exchanges through shared memory.

use super::{Spread, Writer};

const WRITE_SAFETY: &str = "// SAFETY: the slot is this thread's, and a barrier follows each read.";
const READ_SAFETY: &str = "// SAFETY: barriers come between this read and the writes.";

impl Writer {
    pub(super) fn declare_tile(&mut self) {
        self.draft.line("let tile = shared!([u32; THREADS as usize]);");
        self.write_slot("tile", None);
    }

    /// Under a condition, if there is one. The tile then keeps what an earlier write left.
    fn guarded(&mut self, condition: Option<&str>, write: impl FnOnce(&mut Self)) {
        let Some(condition) = condition else { return write(self) };
        self.draft.line(format!("if {condition} {{"));
        self.nested(Spread::Lane, write);
        self.draft.line("}");
    }

    fn write_slot(&mut self, tile: &str, condition: Option<&str>) {
        self.guarded(condition, |this| {
            let value = this.number(Spread::Lane);
            this.draft
                .line(format!("{WRITE_SAFETY}\nunsafe {{ {tile}.at(rank).write({value}) }};"));
        });
    }

    fn barrier(&mut self, among: Spread) {
        let barrier =
            if among == Spread::Block { self.block_barrier() } else { "warp.sync()".into() };
        self.draft.line(format!("{barrier};"));
    }

    /// Each thread writes its slot and reads another's, in its block or in its warp.
    pub(super) fn exchange(&mut self) {
        let among = match self.scope.path {
            Spread::Lane => return self.update(),
            Spread::Block if !self.draft.one_in(4) => Spread::Block,
            _ => Spread::Warp,
        };
        let mut tile = "tile".to_owned();
        let mut condition = None;
        if self.draft.one_in(4) {
            tile = self.draft.fresh_name("tile");
            self.draft.line(format!("let {tile} = shared!([u32; THREADS as usize]);"));
        } else if !self.draft.one_in(3) {
            condition = Some(self.condition(Spread::Lane));
        }
        self.write_slot(&tile, condition.as_deref());
        self.barrier(among);
        self.guarded(condition.as_deref(), |this| {
            let number = this.number(Spread::Lane);
            let source = match among {
                Spread::Block => format!("rank.wrapping_add({number}) % THREADS"),
                _ => format!("rank ^ {number} % 32"),
            };
            let read = format!("unsafe {{ {tile}.at({source}).read() }}");
            this.draft.line(format!("{READ_SAFETY}\ny ^= {read};"));
            this.log_as("y", &format!("y ^= {read}"));
        });
        self.barrier(among);
    }
}
