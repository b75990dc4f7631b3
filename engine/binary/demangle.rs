//! Demangles symbols within a size limit, and splits the result into a name and parameter types.

use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};

/// A short symbol can refer back to its own parts so often that it demangles to gigabytes.
const MAX_NAME_BYTES: usize = 16 << 10;

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MAX_NAME_BYTES {
            return Err(fmt::Error);
        }
        self.0.write_str(text)
    }
}

/// The C++ name of `symbol`, such as `f<int>(int*)`. `None` if it is not mangled, or is too long.
pub fn demangle(symbol: &str) -> Option<String> {
    if !symbol.starts_with("_Z") || symbol.len() > MAX_NAME_BYTES {
        return None;
    }
    let mut name = Bounded(String::new());
    let options = DemangleOptions::new().no_return_type().hide_expression_literal_types();
    Symbol::new(symbol).ok()?.structured_demangle(&mut name, &options).ok()?;
    Some(name.0)
}

/// A function's name and the types in its parameter list, if `name` ends with one.
pub fn split(name: &str) -> Option<(&str, Vec<&str>)> {
    let inner = name.strip_suffix(')')?;
    let (mut types, mut depth, mut end) = (Vec::new(), 0_usize, inner.len());
    for (at, character) in inner.char_indices().rev() {
        match character {
            ',' | '(' if depth == 0 => {
                types.push(inner[at + 1..end].trim());
                end = at;
                if character == '(' {
                    types.retain(|spelling| !matches!(*spelling, "" | "void"));
                    types.reverse();
                    return Some((&name[..at], types));
                }
            }
            ')' | '>' | ']' => depth += 1,
            '(' | '<' | '[' => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    None
}
