//! What the simulator found, as plain values.

mod allowance;
mod render;

use std::collections::BTreeSet;
use std::fmt;
use std::panic::Location;

pub use allowance::Allowance;
use ptxkit_ptx::syntax::SourceLine;
pub use render::printable;

/// Stands for a file's name where there is only the PTX.
pub(crate) const PTX_FILE: &str = "ptx";

/// One fault of a kernel. `Display` shows it as rustc would.
///
/// ```
/// # let mut simulator = ptxkit_sim::Simulator::default();
/// # use ptxkit_sim::LaunchShape;
/// let module = simulator.load(".version 8.0 .entry fail() { trap; }")?;
/// let error = simulator.launch(&module, "fail", &LaunchShape::new([1; 3], [1; 3]), &[]).unwrap_err();
/// let finding = &error.findings()[0];
/// assert_eq!(finding.kind, ptxkit_sim::FindingKind::Trap);
/// assert!(finding.to_string().starts_with("error[trap]"));
/// # Ok::<(), ptxkit_sim::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The class of fault.
    pub kind: FindingKind,
    /// One line on what happened, with the address or mask.
    pub message: String,
    /// The places involved. The first is where the fault came to light.
    pub sites: Vec<Site>,
    /// Likely causes and cures.
    pub help: Vec<String>,
    /// What failed, if the kind is [`FindingKind::Assertion`].
    pub assertion: Option<Assertion>,
    /// The seed of the schedule, if that was a hunting one.
    pub seed: Option<u64>,
}

impl Finding {
    pub(crate) fn new(kind: FindingKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { kind, message, sites: Vec::new(), help: Vec::new(), assertion: None, seed: None }
    }

    /// What two findings have in common if they are one fault: the kind, and the lines of the sites.
    pub fn identity(&self) -> (FindingKind, BTreeSet<String>) {
        (self.kind, self.sites.iter().map(Site::place).collect())
    }

    /// Says how to let it pass, if that can be done.
    pub(crate) fn with_allowance(self) -> Self {
        if !self.kind.is_survivable() {
            return self;
        }
        let place = self.sites.iter().find(|site| site.ptx_line != 0 || !site.frames.is_empty());
        let place = place.map_or(String::new(), |site| format!("@{}", site.place()));
        let allowance = format!("{}{place}", self.kind);
        self.help(format!(
            "if it is harmless, pass `--allow {allowance}`, or give that to `Settings::allow`"
        ))
    }

