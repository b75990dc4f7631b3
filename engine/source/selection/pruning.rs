//! Prunes (removes, or leaves only declared) C++ items that do not compile and may be host code.
//!
//! Items are kept by name, which can keep too much: a host overload, or the constructor of a class
//! that only the host constructs. If such a function does not compile it loses its body, so that a
//! use of it still fails. Nothing that device code is known to use is ever pruned.

use std::collections::HashMap;

use super::Selection;
use crate::module::ErrorPlace;
use crate::source::items::{Form, Item};
use crate::source::reach::Extent;
use crate::source::render::Changes;
use crate::source::text::split_words;
use crate::source::token::Place;
use crate::source::{reach, unsupported};

/// How gcc, clang and NVIDIA's compilers say that a specialisation comes too late or twice.
const CONFLICTS: [&str; 4] =
    ["redefinition", "already been", "after instantiation", "must precede"];

impl<'a> Selection<'a> {
    /// Whether `messages` name a pruned item, which device code must then be using.
    pub fn is_missed_in(&self, messages: &str) -> bool {
        let items = || self.limits.keys().map(|&item| &self.program.items()[item]);
        let lines = messages.lines().filter(|line| !line.starts_with(' '));
        let mut words = lines.flat_map(split_words);
        let is_named = |word: &str, item: &Item| {
            let is_mangled = |name: &&str| word.contains(&format!("{}{name}", name.len()));
            item.names.contains(&word)
                || (word.starts_with("_Z") && item.names.iter().any(is_mangled))
                || (word == "operator" && item.head.is_operator)
        };
        words.any(|word| items().any(|item| is_named(word, item)))
    }

    /// Prunes each item that may be host code and has one of these errors. Returns whether any had.
    pub fn prune(&mut self, errors: &[ErrorPlace]) -> bool {
        let changes = self.changes();
        let mut limits = HashMap::new();
        for error in errors {
            let suspects = self.items_at(&changes, error);
            for &item in &suspects {
                let holds = |it: &usize| self.program.tree.and_parents(item).any(|own| own == *it);
                let is_alone = suspects.iter().all(holds);
                limits.extend(self.reduced(item, is_alone, error).map(|extent| (item, extent)));
            }
        }
        // One error causes others, so first drop only bodies: other code may need the declarations.
        if limits.values().any(|&extent| extent == Extent::Declared) {
            limits.retain(|_, extent| *extent == Extent::Declared);
        }
        let has_pruned = !limits.is_empty();
        self.limits.extend(limits);
        self.extents = reach::extents(self.program, &self.roots, &self.limits);
        has_pruned
    }

    /// The items that have a kept token on the error's line, or from a macro that is defined there.
    fn items_at(&self, changes: &Changes, error: &ErrorPlace) -> Vec<usize> {
        let Self { unit, program, .. } = *self;
        let is_in_file = Vec::from_iter(unit.files.iter().map(|file| file.path == error.file));
        let is_there = |place: Place| place.line == error.line && is_in_file[place.file];
        let mut items = Vec::new();
        let starts_kept_item = |at: usize| {
            let owner = program.tree.owners[at];
            owner.is_some_and(|it| program.items()[it].tokens.start == at && self.keeps_item(it))
        };
        let is_compiled = |at: usize| changes.keeps(at) || starts_kept_item(at);
        for (at, token) in unit.tokens.iter().enumerate().filter(|(at, _)| is_compiled(*at)) {
            let ends = [token.origins.start, token.origins.end - 1]
                .map(|origin| unit.origins[origin].place);
            if is_there(token.written_at) || ends.into_iter().any(is_there) {
                items.extend(program.tree.owners[at]);
            }
        }
        items.sort_unstable();
        items.dedup();
        items
    }

    /// How much to keep of an item with an error, or `None` to leave it as it is. `is_alone` says
    /// that no other item is on the error's line.
    fn reduced(&self, index: usize, is_alone: bool, error: &ErrorPlace) -> Option<Extent> {
        let (program, item) = (self.program, &self.program.items()[index]);
        let head = &item.head;
        let has_body = head.body.is_some() && self.extents[index] == Extent::Kept;
        // An operator or an overload that the CPU cannot run may be one that nothing calls.
        let is_unsupported =
            item.form == Form::Function && unsupported::first_reported(&error.message).is_some();
        let is_member_class = item.parent.is_some() && item.form == Form::Class;
        let is_whole = self.extents[index] == Extent::Kept;
        let is_conflict = CONFLICTS.iter().any(|it| error.message.contains(it));
        let blanked = is_alone.then_some(Extent::Blanked);
        match item.form {
            _ if program.is_device[index] && (self.is_certain[index] || !is_unsupported) => None,
            _ if self.is_fragment => None,
            // The primary template would silently replace a specialisation. So one is pruned only
            // if its bare declaration does not compile, since nothing can then be using it.
            _ if head.is_specialisation && is_conflict => None,
            Form::Variable if head.is_specialisation => None,
            Form::Variable | Form::Instances => {
                blanked.filter(|_| program.is_sole_definition(index))
            }
            _ if self.is_certain[index] => None,
            Form::Class if head.is_specialisation && is_whole => {
                is_alone.then_some(Extent::Declared)
            }
            // A member that is defined outside its class can go entirely: the class declares it.
            Form::Function if has_body && head.qualifier.is_some() && !head.is_specialisation => {
                Some(Extent::Blanked)
            }
            Form::Function if has_body => Some(Extent::Declared),
            // Were a `constexpr` overload removed, device code would silently call another one.
            Form::Function if self.is_constexpr_overload(index) => None,
            Form::Assertion if error.message.contains("assert") => None,
            Form::Malformed => None,
            _ if is_member_class => None,
            // Were the type blanked, its name would find another type in an outer scope.
            Form::Class | Form::Alias
                if is_whole
                    && self.namesakes(index).any(|other| !is_in_same_scope(item, other)) =>
            {
                is_alone.then_some(Extent::Declared)
            }
            _ => blanked,
        }
    }

    /// The other kept items that declare one of this item's names.
    fn namesakes(&self, index: usize) -> impl Iterator<Item = &Item<'a>> {
        let program = self.program;
        let others = program.items()[index].names.iter().flat_map(|name| program.declarers(name));
        let kept = others.filter(move |&other| other != index && self.keeps_item(other));
        kept.map(|other| &program.items()[other])
    }

    fn is_constexpr_overload(&self, index: usize) -> bool {
        let (program, item) = (self.program, &self.program.items()[index]);
        let users = (0..self.extents.len()).filter(|&user| self.is_certain[user]);
        let mut mentions = users.flat_map(|it| &program.mentions[it]);
        let is_constructor = item.names.iter().any(|name| program.classes.contains(name));
        let is_overload =
            item.parent.is_none() || self.namesakes(index).any(|it| is_in_same_scope(item, it));
        let is_used = mentions.any(|&at| item.names.contains(&program.code().text(at)));
        program.is_constexpr(index) && is_overload && !is_constructor && is_used
    }
}

/// Whether the two are in the same scope.
fn is_in_same_scope(one: &Item, other: &Item) -> bool {
    (&one.namespace, one.parent) == (&other.namespace, other.parent)
}
