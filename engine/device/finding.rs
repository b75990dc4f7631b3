//! The bugs that a sanitizer finds in kernels, with the source lines that show them.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bug {
    OutOfBounds,
    WildPointer,
    UseAfterFree,
    InvalidFree,
    Misaligned,
    Uninitialised,
    Race,
    DivergentBarrier,
    InactiveLane,
}

impl Bug {
    /// Whether the bug may cause a memory fault on a real GPU.
    pub fn may_fault(self) -> bool {
        !matches!(
            self,
            Self::Uninitialised | Self::Race | Self::DivergentBarrier | Self::InactiveLane
        )
    }
}

/// A line of a kernel's source, counting from 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Line {
    pub file: Arc<Path>,
    pub number: u32,
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file.file_name().unwrap_or_default().display(), self.number)
    }
}

/// The first occurrence of a bug at one place in one launch.
#[derive(Clone, Debug)]
pub struct Finding {
    pub bug: Bug,
    pub message: String,
    /// The lines involved, each with a label that says what happens there.
    pub lines: Vec<(Line, String)>,
    /// The caller's number (`Launch::tag`) for the launch that has the bug.
    pub tag: usize,
    /// The tag of the other launch, in a race between two launches.
    pub other_tag: Option<usize>,
    pub count: u64,
    /// Whether the sanitizer stopped the kernel because of this bug.
    pub has_stopped: bool,
}
