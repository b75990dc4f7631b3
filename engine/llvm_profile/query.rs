//! Looks up the count of the function or line that a spec's `entered` or `hits` names.

use std::collections::BTreeSet;
use std::path::Path;

use super::mapping::Function;
use super::{Coverage, Mapping};
use crate::binary::canonical_signature;
use crate::diagnostic::{did_you_mean, one_of};

/// Why a name or a line has no count in a module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unknown {
    #[error("no function `{name}` is counted")]
    Function { name: String, known: BTreeSet<String> },
    #[error("no file `{name}` is counted")]
    File { name: String, known: BTreeSet<String> },
    #[error("`{name}` could be any of {} {what}s", .meanings.len())]
    Ambiguous { what: &'static str, name: String, meanings: BTreeSet<String> },
    #[error("line {line} of `{file}` has no code")]
    Line { file: String, line: u32, nearest: Option<u32> },
}

impl Unknown {
    pub fn help(&self) -> String {
        match self {
            Self::Function { name, known } | Self::File { name, known } => {
                did_you_mean(name, known)
            }
            Self::Ambiguous { meanings, .. } => format!("write {}", one_of(meanings)),
            Self::Line { nearest: Some(line), .. } => format!("the nearest that has is {line}"),
            Self::Line { nearest: None, .. } => "name a line in a function's body".to_owned(),
        }
    }

    /// Whether this module lacks the name, so that another module may have it. A line with no code
    /// counts as absent, since it may have code under other defines.
    pub fn is_absent(&self) -> bool {
        !matches!(self, Self::Ambiguous { .. })
    }
}

/// A count, and the function or file that the spec's name was resolved to.
#[derive(Debug, PartialEq, Eq)]
pub struct Count {
    pub value: u64,
    pub meaning: String,
}

impl Mapping {
    /// How many times threads entered a function, or any instantiation of a template.
    pub fn entered(&self, function: &str, counts: &[u64]) -> Result<Count, Unknown> {
        let (name, parameters) = signature(function);
        let all: Vec<_> = self.functions.iter().map(|f| (f, signature(&f.name))).collect();
        let mut meant: Vec<_> = (all.iter())
            .filter(|(own, (own_name, own_parameters))| {
                let is_named = *own_name == name || without_arguments(own_name) == name;
                let takes_them = parameters.is_none() || parameters == *own_parameters;
                own.symbol == function || (is_named && takes_them)
            })
            .collect();
        // As in C++, given a parameter list, a plain function wins over a template.
        if parameters.is_some() && meant.iter().any(|(_, (own_name, _))| *own_name == name) {
            meant.retain(|(_, (own_name, _))| *own_name == name);
        }

        if meant.is_empty() {
            let spell = |own: &Function| suggestion(&own.name, function);
            let known = self.functions.iter().map(spell).collect();
            return Err(Unknown::Function { name: function.to_owned(), known });
        }
        if !are_one_function(&meant) {
            let mut meanings: BTreeSet<_> = meant.iter().map(|(f, _)| f.name.clone()).collect();
            if meanings.len() < meant.len() || meanings.contains(function) {
                meanings = meant.iter().map(|(own, _)| own.symbol.clone()).collect();
            }
            return Err(Unknown::Ambiguous { what: "function", name: function.into(), meanings });
        }
        let value = meant.iter().map(|(own, _)| own.calls(counts)).fold(0, u64::saturating_add);
        let (first, (first_name, _)) = meant[0];
        let is_template = without_arguments(first_name) != *first_name;
        Ok(Count { value, meaning: if is_template { function } else { &first.name }.to_owned() })
    }

    /// How many times threads ran a line. `file` is the last components of its path.
    pub fn hits(&self, file: &str, line: u32, counts: &[u64]) -> Result<Count, Unknown> {
        let path = self.path_of(file)?;
        let mut coverage = Coverage::default();
        coverage.add(self, counts);
        let found = coverage.files().find(|(own, _)| *own == path);
        let lines = found.map(|(_, file)| file.lines()).unwrap_or_default();
        let count = |&value| Count { value, meaning: path.display().to_string() };
        lines.get(&line).map(count).ok_or_else(|| {
            let nearest = lines.into_keys().min_by_key(|other| other.abs_diff(line));
            Unknown::Line { file: file.to_owned(), line, nearest }
        })
    }

    fn path_of(&self, name: &str) -> Result<&Path, Unknown> {
        let ending = Path::new(name).strip_prefix(".").unwrap_or(Path::new(name));
        let is_meant = |path: &Path| ending.file_name().is_some() && path.ends_with(ending);
        let meant = self.files.iter().filter(|f| is_meant(&f.path) || is_meant(&f.spelling));
        let mut meant: BTreeSet<&Path> = meant.map(|file| file.path.as_path()).collect();
        if meant.len() > 1 {
            let meanings = meant.iter().map(|path| path.display().to_string()).collect();
            return Err(Unknown::Ambiguous { what: "file", name: name.to_owned(), meanings });
        }
        meant.pop_first().ok_or_else(|| {
            let names = self.files.iter().filter_map(|file| file.path.file_name());
            let known = names.map(|name| name.to_string_lossy().into_owned()).collect();
            Unknown::File { name: name.to_owned(), known }
        })
    }
}

/// A function's name and any parameter types, as [`canonical_signature`] spells them.
type Signature = (String, Option<Vec<String>>);

fn signature(name: &str) -> Signature {
    canonical_signature(name.trim_end_matches([' ', '&']).trim_end_matches(" const"))
}

/// Whether the matches are instantiations or specialisations of one template, and not overloads.
fn are_one_function(meant: &[&(&Function, Signature)]) -> bool {
    let origins: BTreeSet<_> = meant.iter().map(|(function, _)| function.origin).collect();
    let names: BTreeSet<_> = meant.iter().map(|(_, (name, _))| name).collect();
    let arities: BTreeSet<_> = meant.iter().map(|(_, (_, p))| p.as_ref().map(Vec::len)).collect();
    let are_templates = names.iter().all(|name| without_arguments(name) != **name);
    origins.len() == 1 || (are_templates && names.len() == meant.len() && arities.len() == 1)
}

/// Strips template arguments from a canonical name: `Tile<float>::load<4>` gives `Tile::load`.
fn without_arguments(name: &str) -> String {
    let (mut kept, mut depth) = (Vec::new(), 0_usize);
    for token in name.split(' ') {
        let follows_operator = kept.iter().any(|word: &&str| word.ends_with("operator"));
        match token {
            "<" if !follows_operator => depth += 1,
            ">" if depth > 0 => depth -= 1,
            _ if depth == 0 => kept.push(token),
            _ => {}
        }
    }
    // A canonical name drops the `::` after template arguments, so put it back between words.
    kept.into_iter().fold(String::new(), |name, token| {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        match name.chars().last() {
            None => token.to_owned(),
            Some(last) if is_word(last) && token.starts_with(is_word) => format!("{name}::{token}"),
            Some(_) => format!("{name} {token}"),
        }
    })
}

/// `name` as a suggestion: with its parameters only if the user `wrote` parameters too.
fn suggestion(name: &str, wrote: &str) -> String {
    let name = name.replace("(anonymous namespace)::", "");
    let end = if wrote.contains('(') { None } else { name.find('(') };
    name[..end.unwrap_or(name.len())].to_owned()
}
