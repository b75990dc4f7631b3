//! The times of a case's stages and steps, for `--trace`.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::diagnostic::Span;

/// What a worker is busy with. A timeout or a crash outside any step is blamed on the last stage.
#[derive(Clone, Serialize, Deserialize)]
pub struct Stage {
    /// Words that follow "while" in a message, such as `compiling the module`.
    pub doing: String,
    pub span: Option<Span>,
    /// When the stage began, on the clock of [`now`].
    pub since: Duration,
}

impl Stage {
    /// A stage that begins now.
    pub fn new(doing: impl Into<String>, span: Option<&Span>) -> Self {
        Self { doing: doing.into(), span: span.cloned(), since: now() }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Timeline {
    pub slices: Vec<Slice>,
    pub arrows: Vec<Arrow>,
}

/// A stage or a step, with the time that it took.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Slice {
    pub track: Track,
    pub name: String,
    /// On the clock of [`now`].
    pub start: Duration,
    pub length: Duration,
    pub span: Option<Span>,
}

/// Where a slice happened. Stages are on the worker's track, and steps on a device's.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Track {
    Worker,
    Host { device: usize },
    Stream { device: usize, name: String },
}

/// A dependency between two steps. `from` and `to` are indices into the slices.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub reason: String,
}

/// The time on `CLOCK_MONOTONIC`, which is the same for every process.
pub fn now() -> Duration {
    // This uses libc, since rustix looks up the vDSO by itself and so crashes under valgrind.
    // SAFETY: all zeros is a valid `timespec`, and the call only fills it in.
    let time = unsafe {
        let mut time: libc::timespec = std::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_MONOTONIC, &raw mut time);
        time
    };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

impl Timeline {
    pub fn add_stage(&mut self, Stage { doing, span, since }: Stage, until: Duration) {
        let length = until.saturating_sub(since);
        self.slices.push(Slice { track: Track::Worker, name: doing, start: since, length, span });
    }

    pub fn append(&mut self, other: Self) {
        let shift = self.slices.len();
        self.slices.extend(other.slices);
        let shifted =
            |arrow: Arrow| Arrow { from: arrow.from + shift, to: arrow.to + shift, ..arrow };
        self.arrows.extend(other.arrows.into_iter().map(shifted));
    }
}
