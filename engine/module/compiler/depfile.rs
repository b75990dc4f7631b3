//! Reads the Makefile rule in which a compiler lists the files that it read.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

/// The prerequisites of the first rule. The rule's target must have no colon in its name.
pub fn prerequisites(rule: &[u8]) -> Vec<PathBuf> {
    let mut bytes = rule.iter().copied().skip_while(|&byte| byte != b':').skip(1).peekable();
    let mut words = Vec::new();
    let mut word = Vec::new();
    while let Some(byte) = bytes.next() {
        match (byte, bytes.peek()) {
            (b'\\', Some(b' ' | b'\t' | b'#')) | (b'$', Some(b'$')) => word.extend(bytes.next()),
            (b'\\', Some(b'\n')) => drop(bytes.next()),
            (b'\n', _) => break,
            (b' ' | b'\t', _) => words.push(std::mem::take(&mut word)),
            _ => word.push(byte),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words.into_iter().map(|word| OsString::from_vec(word).into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_continued_lines_are_undone() {
        assert_eq!(
            prerequisites(b"module: a.h /my\\ work/b.h \\\n  c\\#$$:d.h\na.h:\n"),
            ["a.h", "/my work/b.h", "c#$:d.h"].map(PathBuf::from)
        );
    }
}
