//! Which headers NVRTC reads, since it cannot be asked.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::compile::cache::written_names;

/// The files that `source` reaches through every branch of every `#if`. `stand_ins` are the headers
/// that the compiler has in memory, which it prefers to any in the `folders`.
pub fn reached(source: &str, stand_ins: &[(&str, &str)], folders: &[PathBuf]) -> Vec<PathBuf> {
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    let mut pending = vec![(None, written_names(source.as_bytes()))];
    while let Some((own_folder, names)) = pending.pop() {
        for name in names {
            if let Some((_, text)) = stand_ins.iter().find(|(own, _)| name == Path::new(own)) {
                if seen.insert(name) {
                    pending.push((None, written_names(text.as_bytes())));
                }
                continue;
            }
            for file in own_folder.iter().chain(folders).map(|folder| folder.join(&name)) {
                if file
                    .canonicalize()
                    .is_ok_and(|identity| identity.is_file() && seen.insert(identity))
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
    fn includes_are_followed_through_stand_ins_and_neighbours() {
        let toolkit = tempfile::tempdir().unwrap();
        let file = |name| toolkit.path().join(name);
        fs::create_dir(file("lib")).unwrap();
        fs::write(file("lib/a.h"), "#include MACRO\n#include \"b.h\"").unwrap();
        fs::write(file("lib/b.h"), "#include \"../lib/a.h\"").unwrap();
        fs::write(file("own.h"), "").unwrap();
        let stand_ins = [("own.h", "#include <lib/a.h>")];
        assert_eq!(
            reached("#include <own.h>\n#include <gone.h>", &stand_ins, &[toolkit.path().into()]),
            [file("lib/a.h"), file("lib/b.h")]
        );
    }
}
