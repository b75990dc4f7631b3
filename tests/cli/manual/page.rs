//! Reads the parts of Markdown that the manual uses: fenced blocks, headings and inline links.

use std::path::{Path, PathBuf};

use regex::Regex;
use walkdir::WalkDir;

use crate::support::repository;

pub struct Page {
    /// Relative to the repository's root.
    pub path: PathBuf,
    pub blocks: Vec<Block>,
    /// The text outside the fenced blocks.
    prose: String,
}

pub struct Block {
    /// The page and the line, as in `docs/reference/specs.md:12`.
    pub location: String,
    pub language: String,
    /// The words after the language.
    pub marks: Vec<String>,
    pub text: String,
}

impl Block {
    /// The `VALUE` of the block's mark `key=VALUE`.
    pub fn mark(&self, key: &str) -> Option<&str> {
        self.marks.iter().find_map(|mark| mark.strip_prefix(key)?.strip_prefix('='))
    }
}

/// Every page in `docs`, and the READMEs of the repository and of its examples.
pub fn pages() -> Vec<Page> {
    let entries = WalkDir::new(repository().join("docs")).into_iter().map(Result::unwrap);
    let paths = entries.map(|entry| entry.path().strip_prefix(repository()).unwrap().to_owned());
    let mut paths = Vec::from_iter(paths.filter(|path| path.extension() == Some("md".as_ref())));
    paths.extend(["README.md".into(), "examples/README.md".into()]);
    paths.sort();
    paths.iter().map(|path| Page::read(path)).collect()
}

impl Page {
    pub fn read(path: &Path) -> Self {
        Self::parse(path, &std::fs::read_to_string(repository().join(path)).unwrap())
    }

    pub fn parse(path: &Path, text: &str) -> Self {
        let mut page = Self { path: path.to_owned(), blocks: Vec::new(), prose: String::new() };
        let mut lines = text.lines().zip(1..);
        while let Some((line, number)) = lines.next() {
            let opening = line.trim_start();
            if !opening.starts_with("```") && !opening.starts_with("~~~") {
                page.prose += &format!("{line}\n");
                continue;
            }
            let location = format!("{}:{number}", path.display());
            let info = opening.trim_start_matches(['`', '~']);
            let indent = &line[..line.len() - opening.len()];
            let fence = &opening[..opening.len() - info.len()];
            let mut text = String::new();
            loop {
                let (line, _) =
                    lines.next().unwrap_or_else(|| panic!("{location} is never closed"));
                if line.trim() == fence {
                    break;
                }
                text += &format!("{}\n", line.strip_prefix(indent).unwrap_or(line));
            }
            let mut words = info.split_whitespace().map(str::to_owned);
            let language = words.next().unwrap_or_default();
            page.blocks.push(Block { location, language, marks: words.collect(), text });
        }
        page
    }

    /// The page's headings, as GitHub names them after the `#` of a link.
    fn anchors(&self) -> impl Iterator<Item = String> {
        self.prose.lines().filter(|line| line.starts_with('#')).map(|heading| {
            let title = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
            title.chars().filter(|&c| c.is_alphanumeric() || c == '-' || c == '_').collect()
        })
    }

    /// The targets of the page's relative links. Text in a code span is not a link.
    pub fn links(&self) -> Vec<&str> {
        let code_or_link = Regex::new(r"`[^`\n]*`|\]\(([^)\s]+)").unwrap();
        let found = code_or_link.captures_iter(&self.prose);
        let links = found.filter_map(|found| Some(found.get(1)?.as_str()));
        links.filter(|link| !link.contains("://")).collect()
    }

    /// The relative links that lead to no file, or to no heading.
    pub fn broken_links(&self) -> Vec<String> {
        let broken = self.links().into_iter().filter(|link| !self.has_target(link));
        broken.map(|link| format!("{}: {link}", self.path.display())).collect()
    }

    fn has_target(&self, link: &str) -> bool {
        let has = |page: &Self, anchor: &str| page.anchors().any(|own| own == anchor);
        let target = |file: &str| repository().join(&self.path).with_file_name(file);
        match link.split_once('#') {
            None => target(link).exists(),
            Some(("", anchor)) => has(self, anchor),
            Some((file, anchor)) => {
                target(file).is_file() && has(&Self::read(&target(file)), anchor)
            }
        }
    }
}
