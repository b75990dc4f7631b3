//! Checks the manual's examples, links and index. `examples.rs` says how a page marks its examples.

mod commands;
mod examples;
mod page;

use std::path::Path;

use self::page::{Page, pages};

#[test]
fn every_example_in_the_manual_works() {
    let problems = Vec::from_iter(pages().iter().flat_map(examples::problems));
    assert!(problems.is_empty(), "{}", problems.join("\n\n"));
}

#[test]
fn every_relative_link_has_a_target() {
    let broken = Vec::from_iter(pages().iter().flat_map(Page::broken_links));
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_index_lists_every_page() {
    let index = Page::read(Path::new("docs/README.md"));
    let listed = Vec::from_iter(index.links().into_iter().map(|link| Path::new("docs").join(link)));
    let mut unlisted = Vec::from_iter(pages().into_iter().map(|page| page.path));
    unlisted
        .retain(|path| path.starts_with("docs") && *path != index.path && !listed.contains(path));
    assert!(unlisted.is_empty(), "docs/README.md does not link to {unlisted:?}");
}

#[test]
fn a_wrong_example_is_caught() {
    let failing = "steps = []\nexpect = [{ that = false }]";
    for (info, text, message) in [
        ("", "words", "name this block's language"),
        ("cpp", "int x;", "mark this cpp"),
        ("cpp from=kernels/square.hip", "int x;", "not in kernels/square.hip"),
        ("toml fiel=a.toml", "", "unknown mark"),
        ("toml", "timout = '1s'", "spec::unknown_key"),
        ("toml", "retries = -1", "spec::value"),
        ("toml", "[[known]]\ncases = 'a'", "spec::missing_key"),
        ("toml", "[pools.a]\nshards = 2", "spec::missing_key"),
        ("toml", failing, "must be `pass`"),
        ("toml status=skip", failing, "must be `skip`"),
        ("text", "hipscen::expect::mismatch", "the spec above prints"),
        ("json", "{", "EOF"),
        ("sh", "A=1 hipscen run \\\n  --bakend cpu | less", "--bakend"),
        ("sh", "cargo run -- build specs", "--target"),
        ("yaml", "- run: hipscen run --backend rocm", "rocm"),
        ("console", "$ hipscen --version\nhipscen 99...", "prints"),
    ] {
        let page = Page::parse(Path::new("page.md"), &format!("```{info}\n{text}\n```\n"));
        let problems = examples::problems(&page);
        assert!(matches!(&problems[..], [only] if only.contains(message)), "{text}: {problems:?}");
    }
}

#[test]
fn a_broken_link_is_caught() {
    let text =
        "# A `b`\n[1](#a-b) [2](#c) [3](specs.md#modules) [`4`](specs.md#no) [5](no.md) `a[0](b)`";
    let broken = Page::parse(Path::new("docs/reference/page.md"), text).broken_links();
    assert_eq!(
        broken,
        ["#c", "specs.md#no", "no.md"].map(|link| format!("docs/reference/page.md: {link}"))
    );
}
