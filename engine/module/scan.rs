//! A quick scan of C++ text for its tokens and its kernels' names, with no preprocessor.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;

/// Matches a comment, a string or character literal, a word, or any other character.
pub static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"//.*|(?s:/\*.*?\*/)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'|\w+|\S"#)
        .expect("the pattern is valid")
});

/// The tokens of C++ `source`, without its comments.
pub fn tokens(source: &str) -> impl Iterator<Item = &str> {
    let all = TOKEN.find_iter(source).map(|token| token.as_str());
    all.filter(|token| !token.starts_with("//") && !token.starts_with("/*"))
}

/// The names of the `__global__` functions in `source`, with their namespaces and without template
/// arguments. It expands no macro and reads no header, so it serves for suggestions only.
pub fn kernel_names(source: &str) -> Vec<String> {
    let tokens = Vec::from_iter(tokens(source));
    let mut names = IndexSet::new();
    // The prefix that each open brace adds to a name: `ops::` for `namespace ops`, else nothing.
    let mut scopes: Vec<String> = Vec::new();
    for statement in tokens.split_inclusive(|token| matches!(*token, "{" | "}" | ";")) {
        let after = |word| Some(&statement[statement.iter().position(|&t| t == word)? + 1..]);
        if let Some(name) = after("__global__").and_then(declared_name) {
            names.insert(scopes.concat() + name);
        }
        match (statement.last(), after("namespace")) {
            (Some(&"{"), Some([name @ .., _])) if !name.is_empty() => {
                scopes.push(name.concat() + "::");
            }
            (Some(&"{"), _) => scopes.push(String::new()),
            (Some(&"}"), _) => drop(scopes.pop()),
            _ => {}
        }
    }
    names.into_iter().collect()
}

/// The first word before a parenthesis that is neither an attribute nor inside one.
fn declared_name<'a>(tokens: &[&'a str]) -> Option<&'a str> {
    let mut depth = 0_usize;
    for pair in tokens.windows(2) {
        let is_attribute = pair[0].starts_with("__") && pair[0].ends_with("__");
        let is_word = pair[0].starts_with(|c: char| c.is_alphabetic() || c == '_');
        match pair[1] {
            "(" if depth == 0 && is_word && !is_attribute => return Some(pair[0]),
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_are_found_with_their_namespaces() {
        let source = r#"
            // __global__ void commented();
            using namespace std;
            extern "C" { __global__ void __launch_bounds__(max(1, 2)) plain(int* a) { f('}'); } }
            namespace ops::inner { namespace {
              template <class T> static __global__ void square(T* a) { puts("__global__ x("); }
            } }
            __device__ void helper() {}
            __global__ void last(); __global__ void last() {}"#;
        assert_eq!(kernel_names(source), ["plain", "ops::inner::square", "last"]);
    }
}
