//! Decides which words of C++ could refer to an item (a declaration outside functions), so that a
//! local `size` in device code does not keep a global `size` from being removed as host code.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::items::{Form, ItemTree};
use super::token::{Code, Word, kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// The token refers to no item: it is no name, or is being declared, or is a local.
    None,
    Name,
    /// After `.` or `->`.
    Member,
    /// After `std::`, or another library's namespace.
    Foreign,
}

pub const FOREIGN_NAMESPACES: [&str; 6] =
    ["std", "cooperative_groups", "cub", "hipcub", "rocprim", "thrust"];

/// The libraries' namespaces, and the user's aliases of them.
fn foreign_namespaces<'a>(tree: &ItemTree<'a>) -> HashSet<&'a str> {
    let code = tree.code;
    let is_alias = |&at: &usize| {
        code.text(at) == "namespace"
            && code.text(at + 2) == "="
            && FOREIGN_NAMESPACES.contains(&code.text(at + 3))
    };
    (0..code.tokens.len())
        .filter(is_alias)
        .map(|at| code.text(at + 1))
        .chain(FOREIGN_NAMESPACES)
        .collect()
}

/// The role of each token.
pub fn of(tree: &ItemTree) -> Vec<Role> {
    let code = tree.code;
    let foreign = foreign_namespaces(tree);
    let mut roles = Vec::from_iter((0..code.tokens.len()).map(|at| role(tree, &foreign, at)));
    let mut uses = HashMap::<&str, Vec<usize>>::new();
    for at in (0..roles.len()).filter(|&at| roles[at] == Role::Name && may_be_local(code, at)) {
        uses.entry(code.text(at)).or_default().push(at);
    }
    for (name, scope) in locals(tree) {
        roles[name] = Role::None;
        let uses = uses.get(code.text(name)).map_or(&[][..], Vec::as_slice);
        let within = &uses[uses.partition_point(|&at| at < scope.start)..];
        within.iter().take_while(|&&at| at < scope.end).for_each(|&at| roles[at] = Role::None);
    }
    for &name in tree.items.iter().flat_map(|item| &item.head.names) {
        roles[name] = Role::None;
    }
    roles
}

fn role(tree: &ItemTree, foreign: &HashSet<&str>, at: usize) -> Role {
    let code = tree.code;
    let is_in_head = || {
        tree.owners[at].map(|item| &tree.items[item]).is_some_and(|item| {
            item.form == Form::Function && item.head.body.is_none_or(|body| at < body)
        })
    };
    match code.before(at) {
        _ if !code.is_name(at) => Role::None,
        _ if code.text(at + 1) == "::" => Role::Name,
        "::" if foreign.contains(code.text(at.wrapping_sub(2))) => Role::Foreign,
        // Here the arrow may start a trailing return type, as in `auto f() -> T`.
        "->" if is_in_head() || code.text(at + 1) == "{" || code.text(at + 1) == "<" => Role::Name,
        "." | "->" => Role::Member,
        _ => Role::Name,
    }
}

/// Whether this use may be of a local. A call or a type never is: a wrong yes would lose overloads.
fn may_be_local(code: Code, at: usize) -> bool {
    code.before(at) != "::" && !matches!(code.text(at + 1), "(" | "::") && !code.is_word(at + 1)
}

