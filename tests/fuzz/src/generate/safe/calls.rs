//! Closures and helper functions.

use super::INPUTS;
use super::scope::{BLOCK, Level, THREAD, WARP, Writer};
use super::values::digest;

impl Writer {
    /// The statements and the result of a function, in which the threads of `level` agree.
    pub fn function_body(
        &mut self,
        control: Level,
        level: Level,
        parameter: Option<&str>,
    ) -> String {
        self.within(control, |it| {
            it.scope.values.extend(parameter.map(|name| (name.to_owned(), level)));
            it.scope.exits = vec![("return n".to_owned(), it.scope.control)];
            it.statements(1) + &it.value(level, 1)
        })
    }

    pub fn closure(&mut self) -> Option<String> {
        let level = self.inner_level();
        let [name, parameter] = ["result", "p"].map(|prefix| self.draft.fresh_name(prefix));
        let (argument, condition) = (self.value(level, 1), self.condition(level, 0));
        let body = self.function_body(level, level, Some(&parameter));
        let call = self.draft.pick(&[
            "call(argument)",
            "call(argument) ^ call(n)",
            "if condition { call(argument) } else { call(n) }",
            "condition.then_some(argument).map_or(0, call)",
            "(0..argument % 3).map(call).fold(0, |a, b| a ^ b)",
            "(0..3).any(|round| call(argument ^ round) & 1 == 0) as u32",
            "(&mut call as &mut dyn FnMut(u32) -> u32)(argument)",
        ]);
        self.scope.values.push((name.clone(), level));
        Some(format!(
            "let {name} = {{
                let (argument, condition) = ({argument}, {condition});
                let mut call = |{parameter}: u32| -> u32 {{
                    {body}
                }};
                {call}
            }};\n{}",
            digest(&name)
        ))
    }

    pub fn helper(&mut self) -> Option<String> {
        let level = self.inner_level();
        let [name, result] = ["helper", "result"].map(|prefix| self.draft.fresh_name(prefix));
        let argument = self.value(level, 1);
        let body = self.within(BLOCK, |it| {
            let scope = &mut it.scope;
            (scope.values, scope.variables, scope.arrays, scope.loans) = Default::default();
            it.function_body(BLOCK, level, Some("p"))
        });
        let [x, y, z] = self.shape;
        let mut parameters = format!("block: Block<{x}, {y}, {z}>, {INPUTS}, p: u32");
        let mut arguments = format!("block, n, data, input, counters, {argument}");
        for group in &self.scope.groups[WARP..] {
            let ty = if group.is_lanes { "Lanes" } else { "impl Group" };
            parameters += &format!(", mut {}: {ty}", group.text);
            arguments += &format!(", {}", group.text);
        }
        for resource in self.scope.free.iter().filter(|name| body.contains(*name)) {
            parameters += &format!(", {resource}: &mut {}", self.type_of(resource));
            arguments += &format!(", {resource}");
        }
        let attribute = self.draft.pick(&["", "#[inline(never)]\n", "#[inline(always)]\n"]);
        // Its own digest would be lost, and with it the results of its collectives.
        self.draft.functions += &format!(
            "{attribute}fn {name}({parameters}, sink: &mut u32) -> u32 {{
                let mut digest = n;
                let result = {{
                    {body}
                }};
                *sink ^= digest;
                result
            }}\n\n"
        );
        self.scope.values.push((result.clone(), level));
        Some(format!("let {result} = {name}({arguments}, &mut digest);\n"))
    }

    /// The body of a closure that the library calls in only some threads.
    pub fn item(&mut self) -> String {
        match self.draft.one_in(4) {
            true => format!("{{\n{}\n}}", self.function_body(THREAD, THREAD, None)),
            false => self.within(THREAD, |it| it.value(THREAD, 1)),
        }
    }
}
