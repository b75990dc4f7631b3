//! Lets a source's own vector operators win over those in AMD's headers.
//!
//! Some of AMD's operators are not templates, so they tie with the user's. hiprtc then silently
//! calls AMD's if the user's is `__host__ __device__`, and otherwise reports an ambiguity.

use std::borrow::Cow;

use super::text::static_regex;

/// clang breaks a tie between overloads in favour of the one that has this attribute.
const PREFERRED: &str = r#"__attribute__((enable_if(true, ""))) "#;

/// Adds [`PREFERRED`] to each operator that takes two vectors. Line numbers stay as they are.
pub fn prefer_own_operators(text: &str) -> Cow<'_, str> {
    if !text.contains("operator") {
        return text.into();
    }
    static_regex!(&pattern()).replace_all(text, |found: &regex::Captures| {
        match found[0].starts_with('"') {
            true => found[0].to_owned(),
            false => [PREFERRED, &found[0]].concat(),
        }
    })
}

/// A regex for an operator on two vectors, or for a string literal so that its text is skipped.
fn pattern() -> String {
    let vector = "(?:u?(?:char|short|int|long|longlong)|float|double)[1-4]";
    let complex = "(?:cu|hip)(?:Float|Double)?Complex";
    let parameter = format!(r"\s*(?:const\s+)?(?:{vector}|{complex})\b[\w\s&]*");
    let operator = r"\b(?:\w+::)*operator\s*(?:[-+*/%&|^]|<<|>>)=?\s*";
    let pattern = format!(r#""(?:[^"\\\n]|\\.)*"|{operator}\({parameter},{parameter}\)"#);
    pattern.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[[:word:]]")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_declaration_for_two_vectors_is_marked() {
        for (before, declaration) in [
            ("float2 ", "operator*(float2 a, float2 b) {"),
            ("void ", "operator += (uint4 &a,\n const uint4& b);"),
            ("cuComplex ", "maths::operator/(cuComplex const &, cuComplex) {"),
        ] {
            let text = [before, declaration].concat();
            assert_eq!(prefer_own_operators(&text), [before, PREFERRED, declaration].concat());
        }
        for text in [
            "Ray Ray::operator*(float3 scale) const",
            "float3 operator*(float3 a, float b)",
            "return operator+(float2_a, float2_b);",
            r#"puts("operator+(int2, int2)");"#,
        ] {
            assert_eq!(prefer_own_operators(text), text);
        }
    }
}
