//! Finds the local variables that have no initialiser, and fills them on the CPU device.
//!
//! A compiler may assume any value for a variable that is read unset, and tends to pick one that
//! hides the bug. So on the CPU device `int sum;` becomes `int sum; fill_unset(sum);`, which gives
//! it the bytes that unwritten shared memory has in that run.

use std::ops::Range;

use super::items::Form;
use super::program::Program;
use super::render::Changes;
use super::roles::{self, Role};
use super::token::{Code, Word, kind};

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
    /// For each unset variable, the token indices of its name and of the `,` or `;` that ends it.
    unset: Vec<(usize, usize)>,
    pub semicolon: usize,
    /// Whether the fill must go inside the declaration, and not after it. That is so in the head of
    /// a `for`, and where an initialiser may set an earlier variable: `int low, high = f(low)`.
    fills_in_place: bool,
}

/// Finds the statements that leave variables unset, in the functions and lambdas that are compiled.
pub fn find(program: &Program, changes: &Changes) -> Vec<Declaration> {
    let code = program.items().iter().filter_map(|item| match item.form {
        Form::Variable => Some(item.tokens.clone()),
        _ => Some(item.head.body?..item.tokens.end),
    });
    code.filter(|tokens| changes.keeps(tokens.start)).flat_map(|it| within(program, it)).collect()
}

pub fn fill(program: &Program, changes: &mut Changes) {
    let code = program.code();
    let fill = |name: usize| format!("::hipscen::fill_unset({})", code.text(name));
    for Declaration { unset, semicolon, fills_in_place } in find(program, changes) {
        if !changes.keeps(semicolon) {
            continue;
        }
        if !fills_in_place {
            // C++ lets a `goto` jump over a separate statement, but not over an initialiser.
            let fills = String::from_iter(unset.iter().map(|&(name, _)| fill(name) + ";"));
            changes.replace(semicolon..semicolon + 1, format!(";{fills}"));
            continue;
        }
        for (name, end) in unset {
            let pointer = format!("*hipscen_filled_{name} __attribute__((unused))");
            changes.replace(end..end + 1, format!(",{pointer}={}{}", fill(name), code.text(end)));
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
        let is_in_head = code.before(at) == "("
            && matches!(code.text(at.wrapping_sub(2)), "for" | "if" | "switch" | "constexpr");
        if starts_statement || is_in_head {
            found.extend(declaration(program, at, is_in_head));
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
        // Parentheses that are no attribute's make it a function, as in `template <class T> f() {`.
        let has_parameters = code.text(before) == ")"
            && code.after_attribute(code.partner(before).wrapping_sub(1)).is_none();
        let is_boundary =
            has_parameters || matches!(code.text(before), ";" | "{" | "}" | "(" | "=");
        (!is_boundary).then(|| code.partner(before).min(before))
    });
    earlier.map(|at| code.text(at)).any(is_class_key)
}

fn is_class_key(word: &str) -> bool {
    matches!(word, "struct" | "class" | "union" | "enum")
}

fn declaration(program: &Program, start: usize, is_in_head: bool) -> Option<Declaration> {
    let code = program.code();
    let first = first_declarator(code, start)?;
    let mut rest = code.outermost(first..code.tokens.len());
    let semicolon = rest.find(|&at| matches!(code.text(at), ";" | ")" | "}"))?;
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
    let declarators = code.list(first..semicolon);
    let unset = declarators.iter().filter_map(|it| Some((unset_name(code, it.clone())?, it.end)));
    let mut unset = Vec::from_iter(unset);
    let mut fills_in_place = is_in_head || unset.len() < declarators.len();
    if first == semicolon && code.text(start) == "union" && code.text(start + 1) == "{" {
        // The members of an anonymous union are the block's own variables.
        let ends = code.outermost(start + 2..first - 1).filter(|&at| code.text(at) == ";");
        let starts = std::iter::once(start + 2).chain(ends.map(|end| end + 1));
        let members = starts.filter_map(|member| declaration(program, member, false));
        let has_value = (start..first).any(|at| code.text(at) == "=");
        unset = members.flat_map(|member| member.unset).filter(|_| !has_value).collect();
        fills_in_place = false;
    }
    (!unset.is_empty()).then_some(Declaration { unset, semicolon, fills_in_place })
}

/// Where the names begin, if the statement at `start` is a declaration.
fn first_declarator(code: Code, start: usize) -> Option<usize> {
    let rest = || code.outermost(start..code.tokens.len());
    let after_type =
        rest().find(|&at| !matches!(kind(code.text(at)), Word::Type | Word::Specifier))?;
    let end_of_head = || rest().find(|&at| matches!(code.text(at), "{" | ";" | "="));
    // The declarators of `union { float real; int bits; } both;` follow its members.
    if is_class_key(code.text(start))
        && let Some(brace) = end_of_head().filter(|&at| code.text(at) == "{")
    {
        return Some(code.after(brace));
    }
    // The first name may be in parentheses, as in `float (*row)[4], sum;`.
    let is_nested = after_type > start
        && code.text(after_type) == "("
        && code.text(after_type + 1) == "*"
        && matches!(code.text(code.after(after_type)), "[" | "(");
    if is_nested { Some(after_type) } else { roles::declared(code, start..code.tokens.len()) }
}

/// The name in a declarator that has no initialiser.
fn unset_name(code: Code, declarator: Range<usize>) -> Option<usize> {
    let is_prefix = |at| matches!(code.text(at), "*" | "const" | "volatile" | "__restrict__");
    let mut parts = code.outermost(declarator).skip_while(|&at| is_prefix(at));
    let name = parts.next().filter(|&name| code.is_name(name))?;
    parts.all(|at| code.text(at) == "[" || is_in_attribute(code, at)).then_some(name)
}

fn is_in_attribute(code: Code, at: usize) -> bool {
    code.after_attribute(at).or(code.after_attribute(at - 1)).is_some()
}
