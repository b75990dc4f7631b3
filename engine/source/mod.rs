//! Source as it is found: takes the host code out of a file, for every compiler alike.
//!
//! 1. [`preprocess`] reads the source and the user's headers into tokens.
//! 2. [`items`] cuts those into declarations, and [`reach`] finds what device code needs of them.
//! 3. [`prepared`] blanks the rest, in place, and leaves out the vendors' headers that only it needs.
//! 4. The compiler's errors correct the two things that were guesses: which branches it takes, and
//!    which of the items that were kept in doubt are the host's ([`selection`]).

mod accesses;
mod catalogue;
mod copies;
mod flat;
mod head;
mod items;
mod lacking;
mod library;
mod prepared;
mod preprocess;
mod program;
mod reach;
mod render;
mod roles;
mod selection;
mod shared;
mod standalone;
mod supplied;
mod survey;
mod tested;
#[cfg(test)]
mod tests;
mod token;
mod unset_locals;
mod vendors;
mod verdict;

use std::collections::HashSet;
use std::path::PathBuf;

pub use catalogue::is_installation;
pub use copies::original;
pub use prepared::Prepared;
pub use preprocess::Skipped;
pub use standalone::{Standalone, identifiers, macro_names};
pub use survey::{Declared, Definition, ForeignHeader, TemplateParameter, survey};
pub use verdict::lacks_a_file;

use self::catalogue::Header;
use self::items::Outline;
use self::prepared::{Locals, Recipe};
use self::preprocess::{Include, Included, Unit, Unreadable};
use self::program::Program;
use self::selection::Selection;
use self::token::Code;
use self::verdict::judged;
use crate::module::{CompileError, Image, Request, places};

/// Each costs a compile.
const MOST_MISJUDGED_BRANCHES: usize = 64;
const MOST_NARROWINGS: usize = 16;

/// The starts of the options that hand further options on, or read them from a file.
const UNREAD_OPTIONS: [&str; 6] =
    ["-Wp,", "-X", "@", "-optf", "--options-file", "--compiler-options"];

/// Where a compiler's standard library comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Library {
    System,
    StandIns,
}

/// An image, and the headers that were read for it.
type Outcome = Result<(Image, Vec<PathBuf>), CompileError>;
type Attempt<'a> = &'a dyn Fn(&Prepared) -> Outcome;

/// Compiles the device code in `request`, for a compiler that searches these `folders` by itself. An
/// `attempt` is one run of that compiler, which calls any ordinary failure `Rejected`.
pub fn compile(
    request: &Request,
    library: Library,
    folders: &[PathBuf],
    attempt: impl Fn(&Prepared) -> Outcome,
) -> Outcome {
    judged(request, |request| follow_branches(request, library, folders, &attempt))
}

