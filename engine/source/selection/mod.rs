//! Chooses which items (declarations) of a C++ source the compiler is given: device code and what
//! it may use. The rest, mostly host code, is blanked: replaced by spaces.

mod pruning;
mod specialisations;

use std::collections::HashMap;
use std::ops::Range;

use self::specialisations::may_be_used_unnamed;
use super::catalogue::Header;
use super::items::{Form, Item};
use super::preprocess::{Included, Unit};
use super::program::Program;
use super::reach::{self, Extent, Roots};
use super::render::Changes;
use super::text::split_words;
use super::token::Code;
use super::{Analysis, Library, unsupported};
use crate::module::Request;

/// Pragmas that act on the rest of the file, and so stay even inside blanked code.
pub const LASTING_PRAGMAS: [&str; 4] = ["pack", "push_macro", "pop_macro", "diagnostic"];

pub struct Selection<'a> {
    pub program: &'a Program<'a>,
    pub unit: &'a Unit,
    roots: Roots<'a>,
    is_certain: Vec<bool>,
    /// Whether the source shows neither device code nor a host program, and so is kept whole.
    is_fragment: bool,
    has_launches: bool,
    /// The items that were pruned (cut back after a compile error), and how much is left of each.
    limits: HashMap<usize, Extent>,
    extents: Vec<Extent>,
}

impl<'a> Selection<'a> {
    /// Keeps all device code. If kernels are requested, other code that leads to an unsupported
    /// construct is kept only where the kernels may use it.
    pub fn new(analysis: &Analysis<'a>) -> Self {
        let Analysis { request, library, unit, program, constructs } = *analysis;
        let mut roots = requested(program, request);
        let avoided = if request.kernels.is_empty() { &[] } else { constructs };
        let is_affected = unsupported::affected_items(program, avoided);
        let items = || (0..program.items().len()).filter(|&item| !is_affected[item]);
        roots.items.extend(items().filter(|&item| program.is_device[item]));
        let is_certain = reach::certain(program, &roots);

        roots.has_unread_header = unit.has_unread_header();
        // An item named like a macro stays, as the compiler may skip the branch with the `#define`.
        roots.names.extend(unit.definitions.iter().map(|(name, _)| &**name));
        let is_fragment = !program.is_device.contains(&true)
            && !program.declares("main")
            && unit.includes.iter().all(|it| it.target == Included::Outside(Header::Universal))
            && request.kernels.is_empty();
        roots.items.extend(items().filter(|&index| {
            let item = &program.items()[index];
            match item.form {
                _ if is_fragment => true,
                _ if item.parent.is_some() => false,
                Form::Malformed | Form::Assertion => true,
                Form::Directive => library == Library::System || !names_part_of_std(program, item),
                Form::Invocation => unit.has_unread_header(),
                _ => program.primaries(index).any(|primary| primary.head.is_device),
            }
        }));

        let (limits, has_launches) = (HashMap::new(), !request.kernels.is_empty());
        let mut extents = reach::extents(program, &roots, &limits);
        let may_be_used = |&index: &usize| may_be_used_unnamed(analysis, &extents, index);
        roots.unnamed_specialisations = items().filter(may_be_used).collect();
        if !roots.unnamed_specialisations.is_empty() {
            extents = reach::extents(program, &roots, &limits);
        }
        Self { program, unit, roots, is_certain, is_fragment, has_launches, limits, extents }
    }

    /// Also keeps every item that has one of these names. Returns whether that kept any more.
    pub fn also_keep(&mut self, names: Vec<&'a str>) -> bool {
        self.roots.names.extend(names);
        let extents = reach::extents(self.program, &self.roots, &self.limits);
        std::mem::replace(&mut self.extents, extents) != self.extents
    }

    /// Whether the token is in an item that device code certainly uses.
    pub fn is_certain(&self, token: usize) -> bool {
        self.program.tree.owners[token].is_some_and(|item| self.is_certain[item])
    }

    pub fn keeps_item(&self, item: usize) -> bool {
        self.program.tree.and_parents(item).all(|item| self.extents[item] != Extent::Blanked)
    }

    pub fn changes(&self) -> Changes {
        let (code, owners) = (self.program.code(), self.program.tree.owners.iter());
        let mut is_kept = Vec::from_iter(owners.map(|it| it.is_none_or(|it| self.keeps_item(it))));
        let declared = (self.program.items().iter().enumerate()).filter(|&(index, _)| {
            self.extents[index] == Extent::Declared && self.keeps_item(index)
        });
        let replacements = Vec::from_iter(declared.map(|(_, item)| self.declaration(item)));
        for (tokens, _) in &replacements {
            is_kept[tokens.clone()].fill(false);
        }
        for at in (0..is_kept.len()).filter(|&at| is_lasting_pragma(code, at)) {
            is_kept[at..code.after(at + 1)].fill(true);
        }
        let mut changes = Changes::new(is_kept);
        for (tokens, text) in replacements {
            changes.replace(tokens.start..tokens.start + 1, text);
        }
        changes
    }

    /// The tokens to remove from an item that is only declared, and the text to put in their place.
    fn declaration(&self, item: &Item) -> (Range<usize>, String) {
        let (head, end) = (&item.head, item.tokens.end);
        match (head.body, head.bases.or(head.members).filter(|_| head.is_specialisation)) {
            (Some(body), _) if self.may_delete(item) => (body..end, "=delete;".to_owned()),
            (Some(start), _) | (None, Some(start)) => (start..end, ";".to_owned()),
            (None, None) => {
                let names = item.names.iter().map(|name| format!("struct {name};"));
                (item.tokens.clone(), names.collect())
            }
        }
    }

    /// Whether to make the function `=delete`, which shows a use even in code that is never linked.
    /// C++ uses members and operators implicitly, and can delete only a first declaration.
    fn may_delete(&self, item: &Item) -> bool {
        let program = self.program;
        let is_prototype = |other: &Item| other.head.body.is_none() && !other.head.is_device;
        let has_prototype =
            |name| program.declarers(name).any(|other| is_prototype(&program.items()[other]));
        !self.has_launches
            && item.parent.is_none()
            && !item.head.is_operator
            && !item.names.iter().copied().any(has_prototype)
    }
}

/// Whether a lasting pragma, such as `_Pragma("pack(pop)")`, starts at this token.
fn is_lasting_pragma(code: Code, at: usize) -> bool {
    let mut words = split_words(code.text(at + 2)).skip(1).take(2);
    code.text(at) == "_Pragma" && words.any(|word| LASTING_PRAGMAS.contains(&word))
}

/// The kernels and variables that the request names, and the names in their arguments.
fn requested<'a>(program: &Program, request: &'a Request) -> Roots<'a> {
    let mut roots = Roots::default();
    for name in request.kernels.iter().chain(&request.variables) {
        for word in split_words(name) {
            let count = roots.items.len();
            let is_kernel = |&item: &usize| program.items()[item].head.is_kernel;
            roots.items.extend(program.declarers(word).filter(is_kernel));
            if roots.items.len() == count {
                roots.names.push(word);
            } else {
                let is_derived = |&item: &usize| program.primaries(item).next().is_some();
                let derived = program.declarers(word).filter(is_derived);
                roots.items.extend(derived.filter(|&item| program.is_device[item]));
            }
        }
    }
    roots
}

/// Whether the directive is like `using namespace std::chrono;`, which our stand-in headers lack.
fn names_part_of_std(program: &Program, directive: &Item) -> bool {
    let (code, start) = (program.code(), directive.tokens.start);
    (code.text(start + 2), code.text(start + 3)) == ("std", "::")
}
