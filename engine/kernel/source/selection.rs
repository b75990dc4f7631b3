//! Which items go to the compiler, and how its errors narrow that choice.
//!
//! A name may keep more than device code uses: a host overload, or the constructor of a class that
//! only the host constructs. If such a function does not compile it loses its body, so that a use
//! of it still fails. Nothing that device code is known to use is ever given up.

use std::collections::HashMap;
use std::path::Path;

use super::catalogue::Header;
use super::items::{Form, Item};
use super::lacking::{self, Construct};
use super::preprocess::{Target, Unit};
use super::program::Program;
use super::reach::{self, Fate, Roots};
use super::render::Changes;
use super::token::Place;
use crate::kernel::{ErrorPlace, Request};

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
        unit: &Unit,
        request: &'a Request,
        constructs: &[Construct],
    ) -> Self {
        let mut roots = requested(program, request);
        let is_tainted =
            lacking::tainted(program, if request.kernels.is_empty() { &[] } else { constructs });
        let items = || (0..program.items().len()).filter(|&item| !is_tainted[item]);
        roots.items.extend(items().filter(|&item| program.is_device[item]));
        let is_certain = reach::certain(program, &roots);

        let includes = |wanted| unit.includes.iter().any(|include| include.target == wanted);
        let has_unread_macros = includes(Target::Outside(Header::Unknown));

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
                Form::Directive => !names_part_of_std(program, item),
                Form::Invocation => has_unread_macros,
                _ => program.primaries(index).any(|primary| primary.head.is_marked),
            }
        }));

        let (limits, has_launches) = (HashMap::new(), !request.kernels.is_empty());
        let fates = reach::fates(program, &roots, &limits);
        Self { program, roots, is_certain, is_fragment, has_launches, limits, fates }
    }

    /// Whether the token is in code that is the device's beyond doubt.
    pub fn is_certain(&self, token: usize) -> bool {
        self.program.outline.owners[token].is_some_and(|item| self.is_certain[item])
    }

    pub fn keeps_item(&self, item: usize) -> bool {
        self.program.outline.lineage(item).all(|item| self.fates[item] != Fate::Blanked)
    }

    pub fn changes(&self) -> Changes {
        let owners = self.program.outline.owners.iter();
        let mut changes =
            Changes::new(owners.map(|it| it.is_none_or(|it| self.keeps_item(it))).collect());
        for (index, item) in self.program.items().iter().enumerate() {
            if let Some(body) = item.head.body
                && self.fates[index] == Fate::Declared
                && self.keeps_item(index)
            {
                let text = if self.may_delete(item) { "=delete;" } else { ";" };
                changes.replace(body..item.tokens.end, text.to_owned());
            }
        }
        changes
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
        for (at, token) in unit.tokens.iter().enumerate().filter(|(at, _)| changes.keeps(*at)) {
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
        match item.form {
            _ if program.is_device[index] && (self.is_certain[index] || !is_lacking) => None,
            _ if self.is_fragment => None,
            Form::Variable | Form::Instances => {
                (is_alone && program.is_sole_definition(index)).then_some(Fate::Blanked)
            }
            _ if self.is_certain[index] => None,
            // A member's declaration is in its class.
            Form::Function if has_body && head.qualifier.is_some() => Some(Fate::Blanked),
            Form::Function if has_body => Some(Fate::Declared),
            Form::Assertion if error.message.contains("assert") => None,
            Form::Malformed => None,
            // The primary template would take a specialisation's place without a word.
            Form::Class if head.is_specialisation && !self.is_in_head(item, error) => None,
            _ => (is_alone && !is_data).then_some(Fate::Blanked),
        }
    }

    fn is_in_head(&self, item: &Item, error: &ErrorPlace) -> bool {
        let line = |at: usize| self.program.code().tokens[at].spelt.line;
        item.head
            .members
            .is_some_and(|open| error.line <= line(open) && line(open) < line(open + 1))
    }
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

/// `using namespace std::chrono;`
fn names_part_of_std(program: &Program, directive: &Item) -> bool {
    let (code, start) = (program.code(), directive.tokens.start);
    (code.text(start + 2), code.text(start + 3)) == ("std", "::")
}
