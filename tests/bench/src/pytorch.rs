//! PyTorch as a peer, in a process of its own.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail};

use crate::clock::Timing;

pub struct PyTorch {
    process: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl PyTorch {
    /// `None`, with a note, if there is no PyTorch that can use the card.
    pub fn find() -> Option<Self> {
        let found = Self::start().ok();
        if found.is_none() {
            println!("skipped: the rows against PyTorch, since `python3` has no `torch` with CUDA");
        }
        found
    }

    fn start() -> Result<Self> {
        let mut python = Command::new("python3");
        python.args(["-c", include_str!("../peers/pytorch.py")]);
        let mut process =
            python.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (requests, replies) =
            process.stdin.take().zip(process.stdout.take()).context("no pipes")?;
        let mut started = Self { process, requests, replies: BufReader::new(replies) };
        started.ask("torch.zeros(1)")?;
        Ok(started)
    }

    fn ask(&mut self, request: &str) -> Result<String> {
        let mut reply = String::new();
        writeln!(self.requests, "{request}")?;
        self.replies.read_line(&mut reply)?;
        match reply.strip_prefix("ok") {
            Some(rest) => Ok(rest.to_owned()),
            None => bail!("PyTorch cannot run `{request}`: {reply}"),
        }
    }

    /// Runs a line of Python. Tensors go to the card, and names last.
    pub fn run(&mut self, statement: &str) -> Result<()> {
        self.ask(statement).map(drop)
    }

    /// Times an expression as the other contenders are timed.
    pub fn time(&mut self, expression: &str) -> Result<Timing> {
        Ok(self.race([expression])?[0])
    }

    /// Times expressions that take turns.
    pub fn race<const N: usize>(&mut self, expressions: [&str; N]) -> Result<[Timing; N]> {
        let reply =
            self.ask(&format!("reply = times(lambda: {})", expressions.join(", lambda: ")))?;
        let samples: Vec<f64> =
            reply.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        Ok(std::array::from_fn(|turn| {
            Timing::of(samples.iter().copied().skip(turn).step_by(N).collect())
        }))
    }
}

impl Drop for PyTorch {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
