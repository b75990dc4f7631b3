//! Finds the headers that C++ text names. It takes every branch of every `#if`, and looks into
//! comments too: an extra name costs little, but a missed one lets the cache return stale code.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

static SPLICE: LazyLock<Regex> = LazyLock::new(|| regex(r"\\[\ \t]*\r?\n"));

/// Matches `#include`, `#embed`, `__has_include` and their variants, with any literal name after.
static INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
    let gap = r"(?: [\ \t\x0b\x0c] | /\*(?s:.*?)\*/ )*";
    regex(&format!(
        r#"(?: (?<directive> \# | %: ) {gap} (?: include_next | include | import | embed ) \b
             | \b __has_ (?: include_next | include | embed ) \b (?<call> {gap} \( )? )
           {gap} (?: "(?<quoted>[^"\n]*)" | <(?<angled>[^>\n]*)> )?"#
    ))
});

/// Matches code whose output depends on the clock, or on a file that only the assembler reads.
static UNTRACKABLE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"\b__(?:DATE|TIME|TIMESTAMP)__\b | \.incbin\b | \.include \s* \\?\x22")
});

fn regex(pattern: &str) -> Regex {
    Regex::new(&format!("(?x-u){pattern}")).expect("the pattern is valid")
}

/// The headers that `text` includes or tests for. `None` if it may have inputs that it does not
/// name: through `#include MACRO`, `__has_include` hidden in a macro, or what `UNTRACKABLE` finds.
pub fn included_names(text: &[u8]) -> Option<Vec<PathBuf>> {
    let text = unspliced(text);
    if UNTRACKABLE.is_match(&text) {
        return None;
    }
    let mut names = Vec::new();
    for found in INCLUDE.captures_iter(&text) {
        let (before, after) =
            (&text[..found.get_match().start()], &text[found.get_match().end()..]);
        let is_harmless = match (written_name(&found), found.name("directive")) {
            (Some(name), _) => {
                names.push(name);
                true
            }
            // With no name, it must be English in a comment: in mid-line, or as in "#include's".
            (None, Some(_)) => !may_start_line(before) || after.starts_with(b"'"),
            (None, None) => found.name("call").is_none() && only_mentions(before),
        };
        if !is_harmless {
            return None;
        }
    }
    Some(names)
}

/// The literal header names in `text`, even if it also has computed ones.
pub fn written_names(text: &[u8]) -> Vec<PathBuf> {
    INCLUDE.captures_iter(&unspliced(text)).filter_map(|found| written_name(&found)).collect()
}

/// The literal header names in `__has_include` tests.
pub fn has_include_names(text: &[u8]) -> Vec<PathBuf> {
    let text = unspliced(text);
    let calls = INCLUDE.captures_iter(&text).filter(|found| found.name("call").is_some());
    calls.filter_map(|found| written_name(&found)).collect()
}

fn unspliced(text: &[u8]) -> Cow<'_, [u8]> {
    SPLICE.replace_all(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text), b"")
}

fn written_name(found: &Captures) -> Option<PathBuf> {
    let name = found.name("quoted").or(found.name("angled"))?;
    Some(OsStr::from_bytes(name.as_bytes()).into())
}

/// Whether a `__has_include` that follows `before` is only mentioned: it is outside any directive,
/// in a comment, or tested for being defined.
fn only_mentions(before: &[u8]) -> bool {
    static TEST_OR_COMMENT: LazyLock<Regex> = LazyLock::new(|| {
        regex(r"(?: \b (?: defined \s* \(? | ifn?def ) \s* | //.* | /\* [^*]* ) \z")
    });
    let line = last_line(before);
    !line.contains(&b'#') || TEST_OR_COMMENT.is_match(line)
}

fn last_line(text: &[u8]) -> &[u8] {
    text.rsplit(|byte| b"\r\n".contains(byte)).next().unwrap_or_default()
}

fn may_start_line(before: &[u8]) -> bool {
    let line = last_line(before).trim_ascii();
    line.is_empty() || line.ends_with(b"*/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_include_is_found() {
        let text = b"#include <a>\r\n /**/ # /* \n */ include\"b\" // do not #include this\n\
                     #include's\n#inc\\\nlude_next <c>\n%:import <d>\n#embed \"e\" \xff\n\
                     #if defined(__has_include) && __has_include( <f/g.h> )\n\
                     #ifdef __has_include\n#endif // __has_include\n/* no\n __has_include */";
        let expected = ["a", "b", "c", "d", "e", "f/g.h"].map(PathBuf::from);
        assert_eq!(included_names(text).unwrap(), expected);
    }

    #[test]
    fn computed_includes_and_other_hidden_inputs_make_the_headers_unknown() {
        let texts = [
            "#include NAME",
            "\u{feff}#include NAME",
            "int a;\n/* */ #  include STRING(a.h)",
            "#if __has_include(NAME)",
            "/* */ #define HAS __has_include\n",
            "#if ASK(__has_include, <a.h>)",
            "asm(\".include \\\"a\\\"\");",
            "asm(R\"(.include \"a\")\");",
            "puts(__TIME__);",
            "asm(\".incbin \\\"a\\\"\");",
        ];
        for text in texts {
            assert_eq!(included_names(text.as_bytes()), None, "{text}");
        }
    }
}
