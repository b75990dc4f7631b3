//! Finds the headers that a source may include, for the cache, since NVRTC cannot list them.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::compile::cache::written_names;

/// The files that `source` includes through any branch of any `#if`. `built_in` are the headers
/// that the compiler has in memory, which it prefers to those in `folders`.
pub fn reached(source: &str, built_in: &[(String, &str)], folders: &[PathBuf]) -> Vec<PathBuf> {
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    let mut pending = vec![(None, written_names(source.as_bytes()))];
    while let Some((own_folder, names)) = pending.pop() {
        for name in names {
            if let Some((_, text)) = built_in.iter().find(|(own, _)| name == Path::new(own)) {
                if seen.insert(name) {
                    pending.push((None, written_names(text.as_bytes())));
                }
                continue;
            }
            for file in own_folder.iter().chain(folders).map(|folder| folder.join(&name)) {
                if file.canonicalize().is_ok_and(|real| real.is_file() && seen.insert(real))
                    && let Ok(text) = fs::read(&file)
                {
                    pending.push((file.parent().map(PathBuf::from), written_names(&text)));
                    files.push(file);
                }
            }
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn includes_are_followed_through_built_in_and_neighbours() {
        let toolkit = tempfile::tempdir().unwrap();
        let file = |name| toolkit.path().join(name);
        fs::create_dir(file("lib")).unwrap();
        fs::write(file("lib/a.h"), "#include MACRO\n#include \"b.h\"").unwrap();
        fs::write(file("lib/b.h"), "#include \"../lib/a.h\"").unwrap();
        fs::write(file("own.h"), "").unwrap();
        let built_in = [("own.h".into(), "#include <lib/a.h>")];
        assert_eq!(
            reached("#include <own.h>\n#include <gone.h>", &built_in, &[toolkit.path().into()]),
            [file("lib/a.h"), file("lib/b.h")]
        );
    }
}
