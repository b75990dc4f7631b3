//! The types of the keys in hipscen's TOML files, and the JSON Schema that they generate.

use serde_json::{Map, Value, json};

/// One kind of TOML table, such as a step or `[requires]`.
pub struct KeyTable {
    /// How messages name it, as in "unknown key in {title}".
    pub title: &'static str,
    /// Each key's name, type and description. Messages list the keys in this order.
    pub keys: &'static [(&'static str, Type, &'static str)],
    /// The JSON Schema keywords that say which keys must be present, or go together.
    pub rules: fn() -> Value,
}

impl KeyTable {
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.keys.iter().map(|(name, ..)| *name)
    }

    pub fn has(&self, key: &str) -> bool {
        self.names().any(|name| name == key)
    }
}

/// What an editor accepts for a key. The decoder may be stricter.
pub enum Type {
    Text,
    /// One of these words.
    Word(fn() -> Vec<&'static str>),
    /// One of these words, or text with a `${}` that may become one.
    Keyword(fn() -> Vec<&'static str>),
    /// Any type that this JSON Schema describes.
    Json(fn() -> Value),
    /// The type, with more JSON Schema keywords.
    With(&'static Type, fn() -> Value),
    AnyOf(&'static [Type]),
    Array(&'static Type),
    /// An array, or one entry without the brackets.
    List(&'static Type),
    /// A list that is not empty.
    FilledList(&'static Type),
    /// A table whose keys are the user's names.
    Named(&'static Type),
    /// A table with a fixed set of keys.
    Table(&'static KeyTable),
    /// A type that is written once, under this name in `definitions`, to be shared or recursive.
    Defined(&'static str, &'static Type),
}

pub const TEXTS: Type = Type::List(&Type::Text);

/// The key that every file may have.
pub const VERSION_KEY: (&str, Type, &str) =
    ("version", Type::Json(|| json!({"const": 1})), "The format's version. Default 1.");

const SUBSTITUTED: Type = Type::Defined("substituted", &Type::Json(substituted));

fn substituted() -> Value {
    let description = "Text with a ${expression}, which is judged once that is replaced.";
    json!({"description": description, "type": "string", "pattern": r"\$\{"})
}

impl Type {
    fn schema(&self, definitions: &mut Map<String, Value>) -> Value {
        let mut of = |inner: &Self| inner.schema(definitions);
        match *self {
            Self::Text => json!({"type": "string"}),
            Self::Word(names) => json!({"enum": names()}),
            Self::Keyword(names) => json!({"anyOf": [{"enum": names()}, of(&SUBSTITUTED)]}),
            Self::Json(schema) => schema(),
            Self::With(inner, more) => merged(of(inner), more()),
            Self::AnyOf(types) => json!({"anyOf": Vec::from_iter(types.iter().map(of))}),
            Self::Array(entry) => json!({"type": "array", "items": of(entry)}),
            Self::List(entry) => json!({"anyOf": [of(entry), of(&Self::Array(entry))]}),
            Self::FilledList(entry) => {
                let array = of(&Self::Array(entry));
                json!({"anyOf": [of(entry), merged(array, json!({"minItems": 1}))]})
            }
            Self::Named(entry) => json!({"type": "object", "additionalProperties": of(entry)}),
            Self::Table(table) => {
                let keys = table.keys.iter().map(|(name, kind, description)| {
                    let mut schema = of(kind);
                    // Draft 7 ignores whatever stands beside a `$ref`.
                    if schema.get("$ref").is_some() {
                        schema = json!({"allOf": [schema]});
                    }
                    (*name, merged(json!({"description": description}), schema))
                });
                let keys = Value::from_iter(keys);
                let shape =
                    json!({"type": "object", "properties": keys, "additionalProperties": false});
                merged(shape, (table.rules)())
            }
            Self::Defined(name, inner) => {
                if !definitions.contains_key(name) {
                    // Taking the name first ends the recursion of a type that holds itself.
                    definitions.insert(name.to_owned(), Value::Null);
                    definitions[name] = inner.schema(definitions);
                }
                json!({"$ref": format!("#/definitions/{name}")})
            }
        }
    }
}

/// The keywords of two JSON Schemas in one.
pub fn merged(mut schema: Value, more: Value) -> Value {
    more.as_object().into_iter().flatten().for_each(|(key, value)| schema[key] = value.clone());
    schema
}

/// The rule that a table has one of `keys`, and no second.
pub fn exactly_one(keys: &[&str]) -> Value {
    json!({"oneOf": Vec::from_iter(keys.iter().map(|key| json!({"required": [key]})))})
}

/// The text of the JSON Schema of a kind of file, whose top level is `top`.
pub fn generate(title: &str, description: &str, top: &'static KeyTable) -> String {
    let (draft, mut definitions) = ("http://json-schema.org/draft-07/schema#", Map::new());
    let head = json!({"$schema": draft, "title": title, "description": description});
    let mut schema = merged(head, Type::Table(top).schema(&mut definitions));
    if !definitions.is_empty() {
        schema["definitions"] = definitions.into();
    }
    write("", &schema, "") + "\n"
}

/// Writes the schema as JSON, with a line for each definition and for each key of a TOML table.
fn write(name: &str, value: &Value, indent: &str) -> String {
    let is_long = matches!(name, "properties" | "definitions") || value.get("properties").is_some();
    let Some(object) = value.as_object().filter(|_| is_long) else { return value.to_string() };
    let inner = format!("{indent}  ");
    let lines =
        object.iter().map(|(key, it)| format!("{inner}{key:?}: {}", write(key, it, &inner)));
    format!("{{\n{}\n{indent}}}", Vec::from_iter(lines).join(",\n"))
}
