//! The manual against the product. `docs/internals/architecture.md` says how a page marks its examples.

mod codes;
mod commands;
mod examples;
mod page;

use std::path::Path;

use self::page::{Page, pages};

#[test]
fn every_example_works() {
    let faults = Vec::from_iter(pages().iter().flat_map(examples::faults));
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn every_link_leads_somewhere() {
    let broken = Vec::from_iter(pages().iter().flat_map(Page::broken_links));
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn a_wrong_example_is_caught() {
    let failing = "steps = []\nexpect = [{ that = false }]";
    for (info, text, fault) in [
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
        let faults = examples::faults(&page);
        assert!(matches!(&faults[..], [only] if only.contains(fault)), "{text}: {faults:?}");
    }
}

#[test]
fn a_broken_link_is_caught() {
    let text =
        "# A `b`\n[1](#a-b) [2](#c) [3](specs.md#steps) [`4`](specs.md#no) [5](no.md) `a[0](b)`";
    let broken = Page::parse(Path::new("docs/reference/page.md"), text).broken_links();
    assert_eq!(
        broken,
        ["#c", "specs.md#no", "no.md"].map(|link| format!("docs/reference/page.md: {link}"))
    );
}
