//! Wraps a few instructions in a kernel, and runs it on several schedules.

use ptxkit_sim::{Error, Finding, FindingKind, LaunchShape, Settings, Simulator};

pub const SEEDS: std::ops::Range<u64> = 0..6;
const WORDS: usize = 256;

/// `%g` points to 256 zeroed words, `%t` is the thread and `%b` the block.
const PROLOGUE: &str = ".visible .entry test(.param .u64 words) {
    .shared .align 16 .b32 tile[64];
    .reg .pred %p, %q; .reg .b32 %t, %b, %x, %y, %z; .reg .b64 %g, %a;
    ld.param.u64 %g, [words]; mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x;";

pub struct Snippet {
    items: String,
    body: String,
    launch: LaunchShape,
    settings: Settings,
}

pub fn snippet(blocks: u32, threads: u32, body: impl Into<String>) -> Snippet {
    let launch = LaunchShape::new([blocks, 1, 1], [threads, 1, 1]);
    Snippet { items: String::new(), body: body.into(), launch, settings: Settings::default() }
}

impl Snippet {
    /// Adds functions or variables before the kernel.
    pub fn with(self, items: &str) -> Self {
        Self { items: items.to_owned(), ..self }
    }

    pub fn cluster(self, blocks: u32) -> Self {
        Self { launch: self.launch.cluster([blocks, 1, 1]), ..self }
    }

    pub fn settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    pub fn ptx(&self) -> String {
        let Self { items, body, .. } = self;
        format!(".version 8.7\n.target sm_90\n.address_size 64\n{items}\n{PROLOGUE}\n{body}\n}}\n")
    }

    /// Runs other text with this snippet's launch, and gives the words behind `%g`.
    pub fn run_text(&self, ptx: &str, seed: u64) -> Result<Vec<u32>, Error> {
        self.run_on(&mut Simulator::new(self.settings.clone().seed(seed)), ptx)
    }

    pub fn run_on(&self, simulator: &mut Simulator, ptx: &str) -> Result<Vec<u32>, Error> {
        let module = simulator.load(ptx)?;
        let address = simulator.alloc(WORDS * 4)?;
        simulator.fill(address, WORDS * 4, 0)?;
        simulator.launch(&module, "test", &self.launch, &[&address.to_le_bytes()])?;
        let mut words = vec![0; WORDS];
        simulator.read(address, bytemuck::cast_slice_mut(&mut words), &|_| true)?;
        Ok(words)
    }

    pub fn run(&self, seed: u64) -> Result<Vec<u32>, Error> {
        self.run_text(&self.ptx(), seed)
    }

    /// No schedule has a finding, and each leaves `expected` at the start of `%g`.
    #[track_caller]
    pub fn gives(&self, expected: &[u32]) {
        for seed in SEEDS {
            match self.run(seed) {
                Ok(words) => assert_eq!(words[..expected.len()], *expected, "{}", self.body),
                Err(error) => panic!("seed {seed}:\n{}\n{error}", self.body),
            }
        }
    }

    #[track_caller]
    pub fn passes(&self) {
        self.gives(&[]);
    }

    /// Every schedule has a first finding of this kind. Returns that of the plain schedule.
    #[track_caller]
    pub fn finds(&self, kind: FindingKind) -> Finding {
        let mut findings = Vec::new();
        for seed in SEEDS {
            match self.run(seed) {
                Err(Error::Findings(mut all)) if all[0].kind == kind => {
                    findings.push(all.remove(0))
                }
                Err(error) => panic!("seed {seed}: no {kind} in\n{}\n{error}", self.body),
                Ok(_) => panic!("seed {seed}: no finding in\n{}", self.body),
            }
        }
        findings.remove(0)
    }

    #[track_caller]
    pub fn is_ordered(&self, expected: bool) {
        if expected { self.passes() } else { drop(self.finds(FindingKind::DataRace)) }
    }
}
