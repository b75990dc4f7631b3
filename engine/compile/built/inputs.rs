//! Describes a module's inputs by relative paths and hashes, which stay valid in another checkout.

use std::fs;
use std::path::{Component, Path, PathBuf};

use super::BuiltKey;
use crate::compile::cache::{Search, headers, profile_hash};
use crate::module::Request;
use crate::module::built::BuiltError;
use crate::module::built::format::{Files, Inputs, hash};

type Result<T> = std::result::Result<T, BuiltError>;

/// The inputs on this machine, without the compiler's own headers, since a run needs no compiler.
pub fn current(key: &BuiltKey, request: &Request) -> Result<Inputs> {
    let label = |path: &PathBuf| relative(path, &key.spec_folder);
    Ok(Inputs {
        compiler: if key.offline { "offline" } else { "runtime" }.to_owned(),
        source: label(&request.source.path),
        first_line: request.source.first_line,
        text: hash(request.source.text.as_bytes()),
        headers: scan(key, request, Search::named_by(request))?,
        include_dirs: request.include_dirs.iter().map(label).collect(),
        defines: request.defines.clone(),
        options: request.options.clone(),
        skip_includes: request.skip_includes.clone(),
        coverage: request.profiling.coverage,
        profile: profile_hash(request),
    })
}

/// Refuses a header that is found through `CPATH`, since a run could not check it for changes.
pub fn refuse_environment(key: &BuiltKey, request: &Request, inputs: &Inputs) -> Result<()> {
    let all = scan(key, request, Search::named_by(request).and_then(Search::with_environment))?;
    match all.keys().find(|header| !inputs.headers.contains_key(*header)) {
        Some(header) => Err(unknown(key, request, &format!("{header} is found through CPATH"))),
        None => Ok(()),
    }
}

/// Hashes the headers in the user's folders that the compiler `reported`, but `inputs` lacks.
pub fn also_read(
    key: &BuiltKey,
    request: &Request,
    inputs: &Inputs,
    reported: &[PathBuf],
) -> Result<Files> {
    let folders = Search::named_by(request).map(|search| search.folders).unwrap_or_default();
    let mut files = Files::new();
    for path in reported.iter().filter(|path| folders.iter().any(|at| path.starts_with(at))) {
        let label = relative(path, &key.spec_folder);
        if !inputs.headers.contains_key(&label) {
            let bytes = fs::read(path).map_err(|error| BuiltError::io(path, error))?;
            files.insert(label, hash(&bytes));
        }
    }
    Ok(files)
}

fn scan(key: &BuiltKey, request: &Request, search: Option<Search>) -> Result<Files> {
    let unknown = |why| unknown(key, request, why);
    let search =
        search.ok_or_else(|| unknown("an option may read a file or depend on the machine"))?;
    let snapshot = headers::scan(request, &search).ok_or_else(|| {
        unknown("it or a header is unreadable, includes a macro, or uses .incbin or the time")
    })?;
    let mut files = Files::new();
    for (path, contents) in snapshot.files() {
        let earlier = files.insert(relative(path, &key.spec_folder), contents.to_string());
        if earlier.is_some_and(|earlier| earlier != contents.to_string()) {
            return Err(unknown("a symbolic link gives two of its headers one name"));
        }
    }
    Ok(files)
}

pub fn unknown(key: &BuiltKey, request: &Request, why: &str) -> BuiltError {
    let file = relative(&request.source.path, &key.spec_folder);
    BuiltError::UnknownHeaders { file, why: why.to_owned() }
}

/// `path` relative to `base`, without following symbolic links.
fn relative(path: &Path, base: &Path) -> String {
    let (path, base) = (normalized(path), normalized(base));
    let shared = path.iter().zip(&base).take_while(|(ours, theirs)| ours == theirs).count();
    let up = base[shared..].iter().map(|_| Component::ParentDir);
    let steps = PathBuf::from_iter(up.chain(path[shared..].iter().copied()));
    if steps.as_os_str().is_empty() { ".".to_owned() } else { steps.to_string_lossy().into_owned() }
}

/// The new place of `path`, after its tree has moved so that `from` is at `to`.
pub fn moved(path: &Path, from: &Path, to: &Path) -> PathBuf {
    let now = to.join(relative(path, from));
    PathBuf::from_iter([Component::RootDir].into_iter().chain(normalized(&now)))
}

fn normalized(path: &Path) -> Vec<Component<'_>> {
    let mut parts = Vec::new();
    for part in path.components() {
        match part {
            Component::Normal(_) => parts.push(part),
            Component::ParentDir => drop(parts.pop()),
            _ => {}
        }
    }
    parts
}
