//! Finds the macros that device code depends on through an `#if`, and that no file which was read
//! defines. A missing header could define them, and so change what is compiled.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::preprocess::{Conditional, Include, Included, Unit};
use super::render::Changes;
use super::selection::Selection;
use super::{Analysis, Library, stand_ins};
use crate::module::CompileError;

const QUALIFIERS: [&str; 4] = ["__global__", "__device__", "__constant__", "__managed__"];

/// Each such macro, with the conditional (`#if`) that tests it. A conditional counts if it chooses
/// kept code (what the compiler is given), or defines a macro that kept code depends on.
pub fn unknown_macros<'a>(selection: &Selection<'a>) -> Vec<(&'a str, &'a Conditional)> {
    let (unit, changes) = (selection.unit, selection.changes());
    let chosen = chosen_conditionals(selection, &changes);

    let mut depends = HashMap::<&str, Vec<&[Rc<str>]>>::new();
    for (name, words) in &unit.definitions {
        depends.entry(name).or_default().push(words);
    }
    let mut pending = kept_words(unit, &changes);
    for (conditional, &is_chosen) in unit.conditionals.iter().zip(&chosen) {
        for name in &conditional.defined {
            depends.entry(name).or_default().push(&conditional.tested);
        }
        pending.extend(conditional.tested.iter().filter(|_| is_chosen).map(|word| &**word));
    }
    let mut used = HashSet::new();
    while let Some(word) = pending.pop() {
        if used.insert(word) {
            let further = depends.get(word).into_iter().flatten().copied().flatten();
            pending.extend(further.map(|word| &**word));
        }
    }

    let counts = |(conditional, is_chosen): &(&Conditional, bool)| {
        *is_chosen || conditional.defined.iter().any(|name| used.contains(&**name))
    };
    let counted = unit.conditionals.iter().zip(chosen).filter(counts);
    counted.flat_map(|(it, _)| it.unknown.iter().map(move |name| (&**name, it))).collect()
}

/// The names of kept declarations, other than kernels, that device code mentions in `#if` branches
/// which our preprocessor skipped, and which the real compiler may take.
pub fn names_in_doubtful_branches<'a>(selection: &Selection<'a>) -> Vec<&'a str> {
    let Selection { unit, program, .. } = *selection;
    let chosen = chosen_conditionals(selection, &selection.changes());
    let doubtful = unit.conditionals.iter().zip(chosen).filter(|(_, is_chosen)| *is_chosen);
    let words = doubtful.flat_map(|(conditional, _)| &conditional.untaken).map(|word| &**word);
    let is_helper =
        |item: usize| selection.keeps_item(item) && !program.items()[item].head.is_kernel;
    words.filter(|word| program.declarers(word).any(is_helper)).collect()
}

/// For each conditional, whether it chooses between pieces of device code.
fn chosen_conditionals(selection: &Selection, changes: &Changes) -> Vec<bool> {
    let Selection { unit, program, .. } = *selection;
    let owners = &program.tree.owners;
    let is_kept_name = |name: &str| program.declarers(name).any(|item| selection.keeps_item(item));
    let is_for_device = |word: &Rc<str>| QUALIFIERS.contains(&&**word) || is_kept_name(word);
    let token_at = |origin| unit.tokens.partition_point(|token| token.origins.end <= origin);
    let chooses = |it: &Conditional| {
        let (first, end) = (token_at(it.origins.start), token_at(it.origins.end));
        let starts_earlier = |&item: &usize| program.items()[item].tokens.start < first;
        let next = owners.get(first).copied().flatten();
        if let Some(around) = next.and_then(|it| program.tree.and_parents(it).find(starts_earlier))
        {
            return changes.keeps(program.items()[around].tokens.start);
        }
        // The conditional is in no item, so it counts if any branch may declare device code.
        it.has_untaken_header
            || it.untaken.iter().any(is_for_device)
            || (first..end).any(|at| owners[at].is_some() && changes.keeps(at))
    };
    unit.conditionals.iter().map(chooses).collect()
}

/// The words of kept code as it is written, with its macros' names.
fn kept_words<'a>(unit: &'a Unit, changes: &Changes) -> Vec<&'a str> {
    let mut is_kept = vec![true; unit.origins.len()];
    let mut start = 0;
    for group in unit.tokens.chunk_by(|one, next| one.origins.start == next.origins.start) {
        let tokens = start..start + group.len();
        start = tokens.end;
        if !tokens.clone().any(|at| changes.keeps(at)) {
            is_kept[group[0].origins.clone()].fill(false);
        }
    }
    let kept = unit.origins.iter().zip(is_kept).filter(|(_, is_kept)| *is_kept);
    let bytes = kept.map(|(origin, _)| &unit.files[origin.place.file].text[origin.bytes.clone()]);
    bytes.filter_map(|bytes| str::from_utf8(bytes).ok()).collect()
}

/// Whether a standard header that comes before the `conditional` may define the macro, in a real
/// library but not in the stand-ins (hipscen's replacements for standard headers).
fn is_missing_macro(unit: &Unit, library: Library, name: &str, conditional: &Conditional) -> bool {
    let is_standard = |include: &Include| {
        matches!(include.target, Included::Outside(header) if header.is_standard())
            && !include.name.starts_with("hip/")
    };
    library == Library::StandIns
        && stand_ins::lacks_macro(name, unit.is_beyond_cxx17)
        && unit.includes[..conditional.includes_before].iter().any(is_standard)
}

/// Whether any conditional, in host code too, tests a standard macro that the compiler lacks.
pub fn tests_missing_macro(unit: &Unit, library: Library) -> bool {
    unit.conditionals.iter().any(|conditional| {
        conditional.unknown.iter().any(|name| is_missing_macro(unit, library, name, conditional))
    })
}

/// Refuses device code that tests a standard macro which the stand-ins lack, since the compiler
/// would silently take another branch than the user's own compiler does.
pub fn refuse_missing_macros(analysis: &Analysis) -> Result<(), CompileError> {
    let Analysis { library, unit, .. } = *analysis;
    let is_missing =
        |(name, test): &(&str, &Conditional)| is_missing_macro(unit, library, name, test);
    if !tests_missing_macro(unit, library) {
        return Ok(());
    }
    let tested = unknown_macros(&Selection::new(analysis));
    let Some((name, Conditional { place, .. })) = tested.into_iter().find(is_missing) else {
        return Ok(());
    };
    let messages = format!(
        "{}:{}: error: device code depends on `{name}`, and this compiler has no standard library \
         to define it: try `compiler = \"offline\"`, or decide it with `defines` or the option `-U{name}`",
        unit.files[place.file].path.display(),
        place.line
    );
    Err(CompileError::Misconfigured { messages })
}