fn follow_branches(
    request: &Request,
    library: Library,
    folders: &[PathBuf],
    attempt: Attempt,
) -> Outcome {
    let unread = || attempt(&Prepared::unread(request, library));
    let mut taken = Vec::new();
    while taken.len() <= MOST_MISJUDGED_BRANCHES {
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
        match preprocess::misjudged(&error.to_string()) {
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

/// Whatever the compiler takes as it is must not fail for having been prepared. But it must then
/// read the same headers, and take the same branches.
fn may_compile_untouched(unit: &Unit, library: Library, error: &CompileError) -> bool {
    let is_read_alike = |include: &Include| match include.target {
        Included::Skipped => false,
        // One of hipscen's own headers could take its place.
        Included::File(_) => !matches!(
            catalogue::header(&include.name),
            Header::Universal | Header::Language | Header::Runtime
        ),
        Included::Outside(_) => true,
    };
    matches!(error, CompileError::Rejected { .. } | CompileError::Misconfigured { .. })
        && unit.includes.iter().all(is_read_alike)
        && !tested::tests_lacked_macro(unit, library)
        && unit.tokens.iter().all(|token| &*token.text != "<<<")
}

fn compile_unit(request: &Request, library: Library, unit: &Unit, attempt: Attempt) -> Outcome {
    let partners = token::partners(&unit.tokens);
    let code = Code::new(&unit.tokens, partners.as_deref().unwrap_or_default());
    let targets = || unit.includes.iter().map(|include| include.target);
    let is_unread = |it| matches!(it, Included::Skipped | Included::Outside(Header::Unknown));
    let program = &Program::new(match partners {
        Some(_) => Outline::of(code, targets().any(is_unread)),
        None => Outline::malformed(code),
    });
    let libraries = HashSet::from_iter(targets().filter_map(|target| match target {
        Included::Outside(Header::Library(index)) => Some(index),
        _ => None,
    }));
    let is_cpu = request.target.is_cpu() && partners.is_some();
    let constructs = &if is_cpu { lacking::find(program, &libraries) } else { Vec::new() };

    let recipe = Recipe { request, library, unit, program, constructs };
    tested::refuse_lacked_macros(&recipe)?;
    let (prepared, messages) = match narrow_down(&recipe, attempt)? {
        Verdict::Compiled(image, headers) => return Ok((image, headers)),
        Verdict::Rejected(prepared, messages) => (prepared, messages),
    };
    if preprocess::misjudged(&messages).is_some() {
        return Err(CompileError::Rejected { messages });
    }
    if let Some(construct) = lacking::met(&messages).and_then(|it| constructs.get(it)) {
        let place = unit.place_of(construct.tokens.start);
        let (what, file) = (construct.what.clone(), unit.files[place.file].path.clone());
        return Err(CompileError::Unsupported { what, file, line: place.line });
    }
    let is_blamed = |name: &&String| places(&messages).iter().any(|it| it.message.contains(*name));
    let lacked = prepared.lacked.as_ref().filter(|_| library == Library::StandIns);
    Err(match lacked.filter(is_blamed) {
        Some(name) => CompileError::Misconfigured {
            messages: format!(
                "{messages}\n<hipscen>:1: error: this compiler has no standard library, and \
                 hipscen has no stand-in for `std::{name}`: try `compiler = \"offline\"`"
            ),
        },
        None => CompileError::Rejected { messages },
    })
}

enum Verdict {
    Compiled(Image, Vec<PathBuf>),
    Rejected(Prepared, String),
}

/// Compiles until no error is left in what may be host code.
fn narrow_down(recipe: &Recipe, attempt: Attempt) -> Result<Verdict, CompileError> {
    let Recipe { request, library, unit, program, constructs } = *recipe;
    let mut selection = Selection::new(program, unit, request, library, constructs);
    let mut earlier = Vec::new();
    loop {
        let prepared = recipe.prepare(&selection, Locals::AsWritten)?;
        let messages = match attempt(&prepared) {
            Ok((image, headers)) => {
                let messages = prepared.restore(&image.messages);
                let image = complete(Image { messages, ..image }, recipe, &selection, attempt);
                return Ok(Verdict::Compiled(image, prepared.headers(headers)));
            }
            Err(CompileError::Rejected { messages }) => prepared.restore(&messages),
            Err(error) => return Err(error),
        };
        if preprocess::misjudged(&messages).is_some() {
            return Ok(Verdict::Rejected(prepared, messages));
        }
        // If device code does use what was given up, the errors in that are the ones to show.
        let is_missed = selection.is_missed_in(&messages);
        if earlier.len() == MOST_NARROWINGS || !selection.narrow(unit, &places(&messages)) {
            let first = earlier.into_iter().next().filter(|_| is_missed);
            return Ok(first.unwrap_or(Verdict::Rejected(prepared, messages)));
        }
        earlier.push(Verdict::Rejected(prepared, messages));
    }
}

/// Adds what finding reads of unwritten memory takes: the kernels' known accesses, and on the CPU
/// device, code that fills unset locals. Messages and assembly stay those of the user's own text.
fn complete(mut image: Image, recipe: &Recipe, selection: &Selection, attempt: Attempt) -> Image {
    let Recipe { request, unit, program, .. } = *recipe;
    let changes = selection.changes();
    let unset = unset_locals::find(program, &changes);
    // The sanitizer would take the filling for the kernel's own writes.
    let fills = request.target.is_cpu() && !request.sanitize;
    if fills && !request.kernels.is_empty() && !unset.is_empty() {
        let filled = recipe.prepare(selection, Locals::Filled).and_then(|it| attempt(&it));
        // What the compiler has taken as it is written must not fail for having been filled.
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
