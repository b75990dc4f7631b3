//! Maps each instruction of a module to its line in the user's source.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use addr2line::gimli::{self, Dwarf};
use addr2line::{Context, Location};

use super::super::stamp::{MAX_SITES, SiteId};
use super::{Code, Function, Reader, Site};
use crate::device::Line;

/// A file whose path contains one of these is hipscen's or the compiler's, and not the user's.
const BUILT_IN_PATHS: [&str; 6] =
    ["<hipscen>", "<kernel ", "/usr/include/", "/include/c++/", "/lib/gcc/", "/lib/clang/"];

pub struct Lines {
    pub sites: Vec<Site>,
    pub code: Vec<Code>,
    pub code_at: Vec<u32>,
}

#[derive(Default)]
struct Sites {
    all: Vec<Site>,
    /// Each file's path, or `None` if the file is not the user's.
    files: HashMap<String, Option<Arc<Path>>>,
    by_place: HashMap<(Line, Option<u32>), SiteId>,
}

impl Sites {
    /// The id of a location's site (its line and column), or `None` outside the user's files.
    fn at(&mut self, location: &Location) -> Option<SiteId> {
        let (path, number) = (location.file?, location.line.filter(|&number| number > 0)?);
        if !self.files.contains_key(path) {
            let is_users = !BUILT_IN_PATHS.iter().any(|part| path.contains(part));
            self.files.insert(path.to_owned(), is_users.then(|| Path::new(path).into()));
        }
        let line = Line { file: self.files[path].clone()?, number };
        Some(*self.by_place.entry((line.clone(), location.column)).or_insert_with(|| {
            if self.all.len() < MAX_SITES {
                self.all.push(Site { line, is_guess: false.into() });
            }
            self.all.len() as SiteId - 1
        }))
    }
}

/// Finds the source location and function of each byte of `text`. `functions` must be sorted.
pub fn read(
    dwarf: Dwarf<Reader>,
    text: &Range<u64>,
    functions: &[Function],
) -> gimli::Result<Lines> {
    let (context, mut sites) = (Context::from_dwarf(dwarf)?, Sites::default());
    let (mut code, mut code_at) =
        (vec![Code::default()], vec![0; (text.end - text.start) as usize]);
    for (address, len, location) in context.find_location_range(text.start, text.end)? {
        let following = functions.partition_point(|function| function.code.start <= address);
        let function = following.checked_sub(1).filter(|&at| functions[at].code.contains(&address));
        let is_generated = function.is_some_and(|at| functions[at].is_generated);
        let mut site = if is_generated { None } else { sites.at(&location) };
        let is_users = site.is_some();
        if site.is_none() && !is_generated {
            let mut inlined = context.find_frames(address).skip_all_loads()?;
            while let (None, Some(frame)) = (site, inlined.next()?) {
                site = frame.location.and_then(|location| sites.at(&location));
            }
        }
        let offset = |at: u64| (at.clamp(text.start, text.end) - text.start) as usize;
        code_at[offset(address)..offset(address + len)].fill(code.len() as u32);
        code.push(Code { site, is_users, is_generated, function: function.map(|at| at as u32) });
    }
    Ok(Lines { sites: sites.all, code, code_at })
}
