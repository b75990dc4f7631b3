//! Which items go to the compiler, and how its errors narrow that choice.
//!
//! A name may keep more than device code uses: a host overload, or the constructor of a class that
//! only the host constructs. If such a function does not compile it loses its body, so that a use
//! of it still fails. Nothing that device code is known to use is ever given up.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use super::catalogue::{Header, LIBRARIES};
use super::items::{Form, Item};
use super::lacking::{self, Construct};
use super::preprocess::{Include, Target, Unit};
use super::program::Program;
use super::reach::{self, Fate, Roots};
use super::render::Changes;
use super::roles::FOREIGN_NAMESPACES;
use super::token::{Code, Place};
use super::{Library, library};
use crate::kernel::{ErrorPlace, Request, is_cpu};

/// These act on the rest of the file, wherever they stand.
pub const LASTING_PRAGMAS: [&str; 4] = ["pack", "push_macro", "pop_macro", "diagnostic"];

/// How gcc, clang and NVIDIA's compilers say that a specialisation comes too late or twice.
const CONFLICTS: [&str; 4] =
    ["redefinition", "already been", "after instantiation", "must precede"];

pub struct Selection<'a> {
    program: &'a Program<'a>,
    roots: Roots<'a>,
    is_certain: Vec<bool>,
    /// With neither side's code in it, a source is there for the compiler to judge whole.
    is_fragment: bool,
    has_launches: bool,
    limits: HashMap<usize, Fate>,
    fates: Vec<Fate>,
}

impl<'a> Selection<'a> {
    /// Of the kernels that lead to one of the `constructs`, only those that are asked for stay.
    pub fn new(
        program: &'a Program<'a>,
        unit: &'a Unit,
        request: &'a Request,
        library: Library,
        constructs: &[Construct],
    ) -> Self {
        let mut roots = requested(program, request);
        let is_tainted =
            lacking::tainted(program, if request.kernels.is_empty() { &[] } else { constructs });
        let items = || (0..program.items().len()).filter(|&item| !is_tainted[item]);
        roots.items.extend(items().filter(|&item| program.is_device[item]));
        let is_certain = reach::certain(program, &roots);

        roots.has_unread_header = unit.has_unread_header();
        // The compiler may not take the branch that defines a macro, and then finds the item.
        roots.names.extend(unit.definitions.iter().map(|(name, _)| &**name));
        let may_be_used =
            |&index: &usize| may_be_used_unnamed(program, unit, request, library, index);
        roots.unnamed_specialisations = items().filter(may_be_used).collect();

        let is_fragment = !program.is_device.contains(&true)
            && !program.declares("main")
            && unit.includes.iter().all(|it| it.target == Target::Outside(Header::Universal))
            && request.kernels.is_empty();
        roots.items.extend(items().filter(|&index| {
            let item = &program.items()[index];
            match item.form {
                _ if is_fragment => true,
                _ if item.parent.is_some() => false,
                Form::Malformed | Form::Assertion => true,
                Form::Directive => library == Library::System || !names_part_of_std(program, item),
                Form::Invocation => unit.has_unread_header(),
                _ => program.primaries(index).any(|primary| primary.head.is_marked),
            }
        }));

        let (limits, has_launches) = (HashMap::new(), !request.kernels.is_empty());
        let fates = reach::fates(program, &roots, &limits);
        Self { program, roots, is_certain, is_fragment, has_launches, limits, fates }
    }

    /// Keeps every item that has one of these names too. Tells whether that kept any more.
    pub fn also_keep(&mut self, names: Vec<&'a str>) -> bool {
        self.roots.names.extend(names);
        let fates = reach::fates(self.program, &self.roots, &self.limits);
        std::mem::replace(&mut self.fates, fates) != self.fates
    }

    /// Whether the token is in code that is the device's beyond doubt.
    pub fn is_certain(&self, token: usize) -> bool {
        self.program.outline.owners[token].is_some_and(|item| self.is_certain[item])
    }

    pub fn keeps_item(&self, item: usize) -> bool {
        self.program.outline.lineage(item).all(|item| self.fates[item] != Fate::Blanked)
    }

