//! Finds the items (declarations) that device code needs, by name or through C++'s implicit uses.
//!
//! A name keeps every item that declares it, in any namespace. So no overload or specialisation
//! that the compiler could choose is lost.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::items::{Form, Item};
use super::program::Program;
use super::roles::{FOREIGN_NAMESPACES, Role};

/// Range-based loops, structured bindings and the standard library call these implicitly.
const CALLED_IMPLICITLY: [&str; 4] = ["begin", "end", "get", "swap"];
/// The standard library reads this member of a trait implicitly.
const READ_IMPLICITLY: &str = "value";

/// Whether it is the name of a standard stream, or of the type of one.
fn is_stream(name: &str) -> bool {
    let name = name.trim_start_matches("basic_").trim_start_matches('w');
    let kind = name.strip_suffix("stream").map(|kind| kind.trim_start_matches(['i', 'o']));
    matches!(name, "cout" | "cerr" | "clog" | "cin")
        || (name != "stream" && matches!(kind, Some("" | "f" | "string" | "span" | "sync")))
}

/// How much of an item the compiler is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Blanked,
    /// A function stays without its body, and a type stays incomplete. So nothing else takes its
    /// place, and a use of it does not compile or does not link.
    Declared,
    Kept,
}

/// The items and names that the search starts from.
#[derive(Clone, Default)]
pub struct Roots<'a> {
    pub items: Vec<usize>,
    pub names: Vec<&'a str>,
    /// The specialisations that a header which is not read may use, though no kept code names them.
    pub unnamed_specialisations: HashSet<usize>,
    /// Whether the compiler reads an unknown header, whose macros and templates may name anything.
    pub has_unread_header: bool,
}

/// How much of each item to keep. An entry in `limits` is the most that its item may have.
pub fn extents(program: &Program, roots: &Roots, limits: &HashMap<usize, Extent>) -> Vec<Extent> {
    Walk { limits: Some(limits), ..Walk::new(program, roots) }.finish()
}

/// For each item, whether the roots certainly use it, through names that have one meaning.
pub fn certain(program: &Program, roots: &Roots) -> Vec<bool> {
    let extents = Walk { is_strict: true, ..Walk::new(program, roots) }.finish();
    extents.into_iter().map(|extent| extent == Extent::Kept).collect()
}

struct Walk<'a> {
    program: &'a Program<'a>,
    roots: &'a Roots<'a>,
    limits: Option<&'a HashMap<usize, Extent>>,
    /// Whether to follow only names that have one meaning, and nothing implicit.
    is_strict: bool,
    extents: Vec<Extent>,
    wanted: HashSet<(&'a str, Role)>,
    kept_classes: HashSet<&'a str>,
    /// Whether kept code names a C++ stream, as a trait does that tests if a type can be printed.
    names_stream: bool,
    /// Items to look at again.
    pending: Vec<usize>,
}

impl<'a> Walk<'a> {
    fn new(program: &'a Program<'a>, roots: &'a Roots<'a>) -> Self {
        let extents = vec![Extent::Blanked; program.items().len()];
        let (limits, is_strict, wanted, kept_classes, pending, names_stream) = Default::default();
        Self {
            program,
            roots,
            limits,
            is_strict,
            extents,
            wanted,
            kept_classes,
            pending,
            names_stream,
        }
    }

