//! The symbols that the library exports, in the order of their numbers.

pub struct Symbol {
    /// As `cuGetProcAddress` takes it.
    pub function: &'static str,
    /// The first CUDA release that has this form.
    pub release: u32,
    /// The function's name, with its version.
    pub form: String,
    /// Not empty if the default stream is the thread's own.
    pub suffix: String,
}

pub fn all() -> Vec<Symbol> {
    let mut symbols = Vec::new();
    for line in include_str!("functions.txt").lines().filter(|line| !line.starts_with('#')) {
        let mut words = line.split_whitespace();
        let function = words.next().unwrap_or_default();
        let per_thread =
            words.clone().find(|word| word.starts_with("pt")).map(|word| format!("_{word}"));
        for (version, release) in (1..).zip(words.flat_map(str::parse)) {
            let form =
                if version == 1 { function.to_owned() } else { format!("{function}_v{version}") };
            let suffixes = [String::new()].into_iter().chain(per_thread.clone());
            symbols.extend(suffixes.map(|suffix| Symbol {
                function,
                release,
                form: form.clone(),
                suffix,
            }));
        }
    }
    symbols
}
