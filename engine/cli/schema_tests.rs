//! The JSON Schema against the decoder.

use std::collections::BTreeSet;

use serde_json::Value;

use super::decode::keys::{self, Section};
use super::{
    BACKENDS, Bundle, Channel, CompilerKind, Feature, Memory, Mode, Moment, Order, Returns, SCHEMA,
    StepOutcome, Word,
};
use crate::expr::ElementType;

fn schema_at(pointer: &str) -> Value {
    let schema: Value = serde_json::from_str(SCHEMA).unwrap();
    schema.pointer(pointer).unwrap_or_else(|| panic!("the schema has no {pointer}")).clone()
}

fn names<W: Word>() -> Vec<&'static str> {
    W::NAMES.iter().map(|(name, _)| *name).collect()
}

#[test]
fn the_schema_has_just_the_decoders_keys_and_describes_each() {
    let tables: [(&str, &Section); keys::SECTIONS.len()] = [
        ("", &keys::TOP),
        ("/definitions/requires", &keys::REQUIRES),
        ("/definitions/limits", &keys::LIMITS),
        ("/definitions/profile", &keys::PROFILE),
        ("/definitions/module", &keys::MODULE),
        ("/definitions/buffer", &keys::BUFFER),
        ("/definitions/field", &keys::FIELD),
        ("/definitions/data_table", &keys::DATA),
        ("/definitions/step", &keys::STEP),
        ("/definitions/expectation", &keys::EXPECT),
    ];
    for (pointer, section) in tables {
        let table = schema_at(pointer);
        let properties = table["properties"].as_object().unwrap();
        let listed: BTreeSet<&str> = properties.keys().map(String::as_str).collect();
        assert_eq!(listed, section.keys.iter().copied().collect(), "{}", section.title);
        assert_eq!(table["additionalProperties"], false, "{}", section.title);
        for (key, property) in properties {
            assert!(property["description"].is_string(), "`{key}` in {}", section.title);
        }
    }
}

#[test]
fn the_schema_has_just_the_decoders_words() {
    for (definition, words) in [
        ("order", names::<Order>()),
        ("mode", names::<Mode>()),
        ("memory", names::<Memory>()),
        ("compiler", names::<CompilerKind>()),
        ("bundle", names::<Bundle>()),
        ("returns", names::<Returns>()),
        ("at", names::<Moment>()),
        ("output", names::<Channel>()),
        ("feature", names::<Feature>()),
        ("type", ElementType::names().chain(["ptr"]).collect()),
        ("outcome", StepOutcome::PORTABLE.to_vec()),
        ("backend", [BACKENDS, &["gpu"]].concat()),
    ] {
        let listed = schema_at(&format!("/definitions/{definition}/anyOf/0/enum"));
        assert_eq!(listed, Value::from(words), "{definition}");
    }
}
