//! Takes the host code out of a user's source, so that any compiler can build its device code.
//!
//! 1. [`preprocess`] reads the source and the user's headers into tokens.
//! 2. [`items`] cuts those into declarations, and [`reach`] finds the ones that device code needs.
//! 3. [`prepared`] blanks the rest in place, and drops the headers that only host code needs.
//! 4. The compiler's errors correct the two guesses: which `#if` branches it takes, and which of
//!    the items that were kept in doubt are host code ([`selection`]).

mod accesses;
mod catalogue;
pub mod convergence;
mod copies;
mod cpu_libraries;
mod dynamic_shared;
mod failure;
mod flat;
mod head;
mod items;
mod own_operators;
mod prepared;
mod preprocess;
mod program;
mod reach;
mod render;
mod roles;
mod selection;
mod stand_ins;
mod standalone;
mod survey;
mod tested_macros;
#[cfg(test)]
mod tests;
mod text;
mod token;
mod unset_locals;
mod unsupported;
mod vendors;

use std::collections::HashSet;
use std::path::PathBuf;

pub use catalogue::is_installation;
pub use copies::original;
pub use failure::lacks_a_file;
pub use own_operators::prefer_own_operators;
pub use prepared::Prepared;
pub use preprocess::{Skipped, standard_option};
pub use standalone::Standalone;
pub use survey::{Declared, Definition, ForeignHeader, TemplateParameter, survey};
pub(crate) use text::static_regex;
pub use text::{identifiers, macro_names};

use self::catalogue::Header;
use self::prepared::Locals;
use self::preprocess::{Include, Included, Unit, Unreadable};
use self::program::Program;
use self::selection::Selection;
use self::unsupported::Construct;
use crate::module::{CompileError, Image, Request, places};

/// Marks the text after it as a system header's, which clang leaves out of coverage.
pub const SYSTEM_MARKER: &str = "# 1 \"<hipscen>\" 3\n";

/// Limits on the retries for a wrong `#if` guess and for dropping host code. Each costs a compile.
const MOST_MISPREDICTIONS: usize = 64;
const MOST_PRUNINGS: usize = 16;

/// The prefixes of options that pass other options on, or read them from a file.
const UNREAD_OPTIONS: [&str; 6] =
    ["-Wp,", "-X", "@", "-optf", "--options-file", "--compiler-options"];

/// Whether a compiler has a real standard library, or only our stand-ins for one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Library {
    System,
    StandIns,
}

/// The compiled module, and the headers that were read for it.
pub type Outcome = Result<(Image, Vec<PathBuf>), CompileError>;
type Attempt<'a> = &'a dyn Fn(&Prepared) -> Outcome;

/// A request with all that has been worked out about its source.
#[derive(Clone, Copy)]
struct Analysis<'a> {
    request: &'a Request,
    library: Library,
    unit: &'a Unit,
    program: &'a Program<'a>,
    /// What the CPU device cannot run. Empty for a GPU.
    constructs: &'a [Construct],
}

/// Compiles the device code in `request`. `folders` are the compiler's default include folders.
/// `attempt` runs the compiler once, and reports any ordinary failure as `Rejected`.
pub fn compile(
    request: &Request,
    library: Library,
    folders: &[PathBuf],
    attempt: impl Fn(&Prepared) -> Outcome,
) -> Outcome {
    failure::classify(request, |request| follow_branches(request, library, folders, &attempt))
}

/// Compiles, and starts again whenever the compiler takes a branch that was predicted not taken.
fn follow_branches(
    request: &Request,
    library: Library,
    folders: &[PathBuf],
    attempt: Attempt,
) -> Outcome {
    let unread = || attempt(&Prepared::unread(request, library));
    let mut taken = Vec::new();
    while taken.len() <= MOST_MISPREDICTIONS {
        let unit = match preprocess::read(request, library, folders, &taken) {
            Ok(unit) => unit,
            Err(Unreadable::Malformed) => return unread(),
            Err(Unreadable::TooLarge) => break,
            Err(Unreadable::Header(messages)) => {
                return Err(CompileError::Misconfigured { messages });
            }
        };
        let outcome = compile_unit(request, library, &unit, attempt);
        let Err(error) = &outcome else { return outcome };
        match preprocess::mispredicted(&error.to_string()) {
            Some(branch) if taken.contains(&branch) => break,
            Some(branch) => taken.push(branch),
            None if may_compile_untouched(&unit, library, error) => {
                return attempt(&Prepared::untouched(request, &unit)).or(outcome);
            }
            None => return outcome,
        }
    }
    unread().map_err(|error| {
        let why = "its macros are too many for its host code to be taken out, and with that code";
        CompileError::Broken(format!("{why} it does not compile\n{error}"))
    })
}

/// Whether to retry a failed source with its host code left in, in case removing that broke it. The
/// compiler must then read the same headers and take the same branches.
fn may_compile_untouched(unit: &Unit, library: Library, error: &CompileError) -> bool {
    let is_read_alike = |include: &Include| match include.target {
        Included::Skipped => false,
        // A header of hipscen's with the same name could take the place of the user's.
        Included::File(_) => !matches!(
            catalogue::header(&include.name),
            Header::Universal | Header::Language | Header::Runtime
        ),
        Included::Outside(_) => true,
    };
    matches!(error, CompileError::Rejected { .. } | CompileError::Misconfigured { .. })
        && unit.includes.iter().all(is_read_alike)
        && !tested_macros::tests_missing_macro(unit, library)
        && unit.tokens.iter().all(|token| &*token.text != "<<<")
}

