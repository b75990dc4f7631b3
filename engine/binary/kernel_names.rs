//! Matches a kernel's name in a spec to the kernels of a prebuilt binary, without a compiler.

use std::sync::LazyLock;

use regex::Regex;

use super::demangle::split;
use super::model::KernelInfo;

/// Matches a word, with any `::` in it, or any other character.
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\w:]+|\S").expect("the pattern is valid"));

/// The kernel whose symbol is `name`, or else all with that C++ name. A parameter list is optional.
pub fn matching<'a>(kernels: &'a [KernelInfo], name: &str) -> Vec<&'a KernelInfo> {
    if let Some(kernel) = kernels.iter().find(|kernel| kernel.symbol == name.trim()) {
        return vec![kernel];
    }
    let (function, parameters) = canonical_signature(name);
    let is_meant = |kernel: &&KernelInfo| {
        let (its_function, its_parameters) = canonical_signature(&kernel.name);
        function == its_function && (parameters.is_none() || parameters == its_parameters)
    };
    kernels.iter().filter(is_meant).collect()
}

/// A function's name and its parameters' types, the same for every way to spell them.
pub fn canonical_signature(name: &str) -> (String, Option<Vec<String>>) {
    let name = name.trim().replace("(anonymous namespace)::", "");
    // A qualifier of the parameter itself is no part of the function's type.
    let parameter = |spelling| canonical(spelling).trim_end_matches(" const").to_owned();
    match split(&name) {
        Some((function, types)) => {
            (canonical(function), Some(types.into_iter().map(parameter).collect()))
        }
        None => (canonical(&name), None),
    }
}

/// Spells a type in one standard way, so `const size_t *` equals `unsigned long const*`.
fn canonical(text: &str) -> String {
    let mut tokens: Vec<&str> = Vec::new();
    // The words since the last punctuation, such as `long unsigned`.
    let mut words: Vec<&str> = Vec::new();
    // For each open bracket, whether a `const` waits for the end of the type that it qualifies.
    let mut waiting = vec![false];
    for token in TOKEN.find_iter(text).map(|token| token.as_str()).chain([""]) {
        if token == "const" {
            waiting.pop();
            waiting.push(true);
        } else if token.starts_with(|c: char| c.is_alphanumeric() || c == '_' || c == ':') {
            words.extend(without_alias(token.trim_start_matches("::")).split_whitespace());
        } else {
            if words.iter().any(|word| matches!(*word, "unsigned" | "short" | "long")) {
                words.retain(|&word| word != "int");
            }
            words.sort_unstable();
            tokens.append(&mut words);
            if token != "<" && waiting.last_mut().is_some_and(std::mem::take) {
                tokens.push("const");
            }
            match token {
                "<" | "(" => waiting.push(false),
                ">" | ")" => _ = waiting.pop(),
                _ => {}
            }
            tokens.push(token);
        }
    }
    tokens.join(" ").trim_end().to_owned()
}

/// Replaces a standard alias by its type on 64-bit Linux, and strips a number's suffix.
fn without_alias(word: &str) -> &str {
    match word.strip_prefix("std::").unwrap_or(word) {
        "int8_t" => "signed char",
        "int16_t" => "short",
        "int32_t" => "int",
        "int64_t" | "ptrdiff_t" | "intptr_t" => "long",
        "uint8_t" => "unsigned char",
        "uint16_t" => "unsigned short",
        "uint32_t" => "unsigned",
        "uint64_t" | "size_t" | "uintptr_t" => "unsigned long",
        "__restrict__" | "__restrict" => "",
        _ if word.starts_with(|c: char| c.is_ascii_digit()) => {
            word.trim_end_matches(['u', 'U', 'l', 'L'])
        }
        _ => word,
    }
}
