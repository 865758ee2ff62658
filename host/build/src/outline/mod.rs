//! The declarations of a module, from PTX that is laid out as LLVM prints it.

pub mod flow;
pub mod statements;

use std::collections::{HashMap, HashSet};

use self::statements::Statement;
use crate::finish::files::Files;
use crate::problem::Location;

pub struct Outline<'a> {
    pub text: &'a str,
    pub version: &'a str,
    pub target: &'a str,
    pub functions: Vec<Function<'a>>,
    pub variables: Vec<Variable<'a>>,
    /// What is declared here but defined nowhere. Dynamic shared memory does not count.
    pub externals: Vec<&'a str>,
    /// The functions and variables that each function or variable names.
    uses: HashMap<&'a str, Vec<&'a str>>,
    /// The reverse.
    users: HashMap<&'a str, Vec<&'a str>>,
    files: Files,
}

pub struct Function<'a> {
    pub name: &'a str,
    pub is_kernel: bool,
    /// The lines up to the body.
    pub header: Vec<&'a str>,
    pub body: Vec<&'a str>,
}

#[derive(Clone, Copy)]
pub struct Variable<'a> {
    pub name: &'a str,
    pub space: &'a str,
    pub align: u64,
    pub bytes: u64,
}

/// The names, registers, opcodes and numbers in a text.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_apart =
        |letter: char| !(letter.is_ascii_alphanumeric() || matches!(letter, '_' | '$' | '%' | '.'));
    text.split(is_apart).filter(|word| !word.is_empty())
}

/// A line without its comment.
pub fn code(line: &str) -> &str {
    line.split("//").next().unwrap_or_default().trim()
}

impl<'a> Variable<'a> {
    /// Reads such a declaration as `.shared .align 4 .b8 name[64]`.
    pub fn parse(line: &'a str) -> Option<Self> {
        let is_space =
            |word: &&str| matches!(*word, ".shared" | ".global" | ".const" | ".local" | ".param");
        let declaration = line.trim_start().strip_prefix('.').and(line.split('=').next())?;
        let mut words = words(declaration).skip_while(|word| !is_space(word));
        let space = words.next()?;
        let mut width = 1;
        let mut align = None;
        let mut is_pointer = false;
        loop {
            match words.next()? {
                ".ptr" => is_pointer = true,
                // After `.ptr`, it is that of the memory pointed at.
                ".align" => align = words.next()?.parse().ok().filter(|_| !is_pointer),
                word if word.starts_with('.') => {
                    width = word
                        .get(2..)
                        .and_then(|bits| bits.parse::<u64>().ok())
                        .map_or(width, |bits| bits / 8);
                }
                name => {
                    let bytes = words.flat_map(str::parse).fold(width, u64::saturating_mul);
                    return Some(Self { name, space, align: align.unwrap_or(width).max(1), bytes });
                }
            }
        }
    }
}

/// The bytes that variables take when they follow each other.
pub fn laid_out<'a>(variables: impl IntoIterator<Item = Variable<'a>>) -> u64 {
    variables.into_iter().fold(0, |end, next| end.next_multiple_of(next.align) + next.bytes)
}

impl<'a> Function<'a> {
    /// The variables that its body declares in a space.
    pub fn variables(&self, space: &'static str) -> impl Iterator<Item = Variable<'a>> {
        let lines = self.body.iter().filter(move |line| line.trim_start().starts_with(space));
        lines.filter_map(|line| Variable::parse(line))
    }

    pub fn frame_bytes(&self) -> u64 {
        laid_out(self.variables(".local"))
    }
}

/// The size of the parameters of a kernel whose header starts with these lines.
pub fn parameter_bytes<'a>(header: impl IntoIterator<Item = &'a str>) -> u64 {
    laid_out(header.into_iter().skip(1).map_while(Variable::parse))
}

pub fn largest_parameters(ptx: &str) -> u64 {
    ptx.split(".entry ").skip(1).map(|rest| parameter_bytes(rest.lines())).max().unwrap_or(0)
}

