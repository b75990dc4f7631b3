//! Searches of C++ text that need no preprocessor.

use std::collections::HashSet;

use indexmap::IndexSet;

/// A `&'static Regex` that is compiled on first use.
macro_rules! static_regex {
    ($pattern:expr) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("the pattern is valid"));
        &*REGEX
    }};
}
pub(crate) use static_regex;

/// Splits `text` at each character that cannot be in an identifier. Some parts may be empty.
pub fn split_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}

/// The identifiers in C++ text, outside its comments and strings.
pub fn identifiers(text: &str) -> HashSet<&str> {
    let word = static_regex!(r#"//[^\n]*|(?s:/\*.*?\*/)|"(?:[^"\\\n]|\\.)*"|([0-9A-Za-z_]+)"#);
    word.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str())).collect()
}

/// The names that C++ text defines as macros, in order.
pub fn macro_names(text: &str) -> IndexSet<&str> {
    let definition = static_regex!(r"(?m)^[ \t]*#[ \t]*define[ \t]+([0-9A-Za-z_]+)");
    definition.captures_iter(text).map(|found| found.extract::<1>().1[0]).collect()
}
