//! Sums a run's coverage, writes it as an lcov file, and prints what no spec reached.

mod lcov;
mod unreached;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use super::{Reporter, one_line, print};
use crate::diagnostic::counted;
use crate::llvm_profile::{Branch, Coverage, FileCoverage};
use crate::supervisor::Event;

#[derive(Default)]
pub struct CoverageReport {
    total: Coverage,
    cases: usize,
    /// How many of the cases gave no counts.
    uncounted: usize,
}

impl Reporter for CoverageReport {
    fn observe(&mut self, event: &Event) {
        match event {
            Event::CaseFinished(case) => {
                self.cases += 1;
                match case
                    .report_data
                    .coverage
                    .as_ref()
                    .filter(|coverage| coverage.files().next().is_some())
                {
                    Some(coverage) => self.total.merge(coverage),
                    None => self.uncounted += 1,
                }
            }
            Event::Finished { .. } if self.cases > 0 => print(&self.summary()),
            _ => {}
        }
    }
}

impl CoverageReport {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.sources().try_for_each(|file| lcov::write(out, &file))
    }

    fn sources(&self) -> impl Iterator<Item = Source<'_>> {
        self.total.files().filter(|(path, _)| is_reportable(path)).map(Source::new)
    }

    fn summary(&self) -> String {
        let sources: Vec<_> = self.sources().collect();
        let mut text = unreached::describe(&sources);
        if !text.is_empty() {
            text.insert_str(0, "\nNo spec reached:\n");
        }
        let share = |noun: &str, of: fn(&Source) -> Reached| {
            let reached: usize = sources.iter().map(|file| of(file).reached).sum();
            let all: usize = sources.iter().map(|file| of(file).all).sum();
            // Rounding up would show 100% with something unreached.
            let tenths = (reached * 1000).checked_div(all);
            let percent = tenths.map(|tenths| format!(" ({}.{}%)", tenths / 10, tenths % 10));
            format!("{reached} of {all} {noun}{}", percent.unwrap_or_default())
        };
        text += &format!(
            "\nCoverage: {}, {}, {}\n",
            share("lines", |file| file.lines_reached()),
            share("branches", |file| file.branches_reached()),
            share("functions", |file| file.functions_reached()),
        );
        if self.uncounted > 0 {
            let (uncounted, cases) = (self.uncounted, counted(self.cases, "case"));
            text += &format!("{uncounted} of {cases} gave no counts.\n");
        }
        let lost = self.total.files().filter(|(path, _)| !is_reportable(path));
        let lost: Vec<_> = lost.map(|(path, _)| path).collect();
        if let Some(first) = lost.first() {
            let (files, first) = (counted(lost.len(), "file"), one_line(&first.to_string_lossy()));
            text += &format!("Left out: {files} that lcov could not open, such as {first}\n");
        }
        text
    }
}

/// Whether lcov can open the file: it must still exist, and its path may have no line break.
fn is_reportable(path: &Path) -> bool {
    path.is_file() && !path.to_string_lossy().contains(['\n', '\r'])
}

/// One file's counts.
struct Source<'a> {
    path: &'a Path,
    lines: BTreeMap<u32, u64>,
    /// In the order of the source.
    branches: Vec<Branch>,
    /// Each function's line, its symbol, and how often it was entered.
    functions: Vec<(u32, &'a str, u64)>,
}

impl<'a> Source<'a> {
    fn new((path, file): (&'a Path, &'a FileCoverage)) -> Self {
        let (branches, functions) = (file.branches().collect(), file.functions().collect());
        Self { path, lines: file.lines(), branches, functions }
    }

    fn lines_reached(&self) -> Reached {
        Reached::of(self.lines.values().copied())
    }

    fn branches_reached(&self) -> Reached {
        Reached::of(self.branches.iter().flat_map(|branch| branch.ways).flatten())
    }

    fn functions_reached(&self) -> Reached {
        Reached::of(self.functions.iter().map(|&(_, _, entries)| entries))
    }
}

struct Reached {
    reached: usize,
    all: usize,
}

impl Reached {
    fn of(counts: impl Iterator<Item = u64>) -> Self {
        let (reached, all) = counts.fold((0, 0), |(r, all), n| (r + usize::from(n > 0), all + 1));
        Self { reached, all }
    }
}
