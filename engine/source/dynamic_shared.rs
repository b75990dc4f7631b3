//! Rewrites `extern __shared__` declarations for the CPU device.
//!
//! In a function, `extern __shared__ T x[];` becomes a reference to the block's dynamic memory.
//! Where a reference would not compile, `x` becomes a function object, and each use becomes `x()`.

use std::collections::HashSet;
use std::ops::Range;

use super::program::Program;
use super::render::Changes;
use super::roles::Role;
use super::token::Code;

/// Rewrites each such declaration that the compiler will be given. Returns whether there was any.
pub fn rewrite(program: &Program, changes: &mut Changes) -> bool {
    let code = program.code();
    let (mut declared, mut uses) = (HashSet::new(), HashSet::new());
    for at in (0..code.tokens.len()).filter(|&at| code.text(at) == "__shared__") {
        let Some(item) = program.tree.owners[at].filter(|_| changes.keeps(at)) else { continue };
        let Some(statement) = Statement::around(code, at) else { continue };
        let item = &program.items()[item];
        let block = item.head.body.and_then(|_| enclosing_brace(code, statement.tokens.start));
        let scope = statement.tokens.end..block.map_or(code.tokens.len(), |it| code.partner(it));
        let is_reference = block.is_some() && !scope.clone().any(|at| defeats_reference(code, at));
        let mut text = Vec::new();
        for declarator in &statement.declarators {
            let name = code.text(declarator.name);
            if !declared.insert((&item.namespace, block, name)) {
                continue;
            }
            let [kind, before, after] = [&statement.kind, &declarator.before, &declarator.after]
                .map(|tokens| spell(code, tokens));
            if is_reference {
                text.push(format!("{kind} {before}(&{name}){after}=hipscen_shared"));
                continue;
            }
            let array = format!("{kind} {before}{after}");
            text.push(format!("static constexpr hipscen::DynamicShared<{array}> {name}{{}}"));
            let is_use = |&at: &usize| match block {
                Some(_) => is_use_of_local(code, at),
                None => program.roles[at] == Role::Name,
            };
            uses.extend(scope.clone().filter(|&at| code.text(at) == name).filter(is_use));
        }
        changes.replace(statement.tokens, text.join(";"));
    }
    for at in uses {
        if changes.keeps(at) {
            changes.replace(at..at + 1, format!("{}()", code.text(at)));
        }
    }
    !declared.is_empty()
}

/// Whether a lambda or a label starts here. A lambda would have to capture the reference, and a
/// jump to a label may not skip the reference's initialisation.
fn defeats_reference(code: Code, at: usize) -> bool {
    let opens_lambda = code.text(at) == "["
        && matches!(code.before(at), "=" | "(" | "," | "return")
        && (code.text(at + 1), code.text(at + 2)) != ("&", "]");
    opens_lambda || (code.text(at + 1) == ":" && matches!(code.before(at), ";" | "}" | "case"))
}

fn is_use_of_local(code: Code, at: usize) -> bool {
    !matches!(code.before(at), "." | "->" | "::")
}

fn enclosing_brace(code: Code, mut at: usize) -> Option<usize> {
    loop {
        at = at.checked_sub(1)?;
        if code.text(at) == "{" {
            return Some(at);
        }
        at = code.partner(at).min(at);
    }
}

fn spell(code: Code, tokens: &[usize]) -> String {
    let spaced = |&at: &usize| {
        let token = &code.tokens[at];
        let needs_space =
            token.follows_space || (token.is_word && code.is_word(at.wrapping_sub(1)));
        [if needs_space { " " } else { "" }, &token.text]
    };
    tokens.iter().flat_map(spaced).skip(1).collect()
}

/// A declaration of dynamic shared memory, without its qualifiers and attributes.
struct Statement {
    /// The declaration's tokens, without the semicolon.
    tokens: Range<usize>,
    kind: Vec<usize>,
    declarators: Vec<Declarator>,
}

struct Declarator {
    before: Vec<usize>,
    name: usize,
    after: Vec<usize>,
}

impl Statement {
    fn around(code: Code, keyword: usize) -> Option<Self> {
        let is_boundary = |at: &usize| matches!(code.before(*at), ";" | "{" | "}" | ":" | "");
        let start = (0..=keyword).rev().find(is_boundary)?;
        let end = code.outermost(start..code.tokens.len()).find(|&at| code.text(at) == ";")?;
        (start..end).find(|&at| code.text(at) == "extern")?;
        let mut declarators = Vec::new();
        for part in code.list(start..end) {
            let (mut before, brackets) = type_and_name(code, part);
            let after = before.split_off(brackets.unwrap_or(before.len()));
            let name = before.pop().filter(|&name| code.is_name(name))?;
            declarators.push(Declarator { before, name, after });
        }
        let mut kind = std::mem::take(&mut declarators.first_mut()?.before);
        let stars = kind.iter().rev().take_while(|&&at| code.text(at) == "*").count();
        declarators[0].before = kind.split_off(kind.len() - stars);
        Some(Self { tokens: start..end, kind, declarators })
    }
}

/// The tokens that give the type and the name, and where among them the dimensions start.
fn type_and_name(code: Code, range: Range<usize>) -> (Vec<usize>, Option<usize>) {
    let (mut tokens, mut brackets, mut at) = (Vec::new(), None, range.start);
    while at < range.end {
        let text = code.text(at);
        if let Some(next) = code.after_attribute(at).filter(|_| text != "decltype") {
            at = next;
            continue;
        }
        let angles = code.is_name(at).then(|| code.after_angles(at + 1)).flatten();
        let next = angles.unwrap_or(code.after(at));
        if text == "[" {
            brackets.get_or_insert(tokens.len());
        }
        if !matches!(text, "extern" | "__shared__" | "__device__" | "\"C\"") {
            tokens.extend(at..next);
        }
        at = next;
    }
    (tokens, brackets)
}
