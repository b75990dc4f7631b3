//! Joins a module's coverage mapping to its counters, function by function.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::encoding::{MappingError, Result, digest};
use super::lines::Place;
use super::regions::{Regions, Term};
use super::sections::Sections;
use crate::binary::demangle;
use crate::module::Counters;

/// Which region of the source each of a module's counters counts.
#[derive(Debug)]
pub struct Mapping {
    pub(super) files: Vec<File>,
    pub(super) functions: Vec<Function>,
}

#[derive(Debug)]
pub(super) struct File {
    /// The path as the compiler wrote it.
    pub spelling: PathBuf,
    /// The canonical path, which is the same however the file was included.
    pub path: PathBuf,
}

#[derive(Debug)]
pub(super) struct Function {
    pub symbol: String,
    /// The demangled name: `square<float>(float*)`.
    pub name: String,
    /// The function's file and start, which all instantiations of a template share.
    pub origin: (usize, Place),
    /// Each part's `file` is an index into [`Mapping::files`].
    pub regions: Regions,
    /// Its range of the module's counters. `None` if it is unused, so that no code was emitted.
    pub counters: Option<Range<usize>>,
}

impl Mapping {
    pub fn read(counters: &Counters) -> Result<Self> {
        let Sections { names, file_lists, functions: mapped } = Sections::read(&counters.object)?;
        if file_lists.is_empty() {
            return Err(MappingError::Missing);
        }
        let mut versions = file_lists.values().map(|list| u64::from(list.version) + 1);
        if let Some(version) = versions.find(|version| !(4..=7).contains(version)) {
            return Err(MappingError::Version(version));
        }
        let counted: HashMap<_, _> = (counters.functions.iter())
            .map(|function| (digest(function.name.as_bytes()), function))
            .collect();
        let mut files = IndexMap::<&Path, File>::new();
        let mut functions = IndexMap::new();
        for entry in mapped {
            let counted = counted.get(&entry.name);
            let name = (counted.map(|function| &function.name).or(names.get(&entry.name)))
                .ok_or(MappingError::Damaged("a function has no name"))?;
            let list = (file_lists.get(&entry.file_list))
                .ok_or(MappingError::Damaged("a function has no list of files"))?;
            let mut regions = Regions::read(&entry.regions, list.paths.len())?;
            let range = match counted {
                None => None,
                Some(own) if own.hash == entry.hash && own.counters.len() >= regions.counters => {
                    Some(own.counters.clone())
                }
                // A placeholder from a translation unit that did not use the function.
                Some(_) if regions.counters == 0 => continue,
                Some(_) => return Err(MappingError::Mismatch(name.clone())),
            };
            for part in &mut regions.parts {
                let slot = files.entry(&list.paths[part.file]);
                part.file = slot.index();
                slot.or_insert_with_key(|spelling| File::new(spelling));
            }
            if let Some(function) = Function::new(name, regions, range) {
                functions.entry(entry.name).or_insert(function);
            }
        }
        let (files, functions) = (files.into_values(), functions.into_values());
        Ok(Self { files: files.collect(), functions: functions.collect() })
    }
}

impl File {
    fn new(spelling: &Path) -> Self {
        // Paths are sent between processes as text, so they must be UTF-8.
        let spelling = PathBuf::from(&*spelling.to_string_lossy());
        let real = spelling.canonicalize().ok().filter(|path| path.to_str().is_some());
        Self { path: real.unwrap_or_else(|| spelling.clone()), spelling }
    }
}

impl Function {
    /// `None` if the function has no regions.
    fn new(name: &str, regions: Regions, counters: Option<Range<usize>>) -> Option<Self> {
        // A static function's name has its file's name in front.
        let symbol = name.rsplit([':', ';']).next().unwrap_or(name).to_owned();
        let mangled = symbol.split('.').next().unwrap_or(&symbol);
        let name = demangle(mangled).unwrap_or_else(|| mangled.to_owned());
        let part = regions.parts.first()?;
        let origin = (part.file, part.regions.first()?.0.start);
        Some(Self { symbol, name, origin, regions, counters })
    }

    /// This function's part of a module's `counts`. Empty `counts` stand for all zeros.
    fn own<'a>(&self, counts: &'a [u64]) -> &'a [u64] {
        self.counters.clone().and_then(|range| counts.get(range)).unwrap_or_default()
    }

    pub fn calls(&self, counts: &[u64]) -> u64 {
        self.own(counts).first().copied().unwrap_or(0)
    }

    pub fn evaluate<'a>(&self, counts: &'a [u64]) -> impl Fn(Term) -> u64 + use<'a> {
        self.regions.evaluate(self.own(counts))
    }
}
