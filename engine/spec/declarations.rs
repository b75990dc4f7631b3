//! Checks the names that a spec declares: each must be an identifier, unique and not built in.

use std::collections::HashMap;

use super::{FACTS, Named, Spec, Step};
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::expr::is_identifier;

const KEYWORDS: &[&str] = &["i", "each", "null", "true", "false"];

pub fn is_built_in(name: &str) -> bool {
    FACTS.contains(&name) || KEYWORDS.contains(&name)
}

/// Checks the names in `[params]`, `[matrix]`, `[let]`, `[buffers]` and loops: one namespace.
pub(super) fn check_declarations(spec: &Spec) -> Vec<Diagnostic> {
    let mut declared = Declared::default();
    declared.add_all(&spec.params);
    declared.add_all(&spec.matrix);
    declared.add_all(&spec.lets);
    declared.add_all(&spec.buffers);
    declared.add_loops(&spec.steps);
    declared.errors
}

#[derive(Default)]
struct Declared<'a> {
    places: HashMap<&'a str, &'a Span>,
    errors: Vec<Diagnostic>,
}

impl<'a> Declared<'a> {
    fn add_all<T>(&mut self, table: &'a Named<T>) {
        for (name, entry) in table {
            let error = |fault: &str| {
                Diagnostic::error(Code::SpecName, format!("`{name}` {fault}")).at(&entry.span)
            };
            if is_built_in(name) {
                self.errors.push(error("is a built-in name").help("choose another"));
            } else if !is_identifier(name) {
                let help = "use letters, digits and `_`, and do not start with a digit";
                self.errors.push(error("cannot be used in an expression").help(help));
            } else if let Some(other) = self.places.get(name.as_str()) {
                let error = error("is declared twice").related(other, "also declared here");
                self.errors.push(error.help("rename one of them"));
            } else {
                self.places.insert(name, &entry.span);
            }
        }
    }

    fn add_loops(&mut self, steps: &'a [Step]) {
        for step in steps {
            self.add_all(&step.loops);
            self.add_loops(step.inner_steps());
            for (name, entry) in &step.loops {
                if self.places.get(name.as_str()) == Some(&&entry.span) {
                    self.places.remove(name.as_str());
                }
            }
        }
    }
}