/// Each parameter, local variable and data member, with the tokens among which it is visible.
fn locals(tree: &ItemTree) -> Vec<(usize, Range<usize>)> {
    let code = tree.code;
    let mut locals = Vec::new();
    let mut add_list = |list: Range<usize>, end: usize| {
        let names = code.list(list).into_iter().filter_map(|part| declared(code, part));
        locals.extend(names.map(|name| (name, name..end)));
    };
    for item in &tree.items {
        // With no body, `const int size(rows * columns);` may be a variable and not a function.
        let is_function = item.head.body.is_some() || item.head.is_device || item.parent.is_some();
        if let Some(open) = item.head.parameters.filter(|_| is_function) {
            add_list(open + 1..code.partner(open), item.tokens.end);
        }
    }
    let (mut blocks, mut statements) = (Vec::new(), Vec::new());
    for (at, owner) in tree.owners.iter().enumerate() {
        let Some(item) = owner.map(|item| &tree.items[item]) else { continue };
        match (code.before(at), code.text(at)) {
            ("template", "<") => {
                let end = code.after_angles(at).unwrap_or(at + 2);
                add_list(at + 1..end - 1, item.tokens.end);
            }
            ("]", "(") if code.text(code.after(at)) == "{" => {
                add_list(at + 1..code.partner(at), code.after(code.after(at)));
            }
            ("for", "(") => statements.push((at + 1, at + 1..end_of_loop(code, at))),
            _ => {}
        }
        blocks.truncate(blocks.partition_point(|&open| code.partner(open) > at));
        let follows_label =
            matches!(code.text(at.wrapping_sub(2)), "public" | "protected" | "private");
        let starts_statement = matches!(code.before(at), "{" | "}" | ";") || follows_label;
        if let Some(&open) = blocks.last().filter(|_| starts_statement && at > item.tokens.start) {
            let start = if item.head.members == Some(open) { open } else { at };
            statements.push((at, start..code.partner(open)));
        }
        blocks.extend((code.text(at) == "{").then_some(at));
    }
    for (start, scope) in statements {
        let visible =
            |name: usize| if scope.start < start { scope.clone() } else { name..scope.end };
        locals.extend(variables(code, start).into_iter().map(|name| (name, visible(name))));
    }
    locals
}

fn end_of_loop(code: Code, open: usize) -> usize {
    let mut rest = code.outermost(code.after(open)..code.tokens.len());
    rest.find(|&at| matches!(code.text(at), "{" | ";" | "}")).map_or(open, |at| code.after(at))
}

/// The names of the variables that the statement at `start` declares.
fn variables(code: Code, start: usize) -> Vec<usize> {
    let Some(first) = declared(code, start..code.tokens.len()) else { return Vec::new() };
    let mut rest = code.outermost(first..code.tokens.len());
    let Some(end) = rest.find(|&at| matches!(code.text(at), ";" | ")" | "}")) else {
        return Vec::new();
    };
    let has = |word| (start..first).any(|at| code.text(at) == word);
    // `{ a * b, c }` is a list of values, and `extern int n;` is no local.
    if code.text(end) == "}" || (has("extern") && !has("__shared__")) {
        return Vec::new();
    }
    let name = |part: Range<usize>| {
        let name = code.outermost(part).find(|&at| code.is_name(at))?;
        // A name before a parenthesis may be a function's.
        (code.text(name + 1) != "(").then_some(name)
    };
    code.list(first..end).into_iter().filter_map(name).collect()
}

/// The name, if `range` starts with a type and then a name.
pub fn declared(code: Code, range: Range<usize>) -> Option<usize> {
    let (mut at, mut has_type) = (range.start, false);
    while at < range.end {
        let text = code.text(at);
        if let Some(next) = code.after_attribute(at) {
            has_type |= text == "decltype";
            at = next;
            continue;
        }
        match kind(text) {
            _ if text == "::" || (has_type && matches!(text, "*" | "&" | "&&" | "...")) => {}
            _ if !code.is_word(at) => return None,
            Word::Other => return None,
            Word::Specifier | Word::Attribute => {}
            Word::Type => has_type = true,
            Word::Name => {
                let is_last = at + 1 == range.end
                    || matches!(code.text(at + 1), "=" | "," | ";" | "[" | "{" | "(" | ":")
                    || code.text(at + 1) == "__attribute__";
                if has_type && is_last && code.before(at) != "::" {
                    return Some(at);
                }
                has_type = true;
                at = code.after_angles(at + 1).map_or(at, |next| next - 1);
            }
        }
        at += 1;
    }
    None
}
