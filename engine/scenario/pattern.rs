//! The patterns of text checks: literal text with `{{regex}}` holes, as in LLVM's FileCheck.

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Code, Diagnostic, Span};

const MAX_BYTES: usize = 64 << 10;
const MAX_COMPILED_BYTES: usize = 10 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pattern {
    pub text: String,
    pub span: Span,
}

impl Pattern {
    pub fn compile(&self) -> Result<Regex, Diagnostic> {
        let invalid = |message: String, help: &str| {
            Diagnostic::error(Code::SpecPattern, message).at(&self.span).help(help)
        };
        let build = |source: &str, most| {
            RegexBuilder::new(source).multi_line(true).size_limit(most).build()
        };
        let refusal = |error| match error {
            regex::Error::CompiledTooBig(most) => invalid(
                format!("this pattern compiles to over {} MiB", most >> 20),
                "write `+` or `*` for a long count, or split it into several patterns",
            ),
            error => invalid(
                format!("this pattern has a bad hole: {error}"),
                "mend what is between `{{` and `}}`; write `{{\\{\\{}}` for two braces",
            ),
        };
        if self.text.len() > MAX_BYTES {
            let message = format!("this pattern is over {} KiB", MAX_BYTES >> 10);
            return Err(invalid(message, "split it into several, or check the text with `equals`"));
        }
        if self.text.is_empty() {
            return Err(invalid("this pattern is empty".to_owned(), "write the text to look for"));
        }
        let mut source = String::new();
        let mut rest = self.text.as_str();
        while let Some((literal, opened)) = rest.split_once("{{") {
            let Some(close) = opened.find("}}") else {
                return Err(invalid("`{{` is never closed".to_owned(), "end the hole with `}}`"));
            };
            // In `{{a{2}}}` the last two braces close the hole.
            let braces = opened[close..].bytes().take_while(|&byte| byte == b'}').count();
            let unclosed = opened[..close].matches('{').count();
            let unclosed = unclosed.saturating_sub(opened[..close].matches('}').count());
            let end = close + unclosed.min(braces - 2);
            if end == 0 {
                return Err(invalid(
                    "this pattern has an empty hole".to_owned(),
                    "write `{{.*}}` for any text",
                ));
            }
            // Each hole must parse alone, or `{{a)|(b}}` would swallow the text around it. A size
            // limit of 0 stops after parsing, so that many large holes cost no more than one.
            if let Err(error @ regex::Error::Syntax(_)) = build(&opened[..end], 0) {
                return Err(refusal(error));
            }
            source += &format!("{}(?:{})", regex::escape(literal), &opened[..end]);
            rest = &opened[end + 2..];
        }
        build(&(source + &regex::escape(rest)), MAX_COMPILED_BYTES).map_err(refusal)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::super::checks::{TextCheck, TextSource};
    use super::*;
    use crate::check::judge_text;
    use crate::diagnostic::Spanned;
    use crate::fuzz::FuzzTarget;

    fn pattern(text: &str) -> Pattern {
        Pattern { text: text.to_owned(), span: Span::new(&Path::new("a").into(), 0..0) }
    }

    fn compile(text: &str) -> Result<Regex, Diagnostic> {
        pattern(text).compile()
    }

    #[test]
    fn only_holes_are_regular_expressions() {
        let pattern = compile("a.b {{x|y}} {{[0-9]{2}}}!").unwrap();
        assert!(pattern.is_match("a.b y 42!"));
        assert!(!pattern.is_match("aXb y 42!"));
        assert!(!pattern.is_match("a.b x"));
        assert!(compile("{ {{.}}}").unwrap().is_match("{ a}"));
        assert!(compile("{{^}}b{{$}}").unwrap().is_match("a\nb\nc"));
    }

    #[test]
    fn empty_and_broken_patterns_are_refused() {
        for text in ["", "{{}}", "{{a", "{{(}}", "x{{a)|(b}}"] {
            assert_eq!(compile(text).unwrap_err().code, Code::SpecPattern, "{text}");
        }
    }

    /// Each fuzz input's first line is a pattern, and the rest is the text to search.
    #[test]
    fn fuzz_pattern() {
        let seeds = [
            "a.b {{x|y}} {{[0-9]{2}}}!\nfirst\na.b y 42!\n",
            "{{^}}sum = {{-?[0-9]+\\.[0-9]*(e[+-][0-9]+)?}}{{$}}\nsum = -1.5e+3\r\n",
            "{ {{.}}} é {{(?i)ab*?}}\n{ é} é ABB",
            "v_add_f32 {{v[[:digit:]]+}}, {{\\{\\{}}\n\tv_add_f32 v1, {{\n",
            "plain text\nplane text\n\n",
        ];
        #[rustfmt::skip]
        let words = vec![
            "{{", "}}", "{", "}", "{{.*}}", "{{^}}", "{{$}}", "(", ")", "[", "]", "|", "*", "+", "?",
            "\\", "\\b", "\\B", "\\d", "\\xff", "(?x)", "(?s)", "(?-u)", "(?P<n>a)", "#", "{0}", "{3,}",
            "{4294967295}", "[^a]", "é", "\u{10ffff}", "\n", " ", "",
        ];
        let read = |bytes: &[u8]| {
            let first = bytes.split(|&byte| byte == b'\n').next().unwrap();
            let (pattern, text) = (pattern(&String::from_utf8_lossy(first)), &bytes[first.len()..]);
            let regex = pattern.compile().map_err(|error| error.message.replace('\n', ""))?;
            if !pattern.text.contains("{{") {
                let holds = String::from_utf8_lossy(text).contains(&pattern.text);
                assert_eq!(regex.is_match(&String::from_utf8_lossy(text)), holds);
            }
            let check = TextCheck {
                source: Spanned::new(TextSource::Build(0), pattern.span.clone()),
                equals: None,
                lines: None,
                others: false,
                in_order: vec![pattern.clone(); 2],
                absent: vec![pattern],
            };
            assert!(!judge_text(&check, text).is_empty(), "it is both there and absent");
            Ok(())
        };
        let seeds = seeds.map(Vec::from).to_vec();
        FuzzTarget { seeds, words, inputs: 300, memory: 256 << 20, read }.fuzz();
    }
}
