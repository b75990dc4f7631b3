//! Checks each use of a label (a step's id or a stream's name) against those the spec may declare.

use indexmap::IndexSet;

use super::NameChecker;
use crate::diagnostic::Span;
use crate::scenario::resolve::{BUILT_IN_STREAMS, unknown_step, unknown_stream};
use crate::spec::Text;

#[derive(Default)]
pub struct Labels<'a> {
    fixed: IndexSet<&'a str>,
    /// The labels with a `${}`, each of which may become many names.
    substituted: Vec<&'a Text>,
}

impl<'a> FromIterator<&'a Text> for Labels<'a> {
    fn from_iter<I: IntoIterator<Item = &'a Text>>(written: I) -> Self {
        let mut labels = Self::default();
        for text in written {
            match text.as_fixed() {
                Some(name) => _ = labels.fixed.insert(name),
                None => labels.substituted.push(text),
            }
        }
        labels
    }
}

impl Labels<'_> {
    fn may_have(&self, name: &str) -> bool {
        self.fixed.contains(name) || self.substituted.iter().any(|text| text.may_be(name))
    }
}

impl NameChecker<'_> {
    pub(super) fn step_id(&mut self, id: &str, span: &Span) {
        if !self.ids.may_have(id) && !self.errors.is_full() {
            self.errors.add(unknown_step(id, &self.ids.fixed, span));
        }
    }

    pub(super) fn stream(&mut self, name: &str, span: &Span) {
        let is_known = BUILT_IN_STREAMS.contains(&name) || self.streams.may_have(name);
        if !is_known && !self.errors.is_full() {
            self.errors.add(unknown_stream(name, self.streams.fixed.iter().copied(), span));
        }
    }
}
