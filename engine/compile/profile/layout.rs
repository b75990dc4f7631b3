//! Finds each function's coverage counters in a linked host library or AMD code object.

use std::collections::BTreeSet;

use object::{Object, ObjectSection, ObjectSymbol};

use super::Layout;
use crate::binary::Cursor;
use crate::llvm_profile::{Sections, digest};
use crate::module::{CompileError, CountedFunction};

/// The counter that belongs to no function. `reader.h` defines it so that the section exists.
const SPARE: &str = "hipscen_spare";
/// The offsets at which LLVM's versions store the number of counters in a function's record.
const COUNT_OFFSETS: [usize; 3] = [40, 48, 56];

pub fn of_linked(bytes: &[u8]) -> Result<Layout, CompileError> {
    read(bytes).ok_or_else(|| {
        CompileError::Broken("the compiler made no counters in a form that hipscen knows".into())
    })
}

fn read(bytes: &[u8]) -> Option<Layout> {
    let file = object::File::parse(bytes).ok()?;
    let mapping = Sections::read(bytes).ok()?;
    let counters = file.section_by_name("__llvm_prf_cnts")?;
    let len = usize::try_from(counters.size() / 8).ok()?;
    let index = |address: u64| {
        usize::try_from(address.checked_sub(counters.address())? / 8).ok().filter(|&at| at < len)
    };
    let (address, data) = match file.section_by_name("__llvm_prf_data") {
        Some(section) => (section.address(), section.data().ok()?),
        None => (0, &[][..]),
    };

    // A function's record has a size that depends on LLVM's version, so look for one at every word.
    // It starts with a known name's digest, the function's hash, and the distance to its counters.
    let mut records = Vec::new();
    for offset in (0..data.len()).step_by(8) {
        let mut record = Cursor::new(&data[offset..], "a function's record");
        if let Some(name) = mapping.names.get(&record.u64().ok()?) {
            let (hash, distance) = (record.u64().ok()?, record.u64().ok()?);
            let start = index((address + offset as u64).wrapping_add(distance))?;
            records.push((name, hash, start, &data[offset..]));
        }
    }
    let spare = index(file.symbol_by_name(SPARE)?.address())?;
    let bounds = BTreeSet::from_iter(records.iter().map(|record| record.2).chain([spare, len]));

    let mapped = BTreeSet::from_iter(mapping.functions.iter().map(|function| function.name));
    records.retain(|(name, ..)| mapped.contains(&digest(name.as_bytes())));
    let functions = records.into_iter().map(|(name, hash, start, record)| {
        let counters = start..*bounds.range(start + 1..).next()?;
        let count = (counters.len() as u32).to_le_bytes();
        let is_stated = COUNT_OFFSETS.iter().any(|&at| record.get(at..at + 4) == Some(&count));
        is_stated.then(|| CountedFunction { name: name.clone(), hash, counters })
    });
    let functions = functions.collect::<Option<_>>()?;
    Some(Layout { mapping, functions, len })
}
