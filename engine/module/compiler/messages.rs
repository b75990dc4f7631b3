//! Finds the errors in a compiler's messages.

use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

/// One error, and where the compiler says it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ErrorPlace {
    /// Not always a real file: `<command line>` and built-in headers have errors too.
    pub file: PathBuf,
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1. NVRTC gives none.
    pub column: Option<usize>,
    pub message: String,
}

/// Matches `file:3:7: error: text` (gcc, clang) and `file(3): error: text` (NVRTC). Warnings and
/// notes match too, so that an error that one of them quotes is not taken for an error.
static MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        ^(?<file>\S.*?)
        (?: :(?<line>[0-9]+) (?: :(?<column>[0-9]+) )? | \((?<nvrtc_line>[0-9]+)\) )
        :\ (?:fatal\ |catastrophic\ )? (?<severity>error|warning|note|remark) (?:\ \#[0-9]+(?:-D)?)?
        :\ (?<message>.*)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// The errors that name a file and line, in order, from gcc, clang, hiprtc or NVRTC.
pub fn places(messages: &str) -> Vec<ErrorPlace> {
    messages.lines().filter_map(place).collect()
}

fn place(text: &str) -> Option<ErrorPlace> {
    let found = MESSAGE.captures(text).filter(|found| &found["severity"] == "error")?;
    let number = |name| found.name(name)?.as_str().parse().ok();
    Some(ErrorPlace {
        file: PathBuf::from(&found["file"]),
        line: number("line").or_else(|| number("nvrtc_line"))?,
        column: number("column"),
        message: found["message"].trim_end().to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_found_in_each_format() {
        let messages = "\
/a b/k.hip: In function 'void f()':
/a b/k.hip:3:7: error: 'x' was not declared: here
    3 |   puts(\"z.c:1:1: error: quoted\");
k.hip:4:1: warning: see z.c:1:1: error: quoted
k.hip:5: fatal error: gone.h: No such file
/d(1)/k.cu(6): error: identifier \"x\" is undefined
k.cu(7): catastrophic error: cannot open source file
k.cu(8): error #20-D: promoted
k.cu(9): warning #177-D: unused
error: no place";
        let found = places(messages);
        let found: Vec<_> = (found.iter())
            .map(|at| (at.file.to_str().unwrap(), at.line, at.column, at.message.as_str()))
            .collect();
        let expected = [
            ("/a b/k.hip", 3, Some(7), "'x' was not declared: here"),
            ("k.hip", 5, None, "gone.h: No such file"),
            ("/d(1)/k.cu", 6, None, "identifier \"x\" is undefined"),
            ("k.cu", 7, None, "cannot open source file"),
            ("k.cu", 8, None, "promoted"),
        ];
        assert_eq!(found, expected);
    }
}
