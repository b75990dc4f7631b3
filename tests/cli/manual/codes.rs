//! `docs/reference/diagnostics.md` against the codes in `engine`.

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

use crate::support::repository;

fn is_product(path: &Path) -> bool {
    let within = path.strip_prefix(repository()).unwrap().with_extension("");
    path.extension() == Some("rs".as_ref()) && within.iter().all(|part| part != "tests")
}

/// A code is a literal, whole or as the first argument of `Diagnostic::skip`.
fn in_the_engine() -> BTreeSet<String> {
    let literal = r#""(?:hipscen::)?([a-z]+::[a-z0-9_]+)"|Diagnostic::skip\(\s*"(\w+)""#;
    let literal = Regex::new(literal).unwrap();
    let entries = WalkDir::new(repository().join("engine")).into_iter().map(Result::unwrap);
    let mut codes = BTreeSet::new();
    for file in entries.filter(|entry| is_product(entry.path())) {
        let text = std::fs::read_to_string(file.path()).unwrap();
        let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        codes.extend(literal.captures_iter(product).map(|found| match found.get(1) {
            Some(code) => code.as_str().to_owned(),
            None => format!("skip::{}", &found[2]),
        }));
    }
    codes.retain(|code| !code.starts_with("std::"));
    codes
}

#[test]
fn the_page_has_a_row_for_each_code_and_no_other() {
    let page = std::fs::read_to_string(repository().join("docs/reference/diagnostics.md")).unwrap();
    let row = Regex::new(r"(?m)^\| `(\w+::\w+)` \| [^|]+ \| [^|]+ \|$").unwrap();
    let listed = BTreeSet::from_iter(row.captures_iter(&page).map(|found| found[1].to_owned()));
    let used = in_the_engine();
    let (unlisted, unused) = (used.difference(&listed), listed.difference(&used));
    assert!(
        !used.is_empty() && used == listed,
        "docs/reference/diagnostics.md lacks {:?}, and the engine lacks {:?}",
        Vec::from_iter(unlisted),
        Vec::from_iter(unused),
    );
}
