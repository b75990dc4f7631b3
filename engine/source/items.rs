//! Cuts C++ source into items: declarations that are each compiled, or blanked out as host code.

use std::collections::HashSet;
use std::ops::Range;

use super::head::{self, Head};
use super::preprocess::Unit;
use super::token::Code;

const DEEPEST: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A function, or what looks like one: `Timer timer(1);`, `TEST(a) {}`.
    Function,
    /// A class or an enum.
    Class,
    Alias,
    Variable,
    /// The `a, b` of `struct S {} a, b;`.
    Instances,
    /// `using namespace` or `using enum`.
    Directive,
    Assertion,
    /// `NAME(...)` with no body: the use of an unknown macro.
    Invocation,
    /// A declaration with no end. It is kept, so that the compiler reports it.
    Malformed,
}

pub struct Item<'a> {
    pub form: Form,
    pub head: Head,
    pub tokens: Range<usize>,
    pub names: Vec<&'a str>,
    /// The enclosing class. A non-static data member is no item: it is always kept with its class.
    pub parent: Option<usize>,
    /// The enclosing namespaces, as in `::ops::inner`.
    pub namespace: String,
}

/// Where a declaration stands. The fields are those of [`Item`], and how deeply it is nested.
#[derive(Clone, Copy)]
struct Scope<'a> {
    parent: Option<usize>,
    namespace: &'a str,
    depth: usize,
}

pub struct ItemTree<'a> {
    pub code: Code<'a>,
    /// All the items, with each class before its members.
    pub items: Vec<Item<'a>>,
    /// The innermost item of each token. A token of no item, such as `namespace`, always stays.
    pub owners: Vec<Option<usize>>,
    pub namespaces: HashSet<&'a str>,
    /// Whether a macro may be in use whose definition was not read.
    has_unknown_macros: bool,
}

impl<'a> ItemTree<'a> {
    /// Finds the unit's items. If its brackets do not match there are none, so nothing is blanked.
    pub fn of(unit: &'a Unit, has_unknown_macros: bool) -> Self {
        let code = Code { tokens: &unit.tokens, partners: unit.partners.as_deref().unwrap_or(&[]) };
        let (items, owners) = (Vec::new(), vec![None; code.tokens.len()]);
        let mut tree = Self { code, items, owners, namespaces: HashSet::new(), has_unknown_macros };
        if unit.partners.is_some() {
            tree.namespace(0..code.tokens.len(), "", 0);
        }
        tree
    }

