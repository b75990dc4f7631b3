//! Indexes a source's items (declarations): the names they declare and use, and the device ones.

use std::collections::{HashMap, HashSet};

use super::items::{Form, Item, ItemTree};
use super::preprocess::Unit;
use super::roles::{self, FOREIGN_NAMESPACES, Role};
use super::token::Code;

pub struct Program<'a> {
    pub tree: ItemTree<'a>,
    pub roles: Vec<Role>,
    /// For each item, its tokens that could refer to another item.
    pub mentions: Vec<Vec<usize>>,
    /// The items that declare each name.
    declarers: HashMap<&'a str, Vec<usize>>,
    pub classes: HashSet<&'a str>,
    /// For each item, whether it or one of its members is declared as device code.
    pub is_device: Vec<bool>,
}

impl<'a> Program<'a> {
    pub fn of(unit: &'a Unit, has_unknown_macros: bool) -> Self {
        let tree = ItemTree::of(unit, has_unknown_macros);
        let (roles, items) = (roles::of(&tree), &tree.items);
        let mut mentions = vec![Vec::new(); items.len()];
        for (at, owner) in tree.owners.iter().enumerate() {
            if let Some(item) = owner.filter(|_| roles[at] != Role::None) {
                mentions[item].push(at);
            }
        }
        let mut declarers = HashMap::<_, Vec<_>>::new();
        for (index, item) in items.iter().enumerate() {
            item.names.iter().for_each(|&name| declarers.entry(name).or_default().push(index));
        }
        let classes = items.iter().filter_map(|item| item.head.class);
        let classes = classes.map(|name| tree.code.text(name)).collect();
        let is_device = vec![false; items.len()];
        let mut program = Self { tree, roles, mentions, declarers, classes, is_device };
        for index in 0..program.items().len() {
            if program.says_device(index) {
                program.tree.and_parents(index).for_each(|item| program.is_device[item] = true);
            }
        }
        program
    }

    pub fn code(&self) -> Code<'a> {
        self.tree.code
    }

    pub fn items(&self) -> &[Item<'a>] {
        &self.tree.items
    }

    pub fn declarers(&self, name: &str) -> impl Iterator<Item = usize> {
        self.declarers.get(name).into_iter().flatten().copied()
    }

    /// Whether the name is the user's own, outside any class.
    pub fn declares(&self, name: &str) -> bool {
        let is_own = |item: &Item| {
            let is_import = item.form == Form::Alias && item.head.qualifier.is_some();
            item.parent.is_none() && !is_import && !item.head.is_specialisation
        };
        self.declarers(name).any(|item| is_own(&self.items()[item]))
            || self.tree.namespaces.contains(name)
    }

    /// For a specialisation or an explicit instantiation, the plain declarations of the same name.
    pub fn primaries(&self, index: usize) -> impl Iterator<Item = &Item<'a>> {
        let is_derived = |item: &Item| item.head.is_specialisation || item.head.is_instantiation;
        let item = &self.items()[index];
        let name = item.names.last().filter(|_| is_derived(item));
        let others = name.into_iter().flat_map(|name| self.declarers(name));
        others.map(|other| &self.items()[other]).filter(move |other| !is_derived(other))
    }

    /// Whether the item specialises a template that is not the user's, such as one in `std`. That
    /// template may be used with no mention of its name.
    pub fn is_foreign_specialisation(&self, index: usize) -> bool {
        let item = &self.items()[index];
        let is_alike = |primary: &Item| self.outermost_scope(primary) == self.outermost_scope(item);
        let is_in_library = FOREIGN_NAMESPACES.contains(&self.outermost_scope(item));
        item.head.is_specialisation
            && !self.primaries(index).any(|primary| !is_in_library || is_alike(primary))
    }

    /// Whether the item is `constexpr` or a constant, which device code may use with no qualifier.
    pub fn is_constexpr(&self, index: usize) -> bool {
        let Item { head, tokens, form, .. } = &self.items()[index];
        let end = head.parameters.or(head.names.last().copied()).unwrap_or(tokens.start);
        (tokens.start..end).any(|at| match self.code().text(at) {
            "const" => *form == Form::Variable,
            word => matches!(word, "constexpr" | "consteval"),
        })
    }

    /// The `a` of an item in `a::b`, or of one whose name is written `a::b::name`.
    pub fn outermost_scope(&self, item: &Item<'a>) -> &'a str {
        let code = self.code();
        if let Some(name) = item.namespace.split("::").nth(1) {
            return self.tree.namespaces.get(name).copied().unwrap_or_default();
        }
        let Some(mut first) = item.head.qualifier else { return "" };
        while code.before(first) == "::" && code.is_name(first.wrapping_sub(2)) {
            first -= 2;
        }
        code.text(first)
    }

    /// Whether the item's name has one meaning, so that a use of the name is a use of the item.
    pub fn is_sole_definition(&self, index: usize) -> bool {
        let defines = |&other: &usize| {
            let other = &self.items()[other];
            other.form != Form::Function || other.head.body.is_some()
        };
        let is_sole = |name: &&str| self.declarers(name).filter(defines).all(|it| it == index);
        self.items()[index].names.iter().all(is_sole)
    }

    fn says_device(&self, index: usize) -> bool {
        let (item, code) = (&self.items()[index], self.code());
        let mut primaries = self.primaries(index).peekable();
        // A misspelt qualifier must not turn a kernel into host code, whose errors are ignored.
        let is_kernel_like = || {
            let uses = |&at: &usize| code.text(at) == "threadIdx" && self.roles[at] == Role::Name;
            let name = item.head.names.last().copied().unwrap_or(0);
            let is_misspelt = |at| code.text(at).starts_with('_') && code.text(at) != "__host__";
            item.head.body.is_some()
                && (item.tokens.start..name).any(is_misspelt)
                && self.mentions[index].iter().any(uses)
        };
        item.head.is_device
            || (primaries.peek().is_some() && primaries.all(|primary| primary.head.is_device))
            || is_kernel_like()
    }
}
