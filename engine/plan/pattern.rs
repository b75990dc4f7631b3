//! Literal text with `{{regex}}` holes, as in FileCheck.

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Diagnostic, Span};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pattern {
    pub text: String,
    pub span: Span,
}

impl Pattern {
    pub fn compile(&self) -> Result<Regex, Diagnostic> {
        let invalid = |message: String, help: &str| {
            Diagnostic::error("spec::pattern", message).at(&self.span).help(help)
        };
        let build = |source: &str| {
            RegexBuilder::new(source).multi_line(true).build().map_err(|error| {
                let help = "mend what is between `{{` and `}}`; write `{{\\{\\{}}` for two braces";
                invalid(format!("this pattern has a bad hole: {error}"), help)
            })
        };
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
            // A hole must be whole by itself, or `{{a)|(b}}` would swallow the text around it.
            build(&opened[..end])?;
            source += &format!("{}(?:{})", regex::escape(literal), &opened[..end]);
            rest = &opened[end + 2..];
        }
        build(&(source + &regex::escape(rest)))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn compile(text: &str) -> Result<Regex, Diagnostic> {
        Pattern { text: text.to_owned(), span: Span::new(&Path::new("a").into(), 0..0) }.compile()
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
            assert_eq!(compile(text).unwrap_err().code, "hipscen::spec::pattern", "{text}");
        }
    }
}
