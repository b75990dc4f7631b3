//! The values that expressions evaluate to, and how they are written as text.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// One value. Its `Display` is the text that a `${}` is replaced with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Bool(bool),
    Int(i64),
    Uint(u64),
    F32(f32),
    F64(f64),
    Text(Arc<str>),
    Array(Arc<[Value]>),
    Table(Arc<IndexMap<String, Value>>),
}

impl Value {
    /// The words for this kind of value in a message.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Bool(_) => "a boolean",
            Self::Int(_) | Self::Uint(_) | Self::F32(_) | Self::F64(_) => "a number",
            Self::Text(_) => "text",
            Self::Array(_) => "an array",
            Self::Table(_) => "a table",
        }
    }

    pub fn as_integer(&self) -> Option<i128> {
        match *self {
            Self::Bool(value) => Some(value.into()),
            Self::Int(value) => Some(value.into()),
            Self::Uint(value) => Some(value.into()),
            _ => None,
        }
    }

    /// Whether the value is a NaN, or holds one at any depth.
    pub fn has_nan(&self) -> bool {
        match self {
            Self::F32(value) => value.is_nan(),
            Self::F64(value) => value.is_nan(),
            Self::Array(items) => items.iter().any(Self::has_nan),
            Self::Table(fields) => fields.values().any(Self::has_nan),
            Self::Bool(_) | Self::Int(_) | Self::Uint(_) | Self::Text(_) => false,
        }
    }

    /// The value as an expression would write it, with text in quotes.
    pub fn quoted(&self) -> String {
        match self {
            Self::Text(text) if text.contains('\'') => format!("\"{text}\""),
            Self::Text(text) => format!("'{text}'"),
            other => other.to_string(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Uint(value) => value.fmt(f),
            Self::F32(value) => f.pad(&with_point(value)),
            Self::F64(value) => f.pad(&with_point(value)),
            Self::Text(text) => f.pad(text),
            Self::Array(items) => {
                let items: Vec<_> = items.iter().map(Self::quoted).collect();
                write!(f, "[{}]", items.join(", "))
            }
            Self::Table(fields) => match fields.get("name") {
                Some(name) => name.fmt(f),
                None => {
                    let field = |(key, value): (_, &Self)| format!("{key} = {}", value.quoted());
                    write!(f, "{{ {} }}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
                }
            },
        }
    }
}

/// The shortest text that reads back as the same float, and never as an integer.
fn with_point(float: &dyn fmt::Debug) -> String {
    match format!("{float:?}") {
        text if text == "NaN" => "nan".to_owned(),
        text if text.contains('.') => text,
        text => text.replace('e', ".0e"),
    }
}

/// Major, minor and patch as one integer that sorts as versions do.
pub fn version_number([major, minor, patch]: [u32; 3]) -> i64 {
    // HIP's patch is a build number of five digits or more, so the patch gets nine digits.
    let part = |part: u32, most: u32| i64::from(part.min(most));
    (part(major, 999_999) * 1000 + part(minor, 999)) * 1_000_000_000 + part(patch, 999_999_999)
}