    pub fn changes(&self) -> Changes {
        let (code, owners) = (self.program.code(), self.program.outline.owners.iter());
        let mut is_kept = Vec::from_iter(owners.map(|it| it.is_none_or(|it| self.keeps_item(it))));
        let declared = (self.program.items().iter().enumerate())
            .filter(|&(index, _)| self.fates[index] == Fate::Declared && self.keeps_item(index));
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

    /// The tokens that go from an item that is only declared, and the text that stands for them.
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

    /// Code that nothing launches may never be linked, so only a deleted function shows its use.
    /// C++ uses constructors and virtual functions unasked, and deletes only a first declaration.
    fn may_delete(&self, item: &Item) -> bool {
        let program = self.program;
        let is_prototype = |other: &Item| other.head.body.is_none() && !other.head.is_marked;
        let has_prototype =
            |name| program.declarers(name).any(|other| is_prototype(&program.items()[other]));
        !self.has_launches
            && item.parent.is_none()
            && !item.head.is_operator
            && !item.names.iter().copied().any(has_prototype)
    }

    /// Whether `messages` name something that was given up, which device code must then be using.
    pub fn is_missed_in(&self, messages: &str) -> bool {
        let items = || self.limits.keys().map(|&item| &self.program.items()[item]);
        let lines = messages.lines().filter(|line| !line.starts_with(' '));
        let mut words =
            lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let is_named = |word: &str, item: &Item| {
            let is_mangled = |name: &&str| word.contains(&format!("{}{name}", name.len()));
            item.names.contains(&word)
                || (word.starts_with("_Z") && item.names.iter().any(is_mangled))
                || (word == "operator" && item.head.is_operator)
        };
        words.any(|word| items().any(|item| is_named(word, item)))
    }

    /// Gives up what may be host code and has one of these errors. Tells whether there was any.
    pub fn narrow(&mut self, unit: &Unit, errors: &[ErrorPlace]) -> bool {
        let changes = self.changes();
        let mut limits = HashMap::new();
        for error in errors {
            let culprits = self.items_at(unit, &changes, error);
            for &item in &culprits {
                let is_alone = culprits
                    .iter()
                    .all(|it| self.program.outline.lineage(item).any(|own| own == *it));
                limits.extend(self.demoted(item, is_alone, error).map(|fate| (item, fate)));
            }
        }
        // One error leads to others, so a body goes before anything that others may need.
        if limits.values().any(|&fate| fate == Fate::Declared) {
            limits.retain(|_, fate| *fate == Fate::Declared);
        }
        let has_narrowed = !limits.is_empty();
        self.limits.extend(limits);
        self.fates = reach::fates(self.program, &self.roots, &self.limits);
        has_narrowed
    }

    /// The items that have a kept token on the error's line, or from a macro that is defined there.
    fn items_at(&self, unit: &Unit, changes: &Changes, error: &ErrorPlace) -> Vec<usize> {
        let is_file = |path: &Path| path == error.file;
        let is_in_file = Vec::from_iter(unit.files.iter().map(|file| is_file(&file.path)));
        let is_there = |place: Place| place.line == error.line && is_in_file[place.file];
        let mut items = Vec::new();
        let starts_kept_item = |at: usize| {
            let owner = self.program.outline.owners[at];
            owner.is_some_and(|it| {
                self.program.items()[it].tokens.start == at && self.keeps_item(it)
            })
        };
        let is_compiled = |at: usize| changes.keeps(at) || starts_kept_item(at);
        for (at, token) in unit.tokens.iter().enumerate().filter(|(at, _)| is_compiled(*at)) {
            let ends = [token.spots.start, token.spots.end - 1].map(|spot| unit.spots[spot].place);
            if is_there(token.spelt) || ends.into_iter().any(is_there) {
                items.extend(self.program.outline.owners[at]);
            }
        }
        items.sort_unstable();
        items.dedup();
        items
    }

    /// `is_alone` tells that the error can be no other item's.
    fn demoted(&self, index: usize, is_alone: bool, error: &ErrorPlace) -> Option<Fate> {
        let (program, item) = (self.program, &self.program.items()[index]);
        let head = &item.head;
        let has_body = head.body.is_some() && self.fates[index] == Fate::Kept;
        // An operator or an overload that the CPU cannot run may be one that nothing calls.
        let is_lacking = item.form == Form::Function && lacking::met(&error.message).is_some();
        let is_data = item.parent.is_some() && item.form == Form::Class;
        let is_whole = self.fates[index] == Fate::Kept;
        let blanked = is_alone.then_some(Fate::Blanked);
        match item.form {
            _ if program.is_device[index] && (self.is_certain[index] || !is_lacking) => None,
            _ if self.is_fragment => None,
            // The primary template would take a specialisation's place without a word. So one goes
            // only if its bare declaration does not compile, and then nothing can be using it.
            _ if head.is_specialisation
                && CONFLICTS.iter().any(|it| error.message.contains(it)) =>
            {
                None
            }
            Form::Variable if head.is_specialisation => None,
            Form::Variable | Form::Instances => {
                blanked.filter(|_| program.is_sole_definition(index))
            }
            _ if self.is_certain[index] => None,
            Form::Class if head.is_specialisation && is_whole => is_alone.then_some(Fate::Declared),
            // A member's declaration is in its class.
            Form::Function if has_body && head.qualifier.is_some() && !head.is_specialisation => {
                Some(Fate::Blanked)
            }
            Form::Function if has_body => Some(Fate::Declared),
            // Device code may call a `constexpr` overload, and would get another without a word.
            Form::Function if self.is_constexpr_overload(index) => None,
            Form::Assertion if error.message.contains("assert") => None,
            Form::Malformed => None,
            _ if is_data => None,
            // Its name would find another type in an outer scope.
            Form::Class | Form::Alias
                if is_whole && self.namesakes(index).any(|other| !is_beside(item, other)) =>
            {
                is_alone.then_some(Fate::Declared)
            }
            _ => blanked,
        }
    }

    /// The other kept items that have one of its names.
    fn namesakes(&self, index: usize) -> impl Iterator<Item = &Item<'a>> {
        let program = self.program;
        let others = program.items()[index].names.iter().flat_map(|name| program.declarers(name));
        let kept = others.filter(move |&other| other != index && self.keeps_item(other));
        kept.map(|other| &program.items()[other])
    }

