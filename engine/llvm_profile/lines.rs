//! Turns nested regions' counts into a count for each line, by the rules of `llvm-cov`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub line: u32,
    pub column: u32,
}

/// What a region holds. Of regions with the same extent, only those of the first-listed kind count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Kind {
    Code,
    /// A use of a macro.
    Expansion,
    /// Comments, blank lines, and what the preprocessor or `if constexpr` left out.
    Skipped,
    /// The space between statements, which gives a count only to the lines that start in it.
    Gap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Region {
    pub start: Place,
    pub end: Place,
    pub kind: Kind,
}

/// A point in the source at which the innermost region changes.
struct Change {
    line: u32,
    /// The count from this point on, or `None` outside code.
    count: Option<u64>,
    /// Whether a region starts here that is not a gap.
    is_start: bool,
}

/// Counts each line that has code. A line's count is the greatest among the region that is open at
/// its start and the regions that start on it.
pub fn count_lines(mut regions: Vec<(Region, u64)>) -> BTreeMap<u32, u64> {
    regions.sort_by_key(|(region, _)| (region.start, Reverse(region.end), region.kind));
    regions.dedup_by(|(later, more), (first, count)| {
        if later == first {
            *count = count.saturating_add(*more);
        }
        (later.start, later.end) == (first.start, first.end)
    });

    let mut lines = BTreeMap::new();
    // The last line with a change, and the count of the region that was open at its end.
    let mut carried: Option<(u32, u64)> = None;
    for changes in changes(&regions).chunk_by(|a, b| a.line == b.line) {
        let line = changes[0].line;
        if let Some((from, count)) = carried {
            lines.extend((from + 1..line).map(|line| (line, count)));
        }
        let starts = changes.iter().filter(|change| change.is_start);
        let (started, before) = (starts.filter_map(|start| start.count).max(), carried);
        let is_skipped = changes[0].is_start && changes[0].count.is_none();
        if started.is_some() || !is_skipped {
            lines.extend(started.max(before.map(|(_, count)| count)).map(|count| (line, count)));
        }
        carried = changes.last().and_then(|last| Some((line, last.count?)));
    }
    lines
}

/// Each point where the innermost region changes. `regions` must be sorted by start, outer first.
fn changes(regions: &[(Region, u64)]) -> Vec<Change> {
    let count_of =
        |&(region, count): &(Region, u64)| (region.kind != Kind::Skipped).then_some(count);
    let places: BTreeSet<Place> = regions.iter().flat_map(|(r, _)| [r.start, r.end]).collect();
    let (mut changes, mut open, mut waiting) = (Vec::new(), Vec::new(), regions);
    for place in places {
        let starting;
        (starting, waiting) = waiting.split_at(waiting.partition_point(|(r, _)| r.start == place));
        open.extend(starting);
        open.retain(|(region, _): &(Region, u64)| region.end > place);
        let (line, count) = (place.line, open.last().and_then(count_of));
        match starting.last() {
            // A blank line is a skipped region with no extent.
            Some((region, _)) if region.end == place && region.kind == Kind::Skipped => {
                changes.push(Change { line, count: None, is_start: true });
                changes.push(Change { line, count, is_start: false });
            }
            innermost => {
                let is_start = innermost.is_some_and(|(region, _)| region.kind != Kind::Gap);
                changes.push(Change { line, count, is_start });
            }
        }
    }
    changes
}