    pub(crate) fn at(mut self, site: Site) -> Self {
        self.sites.push(site);
        self
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $variant:ident $name:literal,)*) => {
        /// A class of fault.
        ///
        /// ```
        /// use ptxkit_sim::FindingKind;
        ///
        /// let named = FindingKind::ALL.iter().find(|kind| kind.name() == "data-race");
        /// assert_eq!(named, Some(&FindingKind::DataRace));
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum FindingKind {
            $($(#[$doc])* $variant,)*
        }

        impl FindingKind {
            /// Every kind.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// A stable name, such as `data-race`.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

kinds! {
    /// Two accesses conflict, and nothing orders them.
    DataRace "data-race",
    /// Two writes of the same value conflict, and nothing orders them.
    SameValueRace "same-value-race",
    /// `ld.global.nc` reads memory that this launch wrote.
    StaleRead "stale-read",
    /// Memory is touched, or its block exits, before a wait has shown an asynchronous operation on it
    /// to be over.
    InFlight "in-flight",
    /// A bulk copy, a tensor copy or `wgmma` reads an ordinary write with no proxy fence between.
    ProxyFence "proxy-fence",
    /// The bytes that an mbarrier's phase expects are not those that its copies bring.
    TransactionCount "transaction-count",
    /// A lane is not in its own member mask, or a named lane never arrives.
    MemberMask "member-mask",
    /// One warp reaches an `.aligned` instruction at two places.
    DivergentAligned "divergent-aligned",
    /// A `wgmma` lacks its fence or its warpgroup, or its threads give different descriptors.
    MatrixMisuse "matrix-misuse",
    /// Threads disagree about a barrier's count or kind, or one is out of range.
    BarrierMismatch "barrier-mismatch",
    /// Every thread waits or spins, and none can end that.
    Deadlock "deadlock",
    /// The launch used up its steps, or is certain to.
    StepLimit "step-limit",
    /// An access is outside its allocation or variable, or that was freed.
    OutOfBounds "out-of-bounds",
    /// An address is no multiple of the access's size.
    Misaligned "misaligned",
    /// The memory does not allow this access, such as a write to a constant.
    InvalidAccess "invalid-access",
    /// Another block's shared memory is used when that block may have exited, or not yet started.
    AbsentBlock "absent-block",
    /// An undefined value decides a branch, forms an address or a mask, or reaches the host.
    UndefinedValue "undefined-value",
    /// An indirect call or branch has no valid target.
    InvalidJump "invalid-jump",
    /// Calls nest too deeply, or need too much local memory.
    StackOverflow "stack-overflow",
    /// A thread ran `trap` or `brkpt`.
    Trap "trap",
    /// A thread called `__assertfail`.
    Assertion "assertion",
    /// Work on two streams conflicts, and no event orders it.
    StreamRace "stream-race",
    /// A dependent kernel touches memory, or ends, before it has waited for the kernel before it.
    MissingWait "missing-wait",
}

impl FindingKind {
    /// Whether a program can go on after it, so that it can be [allowed](Allowance).
    pub const fn is_survivable(self) -> bool {
        matches!(
            self,
            Self::DataRace
                | Self::SameValueRace
                | Self::StaleRead
                | Self::InFlight
                | Self::ProxyFence
                | Self::UndefinedValue
                | Self::StreamRace
                | Self::MissingWait
        )
    }
}

impl fmt::Display for FindingKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// An instruction that has a part in a finding.
///
/// ```
/// # let mut simulator = ptxkit_sim::Simulator::default();
/// # use ptxkit_sim::LaunchShape;
/// let module = simulator.load(".version 8.0 .entry fail() { trap; }")?;
/// let error = simulator.launch(&module, "fail", &LaunchShape::new([1; 3], [1; 3]), &[]).unwrap_err();
/// let site = &error.findings()[0].sites[0];
/// assert_eq!((site.ptx_line, site.ptx_text.as_str()), (1, "trap;"));
/// # Ok::<(), ptxkit_sim::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Site {
    /// What happens here, and who does it.
    pub label: String,
    /// The thread, or the first of several. Absent where an undefined value came from.
    pub thread: Option<Thread>,
    /// The instruction's line in the PTX, counted from 1. It is 0 for a call on the host.
    pub ptx_line: u32,
    /// The instruction as written.
    pub ptx_text: String,
    /// Source lines, innermost first, through inlined and real calls. Empty without `.loc`.
    pub frames: Vec<Frame>,
}

impl Site {
    pub(crate) fn on_host(label: String, call: Option<&Location<'_>>) -> Self {
        let frames = Vec::from_iter(call.map(|call| Frame {
            file: call.file().to_owned(),
            line: call.line(),
            column: call.column(),
            is_library: false,
        }));
        Self { label, thread: None, ptx_line: 0, ptx_text: String::new(), frames }
    }

    /// As `FILE:LINE`.
    fn place(&self) -> String {
        match self.user_frame().or(self.frames.first()) {
            Some(Frame { file, line, .. }) => format!("{file}:{line}"),
            None if self.ptx_line == 0 => self.label.clone(),
            None => format!("{PTX_FILE}:{}", self.ptx_line),
        }
    }

    /// The innermost frame that is not library code.
    pub fn user_frame(&self) -> Option<&Frame> {
        self.frames.iter().find(|frame| !frame.is_library)
    }
}

/// A place in a source file.
///
/// ```
/// # let mut simulator = ptxkit_sim::Simulator::default();
/// # use ptxkit_sim::LaunchShape;
/// let module = simulator.load(
///     r#".version 8.0 .file 1 "src/lib.rs"
///     .entry fail() { .loc 1 12 5
///         trap; }"#,
/// )?;
/// let error = simulator.launch(&module, "fail", &LaunchShape::new([1; 3], [1; 3]), &[]).unwrap_err();
/// let frame = error.findings()[0].sites[0].user_frame().unwrap();
/// assert_eq!(frame.to_string(), "src/lib.rs:12:5");
/// # Ok::<(), ptxkit_sim::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Frame {
    /// The path in the `.file` directive.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1; 0 if unknown.
    pub column: u32,
    /// Whether the file belongs to a library rather than to the kernel's author.
    pub is_library: bool,
}

impl Frame {
    pub(crate) fn of(SourceLine { file, line, column, is_library }: SourceLine<'_>) -> Self {
        Self { file: file.to_owned(), line, column, is_library }
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)?;
        if self.column > 0 {
            write!(formatter, ":{}", self.column)?;
        }
        Ok(())
    }
}

/// One thread of a launch.
///
/// ```
/// let thread = ptxkit_sim::Thread { block: [3, 0, 0], index: [1, 2, 0] };
/// assert_eq!(thread.to_string(), "thread (1, 2, 0) of block 3");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Thread {
    /// Its `%ctaid`.
    pub block: [u32; 3],
    /// Its `%tid`.
    pub index: [u32; 3],
}

impl fmt::Display for Thread {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "thread {} of block {}", Coordinates(self.index), Coordinates(self.block))
    }
}

/// Shows an index or a shape in one dimension if the others add nothing.
pub(crate) struct Coordinates(pub [u32; 3]);

impl fmt::Display for Coordinates {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [x, 0, 0] => write!(formatter, "{x}"),
            [x, y, z] => write!(formatter, "({x}, {y}, {z})"),
        }
    }
}

/// The arguments of a call to `__assertfail`, and its caller.
///
/// ```
/// # let mut simulator = ptxkit_sim::Simulator::default();
/// # use ptxkit_sim::LaunchShape;
/// let module = simulator.load(
///     ".version 8.0 .global .b8 text[3] = {110, 111, 0};
///     .extern .func __assertfail(
///         .param .b64 message, .param .b64 file, .param .b32 line, .param .b64 name, .param .b64 size
///     );
///     .entry fail() {
///         .reg .b64 %text;
///         cvta.global.u64 %text, text;
///         call __assertfail, (%text, %text, 12, %text, 1);
///     }",
/// )?;
/// let error = simulator.launch(&module, "fail", &LaunchShape::new([1; 3], [1; 3]), &[]).unwrap_err();
/// let assertion = error.findings()[0].assertion.as_ref().unwrap();
/// assert_eq!((assertion.message.as_str(), assertion.line), ("no", 12));
/// # Ok::<(), ptxkit_sim::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Assertion {
    /// The condition, or the text of a panic.
    pub message: String,
    /// The source file.
    pub file: String,
    /// The line in that file.
    pub line: u32,
    /// The enclosing function; may be empty.
    pub function: String,
    /// The caller's `%ctaid`.
    pub block: [u32; 3],
    /// The caller's `%tid`.
    pub thread: [u32; 3],
}