    fn finish(mut self) -> Vec<Extent> {
        let Self { program, roots, .. } = self;
        for &root in &roots.items {
            program.tree.and_parents(root).for_each(|item| self.keep(item));
        }
        roots.names.iter().for_each(|name| self.want(name, Role::Name));
        // A wanted name queues its items, but implicit uses do not, so rescan until none is added.
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            self.pending.extend((0..self.extents.len()).rev());
            while let Some(item) = self.pending.pop() {
                if self.extents[item] == Extent::Blanked && self.is_needed(item) {
                    self.keep(item);
                    has_grown |= self.extents[item] != Extent::Blanked;
                }
            }
        }
        self.extents
    }

    fn want(&mut self, name: &'a str, role: Role) {
        if self.wanted.insert((name, role)) {
            self.pending.extend(self.program.declarers(name));
            self.names_stream |= is_stream(name);
        }
    }

    fn keep(&mut self, index: usize) {
        let (program, code) = (self.program, self.program.code());
        let item = &program.items()[index];
        let extent = self.limits.and_then(|it| it.get(&index).copied()).unwrap_or(Extent::Kept);
        if extent == Extent::Blanked
            || std::mem::replace(&mut self.extents[index], extent) == extent
        {
            return;
        }
        let end = item.head.body.filter(|_| extent == Extent::Declared).unwrap_or(item.tokens.end);
        for &at in program.mentions[index].iter().take_while(|&&at| at < end) {
            self.want(code.text(at), program.roles[at]);
        }
        self.kept_classes.extend(item.head.class.map(|name| code.text(name)));
        // Keeping one specialisation of a library's template is no reason to keep the others.
        if program.is_foreign_specialisation(index) && item.head.body.is_none() {
            return;
        }
        // A definition needs its declaration, and a virtual function its overriders. A kernel's own
        // name is not followed, since the host function that launches it often has the same name.
        let is_of_device_template = program.primaries(index).any(|primary| primary.head.is_device);
        let is_derived = item.head.is_specialisation || item.head.is_instantiation;
        for name in &item.names {
            if item.head.qualifier.is_some() || (is_derived && !is_of_device_template) {
                self.want(name, Role::Name);
            } else if item.head.is_virtual && !self.is_strict {
                self.want(name, Role::Member);
            }
        }
    }

    fn is_needed(&self, index: usize) -> bool {
        let (program, code) = (self.program, self.program.code());
        let item = &program.items()[index];
        let qualifier = item.head.qualifier.map(|name| code.text(name));
        let outer_class = qualifier.filter(|name| program.classes.contains(name));
        if item.parent.is_some_and(|parent| self.extents[parent] != Extent::Kept)
            || outer_class.is_some_and(|class| !self.kept_classes.contains(class))
        {
            return false;
        }
        let is_member = item.parent.is_some() || qualifier.is_some();
        let is_foreign = item.namespace.split("::").any(|it| FOREIGN_NAMESPACES.contains(&it));
        let is_wanted = |name: &&str| {
            let has = |role| self.wanted.contains(&(*name, role));
            has(Role::Name)
                || (is_member && has(Role::Member))
                || ((is_foreign || qualifier.is_some()) && has(Role::Foreign))
        };
        let is_unnamed_specialisation = self.roots.unnamed_specialisations.contains(&index);
        // An unknown header's device code can use an item with no `__device__` only if `constexpr`.
        let header_may_use = || {
            let is_callable_or_member = is_member || item.form == Form::Function;
            self.roots.has_unread_header && is_callable_or_member && program.is_constexpr(index)
        };
        match item.form {
            _ if self.is_strict => {
                let is_launch = |at| matches!(code.text(at), "<<<" | "hipLaunchKernelGGL");
                let launches = || item.tokens.clone().any(is_launch);
                item.names.iter().any(is_wanted)
                    && program.is_sole_definition(index)
                    && (item.head.is_device || item.form != Form::Function || !launches())
            }
            _ if item.names.iter().any(is_wanted) => true,
            _ if is_unnamed_specialisation && self.may_apply(index) => true,
            Form::Function | Form::Variable if header_may_use() => true,
            Form::Variable if item.parent.is_some() => item.names.contains(&READ_IMPLICITLY),
            Form::Variable | Form::Instances => false,
            Form::Function => self.is_called_implicitly(index, item, outer_class),
            _ if item.parent.is_some() => true,
            // An operator that is imported, as in `using ops::operator+;`, is used with no name.
            Form::Alias => item.head.is_operator,
            _ => false,
        }
    }

    fn is_called_implicitly(&self, index: usize, item: &Item, outer_class: Option<&str>) -> bool {
        let (program, code) = (self.program, self.program.code());
        let is_conventional = item.names.iter().any(|name| CALLED_IMPLICITLY.contains(name));
        let head = item.tokens.start..item.head.body.unwrap_or(item.tokens.end);
        let may_need_streams = self.names_stream || self.roots.has_unread_header;
        if !may_need_streams && self.mentioned(index, head).any(is_stream) {
            return false;
        }
        let inner_class = item.parent.and_then(|parent| program.items()[parent].head.class);
        if item.parent.is_some() || outer_class.is_some() {
            let class = outer_class.or(inner_class.map(|name| code.text(name)));
            let is_constructor = class.is_some_and(|class| item.names.contains(&class));
            let is_special = item.head.is_operator || item.head.is_virtual;
            return is_constructor || is_conventional || is_special;
        }
        let open = item.head.parameters.unwrap_or(0);
        match self.has_kept_class(index, open..code.partner(open)) {
            Some(is_kept) => is_kept && (item.head.is_operator || is_conventional),
            None => {
                let allocates =
                    (item.tokens.start..open).any(|at| matches!(code.text(at), "new" | "delete"));
                item.head.is_operator && !allocates
            }
        }
    }

    /// Whether this specialisation may apply: its head names a kept class, or none of the user's.
    fn may_apply(&self, index: usize) -> bool {
        let Item { head, tokens, .. } = &self.program.items()[index];
        let name = head.class.or(head.names.last().copied()).unwrap_or(tokens.start);
        let after_arguments = || self.program.code().after_angles(name + 1).unwrap_or(tokens.end);
        let end = head.bases.or(head.members).or(head.body).unwrap_or_else(after_arguments);
        self.has_kept_class(index, name..end).unwrap_or(true)
    }

    /// Whether any of the user's classes among these tokens is kept. `None` if there are none.
    fn has_kept_class(&self, index: usize, tokens: Range<usize>) -> Option<bool> {
        let classes = self.mentioned(index, tokens).filter(|it| self.program.classes.contains(it));
        classes.map(|class| self.kept_classes.contains(class)).reduce(|one, other| one || other)
    }

    fn mentioned(&self, index: usize, tokens: Range<usize>) -> impl Iterator<Item = &'a str> {
        let program = self.program;
        let mentions = program.mentions[index].iter().filter(move |at| tokens.contains(at));
        mentions.map(|&at| program.code().text(at))
    }
}
