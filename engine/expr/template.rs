//! Parses and fills in a spec's strings that have `${expression}` holes.

use super::syntax::parse_hole;
use super::{Expr, Reference, Result, Scope};
use crate::diagnostic::{Code, Diagnostic, Origin};

const MAX_RENDERED_BYTES: usize = 64 << 20;

#[derive(Clone, Debug)]
pub struct Template {
    /// Each hole, with the literal text before it.
    holes: Vec<(String, Expr)>,
    tail: String,
}

impl Template {
    pub fn parse(text: &str, origin: &Origin) -> Result<Self> {
        let mut holes = Vec::new();
        let mut tail = String::new();
        let mut at = 0;
        while let Some(found) = text[at..].find("${") {
            let (before, opening) = (&text[at..at + found], at + found);
            if let Some(before) = before.strip_suffix('$') {
                tail.extend([before, "${"]);
                at = opening + "${".len();
            } else {
                tail.push_str(before);
                let (hole, length) =
                    parse_hole(&text[opening..], &origin.part(opening..text.len()))?;
                holes.push((std::mem::take(&mut tail), hole));
                at = opening + length;
            }
        }
        tail.push_str(&text[at..]);
        Ok(Self { holes, tail })
    }

    /// The text, if it has no holes.
    pub fn literal(&self) -> Option<&str> {
        self.holes.is_empty().then_some(&self.tail)
    }

    pub fn render(&self, scope: &dyn Scope) -> Result<String> {
        let mut text = String::new();
        for (before, hole) in &self.holes {
            text.push_str(before);
            text.push_str(&hole.eval(scope)?.to_string());
            if text.len() > MAX_RENDERED_BYTES {
                let message = format!("this makes over {} MiB of text", MAX_RENDERED_BYTES >> 20);
                let error = Diagnostic::error(Code::SpecLimit, message).at(hole.span());
                return Err(error.help("keep large text in a file"));
            }
        }
        Ok(text + &self.tail)
    }

    /// As [`Self::render`], with `_` for each hole that `scope` cannot fill.
    pub fn render_known(&self, scope: &dyn Scope) -> String {
        let mut text = String::new();
        for (before, hole) in &self.holes {
            text.push_str(before);
            let value = (text.len() < MAX_RENDERED_BYTES).then(|| hole.eval(scope).ok()).flatten();
            text.push_str(&value.map_or_else(|| "_".to_owned(), |value| value.to_string()));
        }
        text + &self.tail
    }

    pub fn holes(&self) -> impl Iterator<Item = &Expr> {
        self.holes.iter().map(|(_, hole)| hole)
    }

    /// Whether some rendering could be `text`, judging by the literal start and end alone.
    pub fn may_render(&self, text: &str) -> bool {
        let start = self.holes.first().map_or("", |(before, _)| before);
        text.strip_prefix(start).is_some_and(|rest| rest.ends_with(&self.tail))
    }

    /// The same expression without holes, if each hole is a whole quoted text. For example,
    /// `'${mode}' == 'fast'` gives `(mode) == 'fast'`.
    pub fn without_quoted_holes(&self) -> Option<String> {
        let (mut text, mut closing) = (String::new(), "");
        for (before, hole) in &self.holes {
            let before = before.strip_prefix(closing)?.strip_suffix('\'')?;
            text.extend([before, "(", hole.text(), ")"]);
            closing = "'";
        }
        Some(text + self.tail.strip_prefix(closing)?)
    }

    /// The free names in all the holes.
    pub fn references(&self) -> Vec<Reference> {
        self.holes.iter().flat_map(|(_, hole)| hole.references()).collect()
    }
}
