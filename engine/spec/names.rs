//! What a spec's names mean, and which ones it may declare.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Constant, Formula, Named, Setting, Spec, Step, Verb};
use crate::diagnostic::{Diagnostic, Span};
use crate::expr::{Binding, BufferInfo, Scope, Value, is_identifier};

/// Names whose values only a worker knows.
const FACTS: &[&str] = &["dev", "devices", "device", "backend", "runtime"];
const KEYWORDS: &[&str] = &["i", "each", "null", "true", "false"];
const MAX_SUBSTITUTION_DEPTH: usize = 32;

/// The names that are fixed before a case meets a device.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Constants {
    /// Params, then axes.
    pub values: IndexMap<String, Value>,
    /// `here`, and `tmp` once the case has one. They yield to the user's own names.
    folders: IndexMap<String, Value>,
}

impl Constants {
    pub(super) fn new(spec_path: &Path) -> Self {
        let mut constants = Self { values: IndexMap::new(), folders: IndexMap::new() };
        let absolute = std::path::absolute(spec_path).unwrap_or_else(|_| spec_path.to_owned());
        constants.set_folder("here", absolute.parent().unwrap_or(&absolute));
        constants
    }

    pub fn set_folder(&mut self, name: &str, path: &Path) {
        self.folders.insert(name.to_owned(), Value::Text(path.to_string_lossy().into()));
    }

    /// Params may use each other in any order, so this goes round until none is left.
    pub(super) fn of_params(
        spec: &Spec,
        spec_path: &Path,
        settings: &[Setting],
    ) -> Result<Self, Diagnostic> {
        let mut constants = Self::new(spec_path);
        let mut pending: Vec<_> = spec.params.iter().collect();
        loop {
            let before = pending.len();
            let mut first_error = None;
            pending.retain(|(name, param)| {
                let value = match Setting::find(settings, name) {
                    Some(setting) => setting.value_like(&param.value, &param.span),
                    None => param.value.value(&Names::constant(spec, &constants)),
                };
                match value {
                    Ok(value) => constants.values.insert((*name).clone(), value).is_some(),
                    Err(error) => {
                        first_error.get_or_insert(error);
                        true
                    }
                }
            });
            match first_error {
                None => return Ok(constants),
                Some(error) if pending.len() == before => return Err(error),
                Some(_) => {}
            }
        }
    }
}

impl Constant {
    pub fn value(&self, scope: &dyn Scope) -> Result<Value, Diagnostic> {
        Ok(match self {
            Self::Scalar(value) => value.clone(),
            Self::Text(text) => Value::Text(text.render(scope)?.into()),
            Self::Array(entries) => Value::Array(
                entries.iter().map(|entry| entry.value(scope)).collect::<Result<_, _>>()?,
            ),
            Self::Table(fields) => Value::Table(Arc::new(
                fields
                    .iter()
                    .map(|(name, field)| Ok((name.clone(), field.value.value(scope)?)))
                    .collect::<Result<_, Diagnostic>>()?,
            )),
        })
    }
}

/// A spec's constants and `[let]`, over whatever else is known where they are used.
pub struct Names<'a, Rest> {
    lets: &'a Named<Formula>,
    constants: &'a Constants,
    rest: Rest,
    /// The `[let]` entries whose `${}` is being replaced, outermost first.
    substituting: RefCell<Vec<String>>,
}

impl<'a, Rest> Names<'a, Rest> {
    pub fn new(spec: &'a Spec, constants: &'a Constants, rest: Rest) -> Self {
        Self { lets: &spec.lets, constants, rest, substituting: RefCell::default() }
    }

    pub fn rest(&self) -> &Rest {
        &self.rest
    }
}

impl<'a> Names<'a, NoFacts<'a>> {
    /// For the keys that must mean the same on every machine.
    pub fn constant(spec: &'a Spec, constants: &'a Constants) -> Self {
        Self::new(spec, constants, NoFacts(spec))
    }
}

impl<Rest: Scope> Names<'_, Rest> {
    fn alias(&self, name: &str, formula: &Formula) -> Result<Binding, Diagnostic> {
        if let Formula::Literal(value, _) = formula {
            return Ok(Binding::Value(value.clone()));
        }
        let open = self.substituting.borrow().len();
        if open > MAX_SUBSTITUTION_DEPTH || self.substituting.borrow().iter().any(|n| n == name) {
            let message = format!("`{name}` is defined through itself, or too many other `${{}}`");
            let help = "write its value without going back to it";
            return Err(Diagnostic::error("spec::name", message).at(formula.span()).help(help));
        }
        self.substituting.borrow_mut().push(name.to_owned());
        let expr = formula.expr(self);
        self.substituting.borrow_mut().pop();
        expr.map(Binding::Alias)
    }
}

impl<Rest: Scope> Scope for Names<'_, Rest> {
    fn lookup(&self, name: &str, span: &Span) -> Result<Option<Binding>, Diagnostic> {
        if let Some(value) = self.constants.values.get(name) {
            return Ok(Some(Binding::Value(value.clone())));
        }
        if let Some(formula) = self.lets.get(name) {
            return self.alias(name, &formula.value).map(Some);
        }
        let folder = || self.constants.folders.get(name).cloned().map(Binding::Value);
        Ok(self.rest.lookup(name, span)?.or_else(folder))
    }

    fn names(&self) -> Vec<String> {
        let own = self.constants.values.keys().chain(self.lets.keys());
        own.cloned()
            .chain(self.rest.names())
            .chain(self.constants.folders.keys().cloned())
            .collect()
    }

    fn buffer(
        &self,
        name: &str,
        device: Option<i64>,
        span: &Span,
    ) -> Result<BufferInfo, Diagnostic> {
        self.rest.buffer(name, device, span)
    }
}

/// Refuses, with the reason, the names that a case has only later.
pub struct NoFacts<'a>(&'a Spec);

fn too_early(name: &str, span: &Span, help: &str) -> Diagnostic {
    Diagnostic::error("spec::name", format!("`{name}` is not known here")).at(span).help(help)
}

const SAME_EVERYWHERE: &str = "a suite has the same cases on every machine, so this key cannot read \
                               devices or buffers; use [requires], [let] or `when`";

impl Scope for NoFacts<'_> {
    fn lookup(&self, name: &str, span: &Span) -> Result<Option<Binding>, Diagnostic> {
        if FACTS.contains(&name) || self.0.buffers.contains_key(name) {
            return Err(too_early(name, span, SAME_EVERYWHERE));
        }
        if self.0.params.contains_key(name) || self.0.matrix.contains_key(name) {
            let help = "a param may use other params but not itself, and an axis may use params \
                        and earlier axes; [let] may use them all";
            return Err(too_early(name, span, help));
        }
        Ok(None)
    }

    fn names(&self) -> Vec<String> {
        Vec::new()
    }

    fn buffer(&self, name: &str, _: Option<i64>, span: &Span) -> Result<BufferInfo, Diagnostic> {
        Err(too_early(name, span, SAME_EVERYWHERE))
    }
}

/// Params, axes, `[let]`, buffers and loop names share one space with the built-in names.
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
                Diagnostic::error("spec::name", format!("`{name}` {fault}")).at(&entry.span)
            };
            if FACTS.contains(&name.as_str()) || KEYWORDS.contains(&name.as_str()) {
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
            if let Verb::Group(inner) = &step.verb {
                self.add_loops(inner);
            }
            for (name, entry) in &step.loops {
                if self.places.get(name.as_str()) == Some(&&entry.span) {
                    self.places.remove(name.as_str());
                }
            }
        }
    }
}
