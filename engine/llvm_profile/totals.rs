//! Adds up the counts of lines, functions and branches over devices, modules and cases.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Mapping;
use super::lines::{Place, Region, count_lines};
use super::regions::Term;

/// Totals by source file. They do not depend on the order in which counts are added.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    files: BTreeMap<PathBuf, FileCoverage>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileCoverage {
    /// The calls of each function, by its line and its symbol.
    functions: BTreeMap<(u32, String), u64>,
    /// The regions' counts, for each *variant*: one set of regions of a function or macro. Defines
    /// and `if constexpr` can give a function several, which cannot be overlaid, so are kept apart.
    variants: BTreeMap<Vec<Region>, Vec<u64>>,
    /// The variants of functions that were unused in some module, and so had no code there.
    unused: BTreeSet<Vec<Region>>,
    /// The true and false counts, by [`Condition::path`](super::regions::Condition::path).
    branches: BTreeMap<Vec<Place>, [Option<u64>; 2]>,
}

/// A condition or a `case`. A branch inside a macro is placed at the macro's use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Branch {
    pub line: u32,
    pub column: u32,
    /// How often it was true, and how often false. `None` for an outcome that cannot happen.
    pub ways: [Option<u64>; 2],
}

impl Coverage {
    /// Adds the `counts` of one loaded copy of a module. Empty `counts` stand for all zeros.
    pub fn add(&mut self, mapping: &Mapping, counts: &[u64]) {
        for function in &mapping.functions {
            let (regions, count) = (&function.regions, function.evaluate(counts));
            let path = |file: usize| &mapping.files[file].path;
            let (file, start) = function.origin;
            let key = (start.line, function.symbol.clone());
            add(self.file(path(file)).functions.entry(key).or_default(), function.calls(counts));

            for part in regions.parts.iter().filter(|part| !part.regions.is_empty()) {
                let (variant, counts): (_, Vec<_>) =
                    part.regions.iter().map(|&(region, term)| (region, count(term))).unzip();
                match regions.counters {
                    0 => _ = self.file(path(part.file)).unused.insert(variant),
                    _ => self.file(path(part.file)).add_variant(variant, &counts),
                }
            }
            for condition in regions.conditions.iter().filter(|c| c.ways != [Term::Zero; 2]) {
                let ways = condition.ways.map(|term| (term != Term::Zero).then(|| count(term)));
                let file = self.file(path(regions.parts[condition.part].file));
                file.add_branch(condition.path.clone(), ways);
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.files.iter().for_each(|(path, theirs)| self.file(path).merge(theirs));
    }

    pub fn files(&self) -> impl Iterator<Item = (&Path, &FileCoverage)> {
        self.files.iter().map(|(path, file)| (path.as_path(), file))
    }

    fn file(&mut self, path: &Path) -> &mut FileCoverage {
        self.files.entry(path.to_owned()).or_default()
    }
}

impl FileCoverage {
    /// Each function's line, symbol and number of calls.
    pub fn functions(&self) -> impl Iterator<Item = (u32, &str, u64)> {
        self.functions.iter().map(|((line, symbol), &calls)| (*line, symbol.as_str(), calls))
    }

    pub fn branches(&self) -> impl Iterator<Item = Branch> {
        self.branches.iter().filter_map(|(path, &ways)| {
            path.first().map(|&Place { line, column }| Branch { line, column, ways })
        })
    }

    /// The count of each line that has code.
    ///
    /// Lines are counted in layers, which are then summed. Layer n has the nth variant of every
    /// function, so that a lambda's regions always hide its enclosing function's. A function with
    /// no nth variant takes part with counts of zero.
    pub fn lines(&self) -> BTreeMap<u32, u64> {
        let mut by_start = BTreeMap::<Option<Place>, Vec<(&[Region], &[u64])>>::new();
        let start = |variant: &[Region]| variant.first().map(|region| region.start);
        for (variant, counts) in &self.variants {
            by_start.entry(start(variant)).or_default().push((variant, counts));
        }
        // An unused function is a single region. Drop it if the function is used elsewhere, or it
        // would mark skipped lines as code.
        let used: BTreeSet<_> = self.variants.keys().flatten().map(|r| Some(r.start)).collect();
        for variant in self.unused.iter().filter(|variant| !used.contains(&start(variant))) {
            by_start.entry(start(variant)).or_default().push((variant, &[]));
        }

        let mut lines = BTreeMap::new();
        for layer in 0..by_start.values().map(Vec::len).max().unwrap_or(0) {
            let regions = by_start.values().flat_map(|variants| {
                let (variant, counts) =
                    variants.get(layer).copied().unwrap_or((variants[0].0, &[]));
                variant.iter().copied().zip(counts.iter().copied().chain(std::iter::repeat(0)))
            });
            for (line, count) in count_lines(regions.collect()) {
                add(lines.entry(line).or_default(), count);
            }
        }
        lines
    }

    fn merge(&mut self, other: &Self) {
        for (key, &calls) in &other.functions {
            add(self.functions.entry(key.clone()).or_default(), calls);
        }
        for (variant, counts) in &other.variants {
            self.add_variant(variant.clone(), counts);
        }
        self.unused.extend(other.unused.iter().cloned());
        other.branches.iter().for_each(|(path, &ways)| self.add_branch(path.clone(), ways));
    }

    fn add_variant(&mut self, variant: Vec<Region>, counts: &[u64]) {
        let totals = self.variants.entry(variant).or_insert_with(|| vec![0; counts.len()]);
        totals.iter_mut().zip(counts).for_each(|(total, &count)| add(total, count));
    }

    fn add_branch(&mut self, path: Vec<Place>, ways: [Option<u64>; 2]) {
        for (total, way) in self.branches.entry(path).or_default().iter_mut().zip(ways) {
            if let Some(count) = way {
                add(total.get_or_insert(0), count);
            }
        }
    }
}

fn add(total: &mut u64, count: u64) {
    *total = total.saturating_add(count);
}
