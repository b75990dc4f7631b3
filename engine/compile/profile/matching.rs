//! Matches the records of a user's LLVM profile, its execution counts, to a module's functions.

use std::collections::HashMap;

use crate::binary::demangle;
use crate::llvm_profile::indexed::HASH_MASK;
use crate::llvm_profile::profile::{Record, Unusable};
use crate::module::CountedFunction;

/// The counts for `functions` among `all` of a profile's records, renamed as this compiler names
/// them. A missing function is no error, since a profile has only the kernels that its run used.
pub fn records_for(all: &[Record], functions: &[CountedFunction]) -> Result<Vec<Record>, Unusable> {
    let mut by_symbol: HashMap<&str, Vec<&Record>> = HashMap::new();
    for record in all {
        by_symbol.entry(split(&record.name).1).or_default().push(record);
    }
    let (mut matched, mut stale) = (Vec::new(), Vec::new());
    for function in functions {
        let (file, symbol) = split(&function.name);
        // A static kernel's name has its file on the CPU but not on a GPU, so either may lack one.
        let is_same_file =
            |record: &&Record| file.zip(split(&record.name).0).is_none_or(|(a, b)| a == b);
        let named = by_symbol.get(symbol).into_iter().flatten().copied().filter(is_same_file);
        let is_current = |record: &&Record| {
            (record.hash ^ function.hash) & HASH_MASK == 0
                && record.counts.len() == function.counters.len()
        };
        let sum = |one: Vec<u64>, other| {
            std::iter::zip(one, other).map(|(one, other)| one.saturating_add(other)).collect()
        };
        match named.clone().filter(is_current).map(|record| record.counts.clone()).reduce(sum) {
            Some(counts) => matched.push(Record::new(&function.name, function.hash, &counts)),
            None if named.count() > 0 => stale.push(format!("`{}`", readable(symbol))),
            None => {}
        }
    }
    match (stale.is_empty(), matched.is_empty()) {
        (false, _) => Err(Unusable::Stale(stale)),
        (_, true) => Err(Unusable::Unrelated),
        _ => Ok(matched),
    }
}

/// Splits `file:symbol`, which is a profile's name for a static function. Others have no file.
fn split(name: &str) -> (Option<&str>, &str) {
    name.rsplit_once([':', ';']).map_or((None, name), |(file, symbol)| (Some(file), symbol))
}

fn readable(symbol: &str) -> String {
    demangle(symbol).unwrap_or_else(|| symbol.to_owned())
}
