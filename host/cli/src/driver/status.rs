//! How a call ends.

use std::io;

use ptxkit_host::sim::{Error, FindingKind};

/// `CUresult`
pub type Status = u32;

macro_rules! statuses {
    ($($name:ident = $number:literal,)*) => {
        $(pub const $name: Status = $number;)*
        const NAMES: &[(Status, &str)] = &[$(($name, stringify!($name))),*];
    };
}

statuses! {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NOT_INITIALIZED = 3,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    INVALID_CONTEXT = 201,
    NO_BINARY_FOR_GPU = 209,
    UNSUPPORTED_LIMIT = 215,
    INVALID_PTX = 218,
    FILE_NOT_FOUND = 301,
    INVALID_HANDLE = 400,
    ILLEGAL_STATE = 401,
    NOT_FOUND = 500,
    NOT_READY = 600,
    ILLEGAL_ADDRESS = 700,
    LAUNCH_TIMEOUT = 702,
    ASSERT = 710,
    HOST_MEMORY_ALREADY_REGISTERED = 712,
    HOST_MEMORY_NOT_REGISTERED = 713,
    MISALIGNED_ADDRESS = 716,
    LAUNCH_FAILED = 719,
    COOPERATIVE_LAUNCH_TOO_LARGE = 720,
    NOT_PERMITTED = 800,
    NOT_SUPPORTED = 801,
    STREAM_CAPTURE_UNSUPPORTED = 900,
    STREAM_CAPTURE_INVALIDATED = 901,
    STREAM_CAPTURE_MERGE = 902,
    STREAM_CAPTURE_UNMATCHED = 903,
    STREAM_CAPTURE_UNJOINED = 904,
    STREAM_CAPTURE_ISOLATION = 905,
    STREAM_CAPTURE_IMPLICIT = 906,
    CAPTURED_EVENT = 907,
    GRAPH_EXEC_UPDATE_FAILURE = 910,
    INVALID_CLUSTER_SIZE = 912,
    UNKNOWN = 999,
}

pub fn name(status: Status) -> Option<String> {
    let (_, name) = NAMES.iter().find(|known| known.0 == status)?;
    Some(if status == SUCCESS { "CUDA_SUCCESS".to_owned() } else { format!("CUDA_ERROR_{name}") })
}

/// What a card's nearest fault gives.
pub fn of_finding(kind: FindingKind) -> Status {
    match kind {
        FindingKind::OutOfBounds | FindingKind::InvalidAccess | FindingKind::StackOverflow => {
            ILLEGAL_ADDRESS
        }
        FindingKind::Misaligned => MISALIGNED_ADDRESS,
        FindingKind::Assertion => ASSERT,
        FindingKind::Deadlock | FindingKind::StepLimit => LAUNCH_TIMEOUT,
        _ => LAUNCH_FAILED,
    }
}

/// A status, and what the user is told beside it. That is empty where programs expect the status.
pub struct Failure(pub Status, pub String);

pub type Done<T = ()> = Result<T, Failure>;

pub fn refuse<T>(status: Status, why: impl Into<String>) -> Done<T> {
    Err(Failure(status, why.into()))
}

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        Self(status, String::new())
    }
}

/// The program has gone.
impl From<io::Error> for Failure {
    fn from(_: io::Error) -> Self {
        UNKNOWN.into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Ptx { .. } => INVALID_PTX,
            Error::Unsupported { .. } => NOT_SUPPORTED,
            _ => INVALID_VALUE,
        };
        Self(status, error.to_string())
    }
}