/// The name on the first line of a function, and whether it is a kernel.
fn function_name(line: &str) -> Option<(&str, bool)> {
    let keyword =
        line.split_whitespace().take(2).find(|word| matches!(*word, ".func" | ".entry"))?;
    let rest = line.split_once(keyword)?.1.trim_start();
    let rest = if rest.starts_with('(') { rest.split_once(')')?.1 } else { rest };
    Some((words(rest).next()?, keyword == ".entry"))
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a str) -> Self {
        let all: Vec<&str> = text.lines().collect();
        let directive =
            |name: &str| all.iter().find_map(|line| words(line.strip_prefix(name)?).next());
        let mut functions = Vec::new();
        let mut variables = Vec::new();
        let mut externals = Vec::new();
        let mut mentions = Vec::new();
        let mut lines = all.iter().copied();
        while let Some(line) = lines.next() {
            if !line.starts_with('.') {
                continue;
            }
            let is_external = line.starts_with(".extern");
            if let Some((name, is_kernel)) = function_name(line) {
                let mut header = vec![line];
                while header.last().is_some_and(|last| *last != "{" && !last.ends_with(';')) {
                    header.push(lines.next().unwrap_or(";"));
                }
                if header.pop() == Some("{") {
                    let body: Vec<&str> = lines.by_ref().take_while(|line| *line != "}").collect();
                    mentions.push((name, body.clone()));
                    functions.push(Function { name, is_kernel, header, body });
                }
                externals.extend(is_external.then_some(name));
            } else if let Some(variable) = Variable::parse(line) {
                externals
                    .extend((is_external && variable.space != ".shared").then_some(variable.name));
                mentions.push((variable.name, line.split('=').skip(1).collect()));
                variables.push(variable);
            }
        }
        let names: HashSet<&str> =
            mentions.iter().map(|(name, _)| *name).chain(externals.clone()).collect();
        let (mut uses, mut users) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (user, lines) in mentions {
            let words = lines
                .into_iter()
                .filter(|line| !line.starts_with("\t.loc"))
                .flat_map(|line| words(code(line)));
            for used in words.filter(|word| !word.starts_with('%') && names.contains(word)) {
                uses.entry(user).or_default().push(used);
                users.entry(used).or_default().push(user);
            }
        }
        Self {
            text,
            version: directive(".version").unwrap_or_default(),
            target: directive(".target").unwrap_or_default(),
            uses,
            users,
            files: Files::marked_in(&all),
            functions,
            variables,
            externals,
        }
    }

    pub fn kernels(&self) -> impl Iterator<Item = &Function<'a>> {
        self.functions.iter().filter(|function| function.is_kernel)
    }

    /// The symbol, and all that it leads to.
    pub fn reached_from<'b>(&'b self, name: &'b str) -> HashSet<&'b str> {
        let mut reached = HashSet::new();
        let mut next = vec![name];
        while let Some(name) = next.pop() {
            if reached.insert(name) {
                next.extend(self.uses.get(name).into_iter().flatten());
            }
        }
        reached
    }

    /// Those of the symbols, which name no others, that no circle leads to. Each comes after its users.
    pub fn users_first<'b>(&'b self, symbols: &HashSet<&'b str>) -> Vec<&'b str> {
        let users =
            |name: &str| self.users_of(name).iter().filter(|user| symbols.contains(*user)).count();
        let mut left: HashMap<&str, usize> =
            symbols.iter().map(|&name| (name, users(name))).collect();
        let mut ready: Vec<&str> = symbols.iter().copied().filter(|name| left[name] == 0).collect();
        let mut order = Vec::new();
        while let Some(name) = ready.pop() {
            order.push(name);
            for &used in self.uses.get(name).into_iter().flatten() {
                left.entry(used).and_modify(|count| *count -= 1);
                ready.extend((left[used] == 0).then_some(used));
            }
        }
        order
    }

    /// The symbols that name this one.
    pub fn users_of(&self, name: &str) -> &[&'a str] {
        self.users.get(name).map_or(&[], Vec::as_slice)
    }

    /// The innermost place of a statement that is in the user's code.
    pub fn location(&self, statement: &Statement<'_>) -> Option<Location> {
        let &[file, line, column] =
            statement.chain.iter().rfind(|[file, ..]| !self.files.is_library(*file))?;
        Some(Location { file: self.files.path(file).to_owned(), line, column })
    }

    pub fn start_of(&self, function: &Function<'_>) -> Option<Location> {
        let lines = statements::of(function).into_iter().filter_map(|it| it.chain.first().copied());
        let [file, line, column] = lines
            .filter(|[file, ..]| !self.files.is_library(*file))
            .min_by_key(|[_, line, _]| *line)?;
        Some(Location { file: self.files.path(file).to_owned(), line, column })
    }

    /// Where the user's code uses a symbol, or else what leads to it.
    pub fn use_of(&self, name: &'a str) -> Option<Location> {
        let mut seen = HashSet::from([name]);
        let mut next = vec![name];
        while let Some(name) = next.pop() {
            let users = self.users_of(name);
            for function in self.functions.iter().filter(|function| users.contains(&function.name))
            {
                let uses = statements::of(function)
                    .into_iter()
                    .filter(|it| it.words().any(|word| word == name));
                if let Some(location) = uses.filter_map(|it| self.location(&it)).next() {
                    return Some(location);
                }
            }
            next.extend(users.iter().filter(|user| seen.insert(user)));
        }
        None
    }
}
