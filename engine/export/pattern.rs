//! Translates a text pattern to C++, and refuses one that `std::regex` would read differently.

use super::literal::{string, string_view};
use super::{Result, refusal};
use crate::scenario::Pattern;

pub fn pattern(pattern: &Pattern) -> Result<String> {
    let regex = pattern.compile()?;
    if !pattern.text.contains("{{") {
        return Ok(format!("literal({})", string_view(&pattern.text)));
    }
    let unlike = "this pattern, which `std::regex` would read in another way";
    match anchors_if_portable(regex.as_str()) {
        Some(false) => Ok(format!("matching({})", string(regex.as_str()))),
        Some(true) => Ok(format!("matching({}, std::regex::multiline)", string(regex.as_str()))),
        None => Err(refusal(unlike, &pattern.span)),
    }
}

/// Whether a valid Rust regular expression has a `^` or `$` anchor. `None` if `std::regex`, whose
/// syntax is ECMAScript's, might read any part of the expression differently.
fn anchors_if_portable(mut rest: &str) -> Option<bool> {
    let (mut in_class, mut anchors) = (false, false);
    let starts_with_any =
        |text: &str, starts: &[&str]| starts.iter().any(|it| text.starts_with(it));
    while let Some(first) = rest.chars().next() {
        let after = rest.get(1..).filter(|_| first != '\0')?;
        let is_alike = match (first, in_class) {
            ('\\', _) => {
                let escaped = after.chars().next()?;
                let is_plain = escaped.is_ascii_punctuation() && !"<>".contains(escaped);
                let is_boundary = "bB".contains(escaped) && !after.get(1..)?.starts_with('{');
                rest = after
                    .get(1..)
                    .filter(|_| is_plain || is_boundary || "dDsSwWnt".contains(escaped))?;
                continue;
            }
            ('[', false) => !starts_with_any(after, &["]", "^]"]),
            ('(', false) => !after.starts_with('?') || after.starts_with("?:"),
            (_, true) => !starts_with_any(rest, &["[", "&&", "--", "~~"]),
            (_, false) => true,
        };
        anchors |= !in_class && "^$".contains(first);
        in_class = if in_class { first != ']' } else { first == '[' };
        rest = is_alike.then_some(after)?;
    }
    Some(anchors)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_both_syntaxes_read_alike_is_taken() {
        assert_eq!(anchors_if_portable(r"a\.b(?:[^0-9$]+|\d{2})\$"), Some(false));
        assert_eq!(anchors_if_portable("(?:^)a"), Some(true));
        for other in ["(?s:.)", r"\pL", "[a&&b]", "[[:alpha:]]", r"\Aa", r"\<a", "é+", "[]a]"] {
            assert_eq!(anchors_if_portable(other), None, "{other}");
        }
    }
}