    /// The item, and the classes that it is in.
    pub fn and_parents(&self, item: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(item), |&item| self.items[item].parent)
    }

    fn namespace(&mut self, range: Range<usize>, path: &str, depth: usize) {
        let (code, mut at) = (self.code, range.start);
        while at < range.end && depth < DEEPEST {
            at = if let Some(open) = self.opens_scope(at) {
                let mut inner = path.to_owned();
                for name in code.outermost(at..open).filter(|&name| code.is_name(name)) {
                    self.namespaces.insert(code.text(name));
                    inner = format!("{inner}::{}", code.text(name));
                }
                self.namespace(open + 1..code.partner(open), &inner, depth + 1);
                code.after(open)
            } else {
                self.declaration(at..range.end, Scope { parent: None, namespace: path, depth })
            };
        }
    }

    /// The brace of the namespace or `extern "C"` block that starts at `at`.
    fn opens_scope(&self, at: usize) -> Option<usize> {
        let code = self.code;
        let open = match (code.text(at), code.text(at + 1)) {
            ("extern", language) if language.starts_with('"') => at + 2,
            ("namespace", _) | ("inline", "namespace") => {
                (code.outermost(at..code.tokens.len()))
                    .find(|&next| matches!(code.text(next), "{" | "=" | ";"))?
            }
            _ => return None,
        };
        (code.text(open) == "{").then_some(open)
    }

    /// The token after an unknown macro's use at `at`, if the use ends its line with no semicolon.
    fn after_bare_macro(&self, at: usize) -> Option<usize> {
        let code = self.code;
        let next = if code.text(at + 1) == "(" { code.after(at + 1) } else { at + 1 };
        let is_alone = code
            .tokens
            .get(next)
            .is_none_or(|it| it.written_at != code.tokens[next - 1].written_at);
        let starts_another = match code.text(next) {
            "" | "}" | "namespace" | "template" | "using" | "typedef" => true,
            _ => next > at + 1 && code.is_word(next),
        };
        let is_macro = code.is_name(at) && !code.text(at).contains(char::is_lowercase);
        (self.has_unknown_macros && is_macro && is_alone && starts_another).then_some(next)
    }

    /// Adds the item that `range` starts with, and returns where the next starts.
    fn declaration(&mut self, range: Range<usize>, scope: Scope) -> usize {
        let (code, start, parent) = (self.code, range.start, scope.parent);
        match (code.text(start), code.text(start + 1)) {
            (";", _) => return start + 1,
            ("public" | "protected" | "private", ":") => return start + 2,
            ("_Pragma", "(") => return code.after(start + 1),
            _ => {}
        }
        let bare_macro = parent.is_none().then(|| self.after_bare_macro(start)).flatten();
        let mut head = head::read(code, start..bare_macro.unwrap_or(range.end));
        head.end = bare_macro.or(head.end);
        let end = head.end.unwrap_or(range.end);
        let form = self.form(start, &head, parent, bare_macro.is_some());
        if parent.is_some() && form == Form::Variable && !head.is_static {
            return end;
        }
        let members = head.members.map(|open| open + 1..code.partner(open));
        let (is_enum, is_alias, class) = (head.is_enum, head.is_alias, head.class);
        let is_host_class = class.is_some() && parent.is_none() && !is_alias && !head.is_device;
        let index = self.add(form, head, start..end, scope);
        let Some(members) = members else { return end };
        let inner = Scope { parent: Some(index), depth: scope.depth + 1, ..scope };

        if is_enum {
            let enumerators = code.list(members.clone()).into_iter().map(|part| part.start);
            let names = enumerators.filter(|&name| code.is_name(name)).map(|name| code.text(name));
            self.items[index].names.extend(names);
        } else if scope.depth < DEEPEST {
            let mut at = members.start;
            while at < members.end {
                at = self.declaration(at..members.end, inner);
            }
        }
        // In `struct S {} a, b;`, `a, b` is its own item: if kept, constructors would run at load.
        let names = self.items[index].head.names.iter().copied();
        let names = Vec::from_iter(names.filter(|&name| name > members.end));
        let starts_with_key = matches!(code.text(start), "struct" | "class" | "union");
        if is_host_class && starts_with_key && !names.is_empty() {
            let head = Head { names, ..Head::default() };
            self.add(Form::Instances, head, members.end + 1..end - 1, inner);
        }
        end
    }

    fn form(&self, start: usize, head: &Head, parent: Option<usize>, is_bare: bool) -> Form {
        let code = self.code;
        let is_call = head.parameters == Some(start + 1) && head.body.is_none();
        match (code.text(start), code.text(start + 1)) {
            _ if head.end.is_none() => Form::Malformed,
            ("using", "namespace" | "enum") if parent.is_none() => Form::Directive,
            ("static_assert" | "_Static_assert", _) => Form::Assertion,
            _ if head.members.is_some() => Form::Class,
            _ if head.is_alias => Form::Alias,
            _ if parent.is_none() && (is_bare || is_call) => Form::Invocation,
            _ if head.parameters.is_some() => Form::Function,
            _ => Form::Variable,
        }
    }

    fn add(&mut self, form: Form, head: Head, tokens: Range<usize>, scope: Scope) -> usize {
        let (parent, namespace) = (scope.parent, scope.namespace.to_owned());
        let (code, index) = (self.code, self.items.len());
        let mut names = Vec::from_iter(head.names.iter().map(|&name| code.text(name)));
        match form {
            Form::Directive | Form::Assertion => names.clear(),
            // `typedef struct Node *Link;` declares `Node` as well as `Link`.
            Form::Alias if code.text(tokens.start + 1) == "struct" => {
                names.push(code.text(tokens.start + 2));
            }
            _ => {}
        }
        self.owners[tokens.clone()].fill(Some(index));
        self.items.push(Item { form, head, tokens, names, parent, namespace });
        index
    }
}
