//! Local variables that are declared with no initialiser.
//!
//! A compiler may take any value for one that is read unset, and tends to take the one that hides
//! the bug. So on the CPU device `int sum;` becomes `int sum; fill_unset(sum);`, which gives it the
//! bytes that unwritten shared memory has in that run.

use std::ops::Range;

use super::program::Program;
use super::render::Changes;
use super::roles::{self, Role};
use super::token::Code;

pub const DECLARATIONS: &str = include_str!("include/unset_locals.h");

/// With one of these, a declaration makes no variable on the thread's own stack.
const NOT_LOCAL: [&str; 9] = [
    "static",
    "extern",
    "typedef",
    "thread_local",
    "constexpr",
    "__shared__",
    "__constant__",
    "__device__",
    "__managed__",
];

/// One statement that leaves some of its variables unset.
pub struct Declaration {
    /// Their names.
    names: Vec<usize>,
    pub semicolon: usize,
    /// Whether it starts a `for`, where no statement can follow it.
    is_in_loop_head: bool,
}

/// Those in the bodies of the functions that are kept.
pub fn find(program: &Program, changes: &Changes) -> Vec<Declaration> {
    let bodies = program.items().iter().filter_map(|item| Some(item.head.body?..item.tokens.end));
    bodies.filter(|body| changes.keeps(body.start)).flat_map(|body| within(program, body)).collect()
}

pub fn fill(program: &Program, changes: &mut Changes) {
    let code = program.code();
    for Declaration { names, semicolon, is_in_loop_head } in find(program, changes) {
        if !changes.keeps(semicolon) {
            continue;
        }
        if !is_in_loop_head {
            let fill = |&at: &usize| format!("::hipscen::fill_unset({});", code.text(at));
            let fills = String::from_iter(names.iter().map(fill));
            changes.replace(semicolon..semicolon + 1, format!(";{fills}"));
            continue;
        }
        for at in names.into_iter().filter(|&at| code.text(at + 1) != "[") {
            let name = code.text(at);
            changes.replace(at..at + 1, format!("{name}=::hipscen::unset<decltype({name})>()"));
        }
    }
}

fn within(program: &Program, body: Range<usize>) -> Vec<Declaration> {
    let code = program.code();
    // The open brackets, each with whether statements stand directly in it.
    let mut open: Vec<(usize, bool)> = Vec::new();
    let mut found = Vec::new();
    for at in body {
        open.pop_if(|(bracket, _)| code.partner(*bracket) == at);
        let is_in_block = open.last().is_some_and(|&(_, is_block)| is_block);
        let starts_statement = is_in_block && matches!(code.before(at), "{" | "}" | ";" | ":");
        let is_in_loop_head = code.before(at) == "(" && code.text(at.wrapping_sub(2)) == "for";
        if starts_statement || is_in_loop_head {
            found.extend(declaration(program, at, is_in_loop_head));
        }
        if code.partner(at) > at {
            open.push((at, code.text(at) == "{" && !opens_class(code, at)));
        }
    }
    found
}

/// Whether the brace holds the members of a class or an enum.
fn opens_class(code: Code, brace: usize) -> bool {
    let earlier = std::iter::successors(Some(brace), |&at| {
        let before = at.checked_sub(1)?;
        let is_boundary = matches!(code.text(before), ";" | "{" | "}" | "(" | "=");
        (!is_boundary).then(|| code.partner(before).min(before))
    });
    earlier.map(|at| code.text(at)).any(is_class_key)
}

fn is_class_key(word: &str) -> bool {
    matches!(word, "struct" | "class" | "union" | "enum")
}

fn declaration(program: &Program, start: usize, is_in_loop_head: bool) -> Option<Declaration> {
    let code = program.code();
    let rest = || code.outermost(start..code.tokens.len());
    // The declarators of `union { float real; int bits; } both;` follow its members.
    let head = is_class_key(code.text(start)).then(rest);
    let members =
        head.and_then(|mut head| head.find(|&at| matches!(code.text(at), "{" | ";" | "=")));
    let first = match members.filter(|&at| code.text(at) == "{") {
        Some(brace) => code.after(brace),
        None => roles::declared(code, start..code.tokens.len())?,
    };
    let semicolon = rest().find(|&at| matches!(code.text(at), ";" | ")" | "}"))?;
    let is_in_type = |word: &str| code.outermost(start..first).any(|at| code.text(at) == word);
    // `a * b;` and `c ? d : a * b;` are products, unless `a` is a type.
    let may_be_product = code.before(first) == "*"
        && (code.before(start) == ":" || code.is_name(start) && program.roles[start] == Role::None);
    if code.text(semicolon) != ";"
        || may_be_product
        || NOT_LOCAL.into_iter().chain(["&", "&&"]).any(is_in_type)
    {
        return None;
    }
    let unset = |declarator: Range<usize>| {
        let mut parts = code.outermost(declarator).skip_while(|&at| code.text(at) == "*");
        let name =
            parts.find(|&at| !matches!(code.text(at), "const" | "volatile" | "__restrict__"));
        let is_bare = parts.all(|at| code.text(at) == "[" || is_in_attribute(code, at));
        name.filter(|&name| code.is_name(name) && is_bare)
    };
    let names = Vec::from_iter(code.list(first..semicolon).into_iter().filter_map(unset));
    (!names.is_empty()).then_some(Declaration { names, semicolon, is_in_loop_head })
}

fn is_in_attribute(code: Code, at: usize) -> bool {
    code.after_attribute(at).or(code.after_attribute(at - 1)).is_some()
}
