//! The headers that some text names. It takes every branch of every `#if`, and looks into
//! comments too: a name too many costs little, and one too few gives a stale image.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::bytes::Regex;

static SPLICE: LazyLock<Regex> = LazyLock::new(|| regex(r"\\[\ \t]*\r?\n"));

/// What takes a header's name, and then the name if it is written out.
static INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
    let gap = r"(?: [\ \t\x0b\x0c] | /\*(?s:.*?)\*/ )*";
    regex(&format!(
        r#"(?: (?<directive> \# | %: ) {gap} (?: include_next | include | import | embed ) \b
             | \b __has_ (?: include_next | include | embed ) {gap} \( )
           {gap} (?: "(?<quoted>[^"\n]*)" | <(?<angled>[^>\n]*)> )?"#
    ))
});

/// Output that depends on the clock, or on a file that only the assembler reads.
static UNTRACKABLE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"\b__(?:DATE|TIME|TIMESTAMP)__\b | \.incbin\b"));

fn regex(pattern: &str) -> Regex {
    Regex::new(&format!("(?x-u){pattern}")).expect("the pattern is valid")
}

/// `None` if the text may read something that it does not name, as `#include MACRO` does.
pub fn included_names(text: &[u8]) -> Option<Vec<PathBuf>> {
    let text = SPLICE.replace_all(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text), b"");
    if UNTRACKABLE.is_match(&text) {
        return None;
    }
    let mut names = Vec::new();
    for found in INCLUDE.captures_iter(&text) {
        match (found.name("quoted").or(found.name("angled")), found.name("directive")) {
            (Some(name), _) => names.push(OsStr::from_bytes(name.as_bytes()).into()),
            // Prose: "do not #include this file", or the "#include's" in the C library's limits.h.
            (None, Some(hash)) if !may_start_line(&text[..hash.start()]) => {}
            (None, Some(_)) if text[found.get_match().end()..].starts_with(b"'") => {}
            (None, _) => return None,
        }
    }
    Some(names)
}

fn may_start_line(before: &[u8]) -> bool {
    let line = before.rsplit(|byte| b"\r\n".contains(byte)).next().unwrap_or_default().trim_ascii();
    line.is_empty() || line.ends_with(b"*/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_found() {
        let text = b"#include <a>\r\n /**/ # /* \n */ include\"b\" // do not #include this\n\
                     #include's\n#inc\\\nlude_next <c>\n%:import <d>\n#embed \"e\" \xff\n\
                     #if defined(__has_include) && __has_include( <f/g.h> )";
        let expected = ["a", "b", "c", "d", "e", "f/g.h"].map(PathBuf::from);
        assert_eq!(included_names(text).unwrap(), expected);
    }

    #[test]
    fn what_is_not_written_out_is_unknown() {
        let texts = [
            "#include NAME",
            "\u{feff}#include NAME",
            "int a;\n/* */ #  include STRING(a.h)",
            "#if __has_include(NAME)",
            "puts(__TIME__);",
            "asm(\".incbin \\\"a\\\"\");",
        ];
        for text in texts {
            assert_eq!(included_names(text.as_bytes()), None, "{text}");
        }
    }
}
