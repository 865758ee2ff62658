//! Helper functions and closures.

use std::mem;

use super::collectives::Value;
use super::{Scope, Spread, Writer};

const INLINING: &[&str] = &["#[inline(always)] ", "#[inline(never)] ", ""];

const PARAMETERS: &str = "block: Block<THREADS>, tile: Shared<[u32; THREADS as usize]>, log: Log, \
    own: &[u64], mut x: u32, of_warp: u32, of_block: u32, flag: bool";

/// A function of the module.
#[derive(Clone)]
pub struct Helper {
    name: String,
    /// The widest path that it may be called on.
    path: Spread,
}

impl Writer {
    fn new_helper(&mut self) -> Helper {
        let helper = Helper { name: self.draft.fresh_name("helper"), path: self.scope.path };
        let mut scope = Scope { depth: self.scope.depth + 1, ..Scope::of_function(helper.path) };
        scope.numbers.add("of_warp", Spread::Warp);
        scope.numbers.add("of_block", Spread::Block);
        scope.conditions.add("flag", Spread::Lane);
        scope.exits.push(("return y", helper.path));
        let callers_scope = mem::replace(&mut self.scope, scope);
        let callers_body = mem::take(&mut self.draft.body);

        let inlining = self.draft.pick(INLINING);
        self.draft.line(format!("{inlining}fn {}({PARAMETERS}) -> u32 {{", helper.name));
        self.draft.line("let (warp, rank, mut y) = (block.warp(), block.rank(), of_block);");
        self.statements();
        self.draft.line("x ^ y\n}\n");

        self.scope = callers_scope;
        self.draft.functions += &mem::replace(&mut self.draft.body, callers_body);
        self.helpers.push(helper.clone());
        helper
    }

    /// A call of a helper, with plain variables for arguments.
    pub(super) fn call(&mut self) -> Value {
        let mut callable = self.helpers.clone();
        callable.retain(|helper| helper.path >= self.scope.path);
        let Helper { name, .. } = match callable.is_empty() || self.draft.rng.bool() {
            true => self.new_helper(),
            false => self.draft.pick(&callable),
        };
        let flag = self.condition(Spread::Lane);
        let of_warp = self.variable(Spread::Warp);
        let of_block = self.variable(Spread::Block);
        let call = format!("{name}(block, tile, log, own, x, {of_warp}, {of_block}, {flag})");
        Value::number(call, Spread::Lane)
    }

    pub(super) fn logged_call(&mut self) {
        let call = self.call();
        let result = self.evaluate(call);
        self.consume(&result);
    }

    pub(super) fn closure(&mut self) {
        let spread = self.any_spread();
        // The closure borrows `x` and `y`, so the arguments leave them alone.
        let a = self.variable(spread);
        let b = self.variable(spread);
        let (caller, entry) = match self.draft.rng.u32(..4) {
            0 => (format!("call_twice({a}, {b}, "), Spread::Block),
            1 => (format!("call_dynamic({a}, &mut "), Spread::Block),
            2 => (format!("(0..{a} % 3).for_each("), spread),
            _ => (format!("{}.then_some({a}).map(", self.condition(spread)), spread),
        };
        // Stable Rust takes an attribute only on a closure that is itself the argument.
        let inlining = if caller.ends_with("&mut ") { "" } else { self.draft.pick(INLINING) };
        let parameter = self.draft.fresh_name("p");
        self.draft.line(format!("{caller}{inlining}|{parameter}: u32| {{"));
        self.nested(entry, |this| {
            this.scope.numbers.add(parameter, spread);
            this.scope.exits = vec![("return", this.scope.path)];
            this.statements();
        });
        self.draft.line("});");
    }
}