fn compile_unit(request: &Request, library: Library, unit: &Unit, attempt: Attempt) -> Outcome {
    let program = &Program::of(unit, unit.may_hide_macros());
    let libraries = HashSet::from_iter(unit.includes.iter().filter_map(|it| match it.target {
        Included::Outside(Header::Library(index)) => Some(index),
        _ => None,
    }));
    let is_cpu = request.target.is_cpu() && unit.partners.is_some();
    let constructs = &if is_cpu { unsupported::find(program, &libraries) } else { Vec::new() };

    let analysis = Analysis { request, library, unit, program, constructs };
    tested_macros::refuse_missing_macros(&analysis)?;
    let (prepared, messages) = match compile_and_prune(&analysis, attempt)? {
        Pruned::Compiled(image, headers) => return Ok((image, headers)),
        Pruned::Rejected(prepared, messages) => (prepared, messages),
    };
    if preprocess::mispredicted(&messages).is_some() {
        return Err(CompileError::Rejected { messages });
    }
    let reported = unsupported::first_reported(&messages);
    if let Some(construct) = reported.and_then(|number| constructs.get(number)) {
        let place = unit.place_of(construct.tokens.start);
        let (what, file) = (construct.what.clone(), unit.files[place.file].path.clone());
        return Err(CompileError::Unsupported { what, file, line: place.line });
    }
    let is_blamed = |name: &&String| places(&messages).iter().any(|it| it.message.contains(*name));
    let missing_name = prepared.missing_name.as_ref().filter(|_| library == Library::StandIns);
    Err(match missing_name.filter(is_blamed) {
        Some(name) => CompileError::Misconfigured {
            messages: format!(
                "{messages}\n<hipscen>:1: error: this compiler has no standard library, and \
                 hipscen has no stand-in for `std::{name}`: try `compiler = \"offline\"`"
            ),
        },
        None => CompileError::Rejected { messages },
    })
}

/// The compiled module with its headers, or the rejected source with the compiler's messages.
enum Pruned {
    Compiled(Image, Vec<PathBuf>),
    Rejected(Prepared, String),
}

/// Compiles again and again, each time pruning (dropping) items with errors that may be host code.
fn compile_and_prune(analysis: &Analysis, attempt: Attempt) -> Result<Pruned, CompileError> {
    let mut selection = Selection::new(analysis);
    let mut earlier = Vec::new();
    loop {
        let prepared = analysis.prepare(&selection, Locals::AsWritten)?;
        let messages = match attempt(&prepared) {
            Ok((image, headers)) => {
                let messages = prepared.restore(&image.messages);
                let image = finish(Image { messages, ..image }, analysis, &selection, attempt);
                return Ok(Pruned::Compiled(image, prepared.headers(headers)));
            }
            Err(CompileError::Rejected { messages }) => prepared.restore(&messages),
            Err(error) => return Err(error),
        };
        if preprocess::mispredicted(&messages).is_some() {
            return Ok(Pruned::Rejected(prepared, messages));
        }
        // If device code does use a pruned item, the first attempt's errors are the ones to show.
        let is_missed = selection.is_missed_in(&messages);
        if earlier.len() == MOST_PRUNINGS || !selection.prune(&places(&messages)) {
            let first = earlier.into_iter().next().filter(|_| is_missed);
            return Ok(first.unwrap_or(Pruned::Rejected(prepared, messages)));
        }
        earlier.push(Pruned::Rejected(prepared, messages));
    }
}

/// Adds what the checks for unwritten memory need: each kernel's proven accesses and, on the CPU,
/// code that fills unset locals. Messages and assembly stay those of the user's own text.
fn finish(mut image: Image, analysis: &Analysis, selection: &Selection, attempt: Attempt) -> Image {
    let Analysis { request, unit, program, .. } = *analysis;
    let changes = selection.changes();
    let unset = unset_locals::find(program, &changes);
    // Not under the sanitizer, which would mistake the filling for the kernel's own writes.
    let fills = request.target.is_cpu() && !request.sanitize;
    if fills && !request.kernels.is_empty() && !unset.is_empty() {
        let filled = analysis.prepare(selection, Locals::Filled).and_then(|it| attempt(&it));
        // The source has compiled as it is written, so a failure here only loses the filling.
        if let Ok((filled, _)) = filled {
            image.bytes = filled.bytes;
        }
    }
    // A macro may hide an access if it is from a header, or from options, that were not read.
    let is_unread = |option: &String| UNREAD_OPTIONS.iter().any(|start| option.starts_with(start));
    if !unit.has_unread_header() && !request.options.iter().any(is_unread) {
        for kernel in &mut image.kernels {
            kernel.accesses = accesses::of(kernel, program, &changes, &unset);
        }
    }
    image
}