    fn is_constexpr_overload(&self, index: usize) -> bool {
        let (program, item) = (self.program, &self.program.items()[index]);
        let is_used = |name: &&str| {
            let mut users = (0..self.fates.len()).filter(|&user| self.is_certain[user]);
            users.any(|user| {
                program.mentions[user].iter().any(|&at| program.code().text(at) == *name)
            })
        };
        let is_constructor = item.names.iter().any(|name| program.classes.contains(name));
        let is_overload =
            item.parent.is_none() || self.namesakes(index).any(|it| is_beside(item, it));
        program.is_constexpr(index)
            && is_overload
            && !is_constructor
            && item.names.iter().any(is_used)
    }
}

/// Whether the item is a specialisation that a header which is not read may use in device code.
fn may_be_used_unnamed(
    program: &Program,
    unit: &Unit,
    request: &Request,
    library: Library,
    index: usize,
) -> bool {
    let item = &program.items()[index];
    let is_hosts = item.names.contains(&"hash")
        || (item.form == Form::Function && !program.is_constexpr(index));
    if !item.head.is_specialisation || is_hosts {
        return false;
    }
    let is_library = |it: &Include| matches!(it.target, Target::Outside(Header::Library(_)));
    match program.outermost_scope(item) {
        _ if unit.has_unread_header() => true,
        _ if !program.is_foreign_specialisation(index) => false,
        "std" => {
            library == Library::System || item.names.iter().any(|it| library::stands_in_for(it))
        }
        scope if LIBRARIES.iter().any(|library| library.has(scope)) => {
            !is_cpu(&request.target) && unit.includes.iter().any(is_library)
        }
        scope => FOREIGN_NAMESPACES.contains(&scope),
    }
}

/// Whether the two are in the same scope.
fn is_beside(one: &Item, other: &Item) -> bool {
    (&one.namespace, one.parent) == (&other.namespace, other.parent)
}

/// `_Pragma("pack(pop)")`
fn is_lasting_pragma(code: Code, at: usize) -> bool {
    let mut words =
        code.text(at + 2).split(|c: char| !c.is_alphanumeric() && c != '_').skip(1).take(2);
    code.text(at) == "_Pragma" && words.any(|word| LASTING_PRAGMAS.contains(&word))
}

/// The kernels and variables that the request names, and the names in their arguments.
fn requested<'a>(program: &Program, request: &'a Request) -> Roots<'a> {
    let mut roots = Roots::default();
    for name in request.kernels.iter().chain(&request.variables) {
        for word in name.split(|c: char| !c.is_alphanumeric() && c != '_') {
            let count = roots.items.len();
            let is_marked = |&item: &usize| program.items()[item].head.is_kernel;
            roots.items.extend(program.declarers(word).filter(is_marked));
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

/// `using namespace std::chrono;`, which no stand-in has.
fn names_part_of_std(program: &Program, directive: &Item) -> bool {
    let (code, start) = (program.code(), directive.tokens.start);
    (code.text(start + 2), code.text(start + 3)) == ("std", "::")
}
