//! The profile that a run writes. It is in LLVM's text format, which is the same in every release.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::profile::{Record, from_text};
use crate::module::Counters;

const RUN: &str = "# Written by hipscen run ";
const OBJECT: &str = "# Object: ";

#[derive(Debug, Default, PartialEq)]
pub struct Profile {
    /// The id of the run that last wrote the profile.
    pub run: String,
    /// The names of the object files beside the profile that hold its coverage mappings.
    pub objects: BTreeSet<String>,
    /// Each function's counts, by its name, its hash and its number of counters.
    functions: BTreeMap<(String, u64, usize), Vec<u64>>,
}

impl Profile {
    /// Reads back what `Display` wrote.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let text = str::from_utf8(bytes).ok()?;
        let run = text.lines().next()?.strip_prefix(RUN)?.to_owned();
        let objects = text.lines().filter_map(|line| Some(line.strip_prefix(OBJECT)?.to_owned()));
        let mut profile = Self { run, objects: objects.collect(), functions: BTreeMap::new() };
        for Record { name, hash, counts } in from_text(text)? {
            profile.add_function(&name, hash, &counts);
        }
        Some(profile)
    }

    pub fn add(&mut self, counters: &Counters, counts: &[u64]) {
        for function in &counters.functions {
            let own = function.counters.clone().map(|at| counts.get(at).copied().unwrap_or(0));
            self.add_function(&function.name, function.hash, &own.collect::<Vec<_>>());
        }
    }

    fn add_function(&mut self, name: &str, hash: u64, counts: &[u64]) {
        let key = (name.to_owned(), hash, counts.len());
        let totals = self.functions.entry(key).or_insert_with(|| vec![0; counts.len()]);
        for (total, &count) in totals.iter_mut().zip(counts) {
            *total = total.saturating_add(count);
        }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{RUN}{}", self.run)?;
        self.objects.iter().try_for_each(|name| writeln!(out, "{OBJECT}{name}"))?;
        for ((name, hash, len), counts) in &self.functions {
            writeln!(out, "\n{name}\n# Func Hash:\n{hash}\n# Num Counters:\n{len}")?;
            writeln!(out, "# Counter Values:")?;
            counts.iter().try_for_each(|count| writeln!(out, "{count}"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_reads_back_with_equal_functions_added_up() {
        let mut profile = Profile { run: "7".to_owned(), ..Profile::default() };
        profile.objects.insert("m.o".to_owned());
        for (hash, counts) in [(5, [1, 2]), (6, [7, 7]), (5, [10, u64::MAX])] {
            profile.add_function("k", hash, &counts);
        }
        assert_eq!(Vec::from_iter(profile.functions.values()), [&[11, u64::MAX], &[7, 7]]);
        let text = profile.to_string();
        assert_eq!(Profile::parse(text.as_bytes()), Some(profile));
        assert_eq!(Profile::parse(&text.as_bytes()[..text.len() - 2]), None);
        assert_eq!(Profile::parse(b"\x81rforpl\xff"), None);
    }
}
