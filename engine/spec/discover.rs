//! Finds the spec files that paths and globs name, and gives each its id.

use std::path::{Component, Path, PathBuf};

use globset::GlobBuilder;
use indexmap::IndexSet;
use walkdir::WalkDir;

use crate::os::separator_note;

/// The file that marks a suite's root.
pub const CONFIGURATION: &str = "hipscen.toml";

#[derive(Debug, thiserror::Error)]
pub enum DiscoveryError {
    #[error("{} does not exist{}", .0.display(), separator_note(.0))]
    Missing(PathBuf),
    #[error("{} is a fragment, which never runs alone: name a spec that includes it", .0.display())]
    Fragment(PathBuf),
    #[error("no spec matches {0}")]
    NoMatch(String),
    #[error(transparent)]
    BadGlob(#[from] globset::Error),
    #[error(transparent)]
    Unreadable(#[from] walkdir::Error),
}

/// Each spec once, in the order named, by its path from the working directory.
pub fn discover(arguments: &[PathBuf]) -> (Vec<PathBuf>, Vec<DiscoveryError>) {
    let root = std::env::current_dir().unwrap_or_default();
    let (mut found, mut errors) = (Vec::new(), Vec::new());
    for argument in arguments {
        if argument.is_dir() {
            found.extend(walk(argument, &mut errors));
        } else if argument.exists() && is_spec(argument) {
            found.push(argument.clone());
        } else if argument.exists() {
            // A shell's `*.toml` also matches fragments (`_*.toml`, which specs include) and other
            // files that are not specs, so those are skipped if there are several arguments.
            match (arguments.len(), is_fragment(argument)) {
                (1, true) => errors.push(DiscoveryError::Fragment(argument.clone())),
                (2.., _) if argument.extension().is_some_and(|ending| ending == "toml") => {}
                _ => found.push(argument.clone()),
            }
        } else if has_wildcard(argument) {
            match matching(argument, &mut errors) {
                Ok(paths) => found.extend(paths),
                Err(error) => errors.push(error),
            }
        } else {
            errors.push(DiscoveryError::Missing(argument.clone()));
        }
    }
    let distinct: IndexSet<PathBuf> = found.iter().map(|path| from_root(path, &root)).collect();
    (distinct.into_iter().collect(), errors)
}

fn has_wildcard(path: &Path) -> bool {
    path.to_string_lossy().contains(['*', '?', '[', '{'])
}

fn file_name(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

fn is_fragment(path: &Path) -> bool {
    file_name(path).starts_with('_')
}

fn is_spec(path: &Path) -> bool {
    let name = file_name(path);
    name.ends_with(".toml")
        && !is_fragment(path)
        && !name.ends_with(".known.toml")
        && !name.ends_with(".fleet.toml")
        && !matches!(&*name, CONFIGURATION | "Cargo.toml")
}

/// The specs under `folder`. Hidden entries and build folders (with a `CACHEDIR.TAG`) are skipped.
fn walk(folder: &Path, errors: &mut Vec<DiscoveryError>) -> Vec<PathBuf> {
    let is_foreign = |entry: &walkdir::DirEntry| {
        file_name(entry.path()).starts_with('.')
            || entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists()
    };
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let mut specs = Vec::new();
    for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_foreign(entry)) {
        match entry {
            Ok(entry) if entry.file_type().is_file() && is_spec(entry.path()) => {
                specs.push(entry.into_path());
            }
            Ok(_) => {}
            Err(error) if hides_no_spec(&error) => {}
            Err(error) => errors.push(error.into()),
        }
    }
    specs
}

/// Whether the error is harmless: a loop of links, or a dead link that is not named like a spec.
fn hides_no_spec(error: &walkdir::Error) -> bool {
    let is_dead = error.io_error().is_some_and(|io| io.kind() == std::io::ErrorKind::NotFound);
    error.loop_ancestor().is_some() || is_dead && !error.path().is_some_and(is_spec)
}

fn matching(
    pattern: &Path,
    errors: &mut Vec<DiscoveryError>,
) -> Result<Vec<PathBuf>, DiscoveryError> {
    let pattern = Path::new(".").join(pattern).components().collect::<PathBuf>();
    let text = pattern.to_string_lossy();
    let glob = GlobBuilder::new(&text).literal_separator(true).build()?.compile_matcher();
    let base = pattern.ancestors().find(|folder| !has_wildcard(folder)).unwrap_or(Path::new("."));
    let mut specs = walk(base, errors);
    specs.retain(|spec| spec.ancestors().any(|path| glob.is_match(path)));
    if specs.is_empty() {
        return Err(DiscoveryError::NoMatch(text.trim_start_matches("./").to_owned()));
    }
    Ok(specs)
}

/// The nearest folder with a `hipscen.toml`, from the working directory up, or else from `path` up.
pub fn find_root(path: Option<&Path>) -> Option<PathBuf> {
    let here = std::env::current_dir().ok()?;
    let named = path.map(|path| tidy(&here.join(path)));
    let mut folders = here.ancestors().chain(named.iter().flat_map(|path| path.ancestors()));
    folders.find(|folder| folder.join(CONFIGURATION).is_file()).map(Path::to_owned)
}

/// The id of a spec that [`discover`] has found: its path from the root, without `.toml`.
pub fn id_of(path: &Path, root: Option<&Path>) -> String {
    let absolute = root.and_then(|_| std::path::absolute(path).ok()).map(|path| tidy(&path));
    let inside = absolute.as_ref().zip(root).and_then(|(path, root)| path.strip_prefix(root).ok());
    let path = inside.unwrap_or(path).to_string_lossy();
    path.strip_suffix(".toml").unwrap_or(&path).to_owned()
}

/// Normalises a path, so that a case's id does not depend on how its file was named.
fn from_root(path: &Path, root: &Path) -> PathBuf {
    match tidy(&root.join(path)).strip_prefix(root) {
        Ok(inside) => inside.to_owned(),
        Err(_) => path.components().filter(|part| *part != Component::CurDir).collect(),
    }
}

fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir if !tidy.is_symlink() && !tidy.ends_with("..") => _ = tidy.pop(),
            other => tidy.push(other),
        }
    }
    tidy
}
