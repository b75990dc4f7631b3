//! Validates the kernel names in a spec, since they are pasted into C++ source.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidName {
    #[error("a kernel's name cannot hold {0:?}")]
    Character(char),
    #[error("the brackets in a kernel's name must match")]
    Brackets,
    #[error("a kernel is named as in C++: `add`, `ops::square<float>` or `scale(float*, int)`")]
    Shape,
}

/// Checks that `name` is a qualified name, with any template arguments and parameter list, and so
/// can neither end the expression that it is put in nor start another.
pub fn validate(name: &str) -> Result<(), InvalidName> {
    split(name).map(drop)
}

/// The constant expression for the address of a kernel whose name is [valid](validate):
/// `&ops::square<float>`, or `static_cast<void (*)(float*, int)>(&scale)` for an overload.
pub fn address(name: &str) -> String {
    match split(name) {
        Ok((function, "")) => format!("&{function}"),
        Ok((function, parameters)) => format!("static_cast<void (*){parameters}>(&{function})"),
        Err(_) => "&hipscen_invalid_kernel_name".to_owned(),
    }
}

/// Splits `name` into the function and its parameter list, which is empty or has its parentheses.
fn split(name: &str) -> Result<(&str, &str), InvalidName> {
    // Without `/`, `%`, `#`, quotes, braces or line breaks, a name cannot start a comment, digraph,
    // directive, literal or statement.
    let allowed = |c: char| is_identifier(c) || " :<>()[],*&+-.".contains(c);
    if let Some(c) = name.chars().find(|&c| !allowed(c)) {
        return Err(InvalidName::Character(c));
    }
    let name = name.trim();
    let mut rest = name.strip_prefix("::").unwrap_or(name);
    loop {
        rest = after_identifier(rest.trim_start())?.trim_start();
        if rest.starts_with('<') {
            rest = after_brackets(rest)?.trim_start();
        }
        match rest.strip_prefix("::") {
            Some(inner) => rest = inner,
            None => break,
        }
    }
    if rest.is_empty() || (rest.starts_with('(') && after_brackets(rest)?.is_empty()) {
        Ok((name[..name.len() - rest.len()].trim_end(), rest))
    } else {
        Err(InvalidName::Shape)
    }
}

fn is_identifier(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn after_identifier(text: &str) -> Result<&str, InvalidName> {
    if !text.starts_with(|c: char| c.is_alphabetic() || c == '_') {
        return Err(InvalidName::Shape);
    }
    Ok(text.trim_start_matches(is_identifier))
}

/// What follows the bracket that closes the one `text` starts with.
fn after_brackets(text: &str) -> Result<&str, InvalidName> {
    let mut closers = Vec::new();
    for (at, c) in text.char_indices() {
        // Inside parentheses an angle bracket may be an operator, as in `tile<(1 << 4)>`.
        let angles_nest = closers.last().is_none_or(|&closer| closer == '>');
        match c {
            '(' => closers.push(')'),
            '[' => closers.push(']'),
            '<' if angles_nest => closers.push('>'),
            '>' if !angles_nest => {}
            ')' | ']' | '>' if closers.pop() != Some(c) => return Err(InvalidName::Brackets),
            _ => {}
        }
        if closers.is_empty() {
            return Ok(&text[at + c.len_utf8()..]);
        }
    }
    Err(InvalidName::Brackets)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_addresses() {
        assert_eq!(address("add"), "&add");
        assert_eq!(address(" ::ops::sum<pair<int, 2>> "), "&::ops::sum<pair<int, 2>>");
        assert_eq!(address("tile<(1 << 4), -1>"), "&tile<(1 << 4), -1>");
        assert_eq!(address("scale (float*, int)"), "static_cast<void (*)(float*, int)>(&scale)");
        assert_eq!(address("f<int>(box<int>)"), "static_cast<void (*)(box<int>)>(&f<int>)");
    }

    #[test]
    fn text_that_could_inject_code_is_not_a_valid_name() {
        let shapes = ["", "1a", "a b", "a::", "a, b", "a+1", "*a", "a<1>+b<2>", "a()()"];
        let brackets = ["a<int", "a<int>>", "a<(>)", "a())"];
        let characters = ["a); int x; (", "a\n#include <x>", "a<int/*>", "a<\"x\">", "a<[]{}>"];
        for text in shapes.into_iter().chain(brackets).chain(characters) {
            assert!(validate(text).is_err(), "{text:?}");
            assert_eq!(address(text), "&hipscen_invalid_kernel_name");
        }
    }
}
