//! Evaluates a spec's constants: its `[params]`, and the values of its axes (`[matrix]` keys).

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use super::{Constant, Names, Result, Setting, Spec};
use crate::diagnostic::{Code, Diagnostic, Findings};
use crate::expr::{Reference, Scope, Value};

/// The limit on the text of all params together, and on that of all axes' values.
const MAX_TEXT_BYTES: usize = 256 << 20;

/// A case's named values that do not depend on any device.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Constants {
    /// Params, then axes.
    pub values: IndexMap<String, Value>,
    /// `here` (the spec's folder) and, in a run, `tmp`. A name that the spec declares hides either.
    pub(super) folders: IndexMap<String, Value>,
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

    /// Evaluates the params, which may use each other in any order. A param that fails is left out,
    /// and adds no error of its own if it failed only because another did.
    pub(super) fn of_params(
        spec: &Spec,
        spec_path: &Path,
        settings: &[Setting],
        errors: &mut Findings,
    ) -> Self {
        let mut constants = Self::new(spec_path);
        let (mut failed, mut held) = (HashSet::new(), 0);
        for first in 0..spec.params.len() {
            // A stack of params, each of which needs the value of the next.
            let mut open = IndexSet::from([first]);
            while let Some(&position) = open.last() {
                let (name, param) = (&spec.params.keys()[position], &spec.params[position]);
                if constants.values.contains_key(name) || errors.is_full() || held > MAX_TEXT_BYTES
                {
                    break;
                }
                let names = Names::constant(spec, &constants);
                let value = match Setting::find(settings, name) {
                    Some(setting) => setting.value_like(&param.value, &param.span),
                    None => param.value.value_after(&mut held, &names),
                };
                match (value, names.rest().awaited()) {
                    (Ok(value), _) => {
                        constants.values.insert(name.clone(), value);
                        open.pop();
                    }
                    (Err(_), Some(other)) if !failed.contains(&other) && open.insert(other) => {}
                    (Err(error), awaited) => {
                        if !awaited.is_some_and(|other| failed.contains(&other)) {
                            errors.add(error);
                        }
                        failed.extend(open.drain(..));
                    }
                }
            }
        }
        constants
    }
}

impl Constant {
    /// The names that the constant's `${}` use.
    pub fn substitutions(&self) -> Vec<Reference> {
        match self {
            Self::Scalar(_) => Vec::new(),
            Self::Text(text) => text.substitutions(),
            Self::Array(entries) => entries.iter().flat_map(Self::substitutions).collect(),
            Self::Table(fields) => fields.values().flat_map(|f| f.value.substitutions()).collect(),
        }
    }

    pub fn value(&self, scope: &dyn Scope) -> Result<Value> {
        self.value_after(&mut 0, scope)
    }

    /// Evaluates the constant. `held` counts the bytes of text made so far, for the limit.
    pub(super) fn value_after(&self, held: &mut usize, scope: &dyn Scope) -> Result<Value> {
        Ok(match self {
            Self::Scalar(value) => value.clone(),
            Self::Text(text) => {
                let rendered = text.render(scope)?;
                *held += rendered.len();
                if *held > MAX_TEXT_BYTES {
                    let message =
                        format!("these values make over {} MiB of text", MAX_TEXT_BYTES >> 20);
                    let error = Diagnostic::error(Code::SpecLimit, message).at(&text.span);
                    return Err(error.help("keep large text in a file"));
                }
                Value::Text(rendered.into())
            }
            Self::Array(entries) => {
                let values = entries.iter().map(|entry| entry.value_after(held, scope));
                Value::Array(values.collect::<Result<_, _>>()?)
            }
            Self::Table(fields) => {
                let values = (fields.iter())
                    .map(|(name, field)| Ok((name.clone(), field.value.value_after(held, scope)?)));
                Value::Table(Arc::new(values.collect::<Result<_>>()?))
            }
        })
    }
}
