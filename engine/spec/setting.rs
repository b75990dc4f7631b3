//! Parses `--set name=value`, and converts the value to the type of the one that it replaces.

use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use super::decode::decode;
use super::{Constant, Constants, Names, SourceFile, Spec};
use crate::diagnostic::{Code, Diagnostic, Origin, Span};
use crate::expr::{Expr, Value};

/// One `--set`: a new value for a `[params]` key, or the only value to try for a `[matrix]` key.
#[derive(Clone, Debug)]
pub struct Setting {
    pub name: String,
    pub text: String,
}

#[derive(Debug, thiserror::Error)]
#[error("write it as name=value")]
pub struct NotASetting;

impl FromStr for Setting {
    type Err = NotASetting;

    fn from_str(argument: &str) -> Result<Self, NotASetting> {
        let (name, text) = argument.split_once('=').ok_or(NotASetting)?;
        Ok(Self { name: name.trim().to_owned(), text: text.to_owned() })
    }
}

impl Setting {
    /// The setting for `name`. If there are several, the last one wins.
    pub(super) fn find<'a>(settings: &'a [Self], name: &str) -> Option<&'a Self> {
        settings.iter().rfind(|setting| setting.name == name)
    }

    /// Reads the text as the same kind of value as the one that it replaces, declared at `span`.
    pub(super) fn value_like(&self, old: &Constant, span: &Span) -> Result<Value, Diagnostic> {
        let (spec, constants) = (Spec::default(), Constants::new(Path::new("")));
        let nothing = Names::constant(&spec, &constants);
        let written = self.as_toml().and_then(|constant| constant.value(&nothing).ok());
        let computed =
            || Expr::parse(&self.text, &Origin::Rewritten(span.clone())).ok()?.eval(&nothing).ok();
        let is_number = |value: &Value| {
            matches!(value, Value::Int(_) | Value::Uint(_) | Value::F32(_) | Value::F64(_))
        };
        let (wanted, value) = match old {
            Constant::Text(_) => ("text", Some(Value::Text(self.text.as_str().into()))),
            Constant::Scalar(Value::Bool(_)) => {
                ("`true` or `false`", written.filter(|value| matches!(value, Value::Bool(_))))
            }
            // `--set scale=2` stays a float, or `1 / scale` would become an integer division.
            Constant::Scalar(Value::F64(_)) => match written.or_else(computed) {
                Some(Value::Int(whole)) => ("a number", Some(Value::F64(whole as f64))),
                other => ("a number", other.filter(is_number)),
            },
            Constant::Scalar(_) => ("a number", written.or_else(computed).filter(is_number)),
            Constant::Array(_) => {
                ("an array, such as [1, 2]", written.filter(|it| matches!(it, Value::Array(_))))
            }
            Constant::Table(_) => {
                let is_table = |value: &Value| matches!(value, Value::Table(_));
                ("the name of one of its values, or a table", written.filter(is_table))
            }
        };
        value.ok_or_else(|| {
            let Self { name, text } = self;
            let message = format!("`--set {name}={text}` does not fit `{name}`");
            Diagnostic::error(Code::SpecValue, message).at(span).help(format!("give it {wanted}"))
        })
    }

    fn as_toml(&self) -> Option<Constant> {
        let text = format!("params.value = {}", self.text);
        let mut spec = decode(&SourceFile { path: Arc::from(Path::new("--set")), text }).ok()?;
        Some(spec.params.shift_remove("value")?.value)
    }
}
