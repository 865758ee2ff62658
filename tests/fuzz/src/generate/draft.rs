//! A kernel that is being written.

use fastrand::Rng;

use super::scalar::Scalar;
use super::{Kernel, Layout, Shape, edges, source};

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

pub struct Draft {
    pub rng: Rng,
    pub shape: Shape,
    pub input_layout: Layout,
    pub output_layout: Layout,
    /// The functions that stand before the kernel.
    pub functions: String,
    /// The statements of the function that is being written.
    pub body: String,
    names: usize,
}

impl Draft {
    pub fn new(rng: Rng, shape: Shape) -> Self {
        Self {
            rng,
            shape,
            input_layout: Layout::default(),
            output_layout: Layout::default(),
            functions: String::new(),
            body: String::new(),
            names: 0,
        }
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        pick(&mut self.rng, choices)
    }

    /// One of the choices, each as likely as the number before it says.
    pub fn pick_weighted<T: Clone>(&mut self, choices: &[(usize, T)]) -> T {
        let tickets = choices.iter().flat_map(|(weight, choice)| vec![choice; *weight]);
        self.pick(&tickets.collect::<Vec<_>>()).clone()
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    pub fn fresh_name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        self.body += text.as_ref();
        self.body.push('\n');
    }

    /// Declares a variable that holds a new input, from the share `words`.
    pub fn input(&mut self, scalar: Scalar, words: &str) -> String {
        let name = self.fresh_name("in");
        let expression = format!("read({words}, {})", self.input_layout.words);
        self.input_layout.push(Some(&name), &expression, scalar);
        self.line(format!("let {name}: {scalar} = {expression};"));
        name
    }

    pub fn finish(mut self, seed: u64) -> Kernel {
        let mut input = Vec::new();
        for _ in 0..self.shape.threads() {
            for field in &self.input_layout.fields {
                let bits = edges::value(&mut self.rng, field.scalar);
                input.extend(&[bits as u64, (bits >> 64) as u64][..field.scalar.words()]);
            }
        }
        let source = source::module(seed, &self);
        let Self { shape, input_layout, output_layout, .. } = self;
        Kernel { seed, source, shape, input, input_layout, output_layout }
    }
}
