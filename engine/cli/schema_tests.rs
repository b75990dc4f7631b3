//! The JSON Schemas against the decoders.

use std::collections::BTreeSet;

use serde::de::{self, DeserializeOwned};
use serde_json::Value;

use super::configuration;
use super::editors::Schema;
use crate::diagnostic::{Severity, Status};
use crate::element::ElementType;
use crate::fleet::file as fleet;
use crate::plan::OutlineEdge;
use crate::report::{plan_record, record};
use crate::spec::decode::keys::{self, Section};
use crate::spec::{
    Bundle, Channel, CompilerKind, Feature, Memory, Mode, Moment, Order, Returns, StepOutcome, Word,
};
use crate::suite::{Shard, known};
use crate::target::{BackendChoice, BackendKind};

fn at(schema: Schema, pointer: &str) -> Value {
    let schema: Value = serde_json::from_str(schema.text()).unwrap();
    schema.pointer(pointer).unwrap_or_else(|| panic!("the schema has no {pointer}")).clone()
}

fn names<W: Word>() -> Vec<&'static str> {
    W::NAMES.iter().map(|(name, _)| *name).collect()
}

#[track_caller]
fn describes_just(table: &Value, keys: &[&str]) {
    let properties = table["properties"].as_object().unwrap();
    let listed: BTreeSet<&str> = properties.keys().map(String::as_str).collect();
    assert_eq!(listed, keys.iter().copied().collect());
    for (key, property) in properties {
        assert!(property["description"].is_string(), "`{key}` among {keys:?}");
    }
}

/// The names of a struct's fields or an enum's variants, as serde reads them.
fn serde_names<T: DeserializeOwned>() -> &'static [&'static str] {
    type Names = &'static [&'static str];
    struct Spy<'a>(&'a mut Names);
    impl<'de> de::Deserializer<'de> for Spy<'_> {
        type Error = de::value::Error;

        fn deserialize_any<V: de::Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
            Err(de::Error::custom("only its names are wanted"))
        }

        fn deserialize_struct<V: de::Visitor<'de>>(
            self,
            _: &str,
            names: Names,
            visitor: V,
        ) -> Result<V::Value, Self::Error> {
            *self.0 = names;
            self.deserialize_any(visitor)
        }

        fn deserialize_enum<V: de::Visitor<'de>>(
            self,
            name: &'static str,
            names: Names,
            visitor: V,
        ) -> Result<V::Value, Self::Error> {
            self.deserialize_struct(name, names, visitor)
        }

        serde::forward_to_deserialize_any! {
            bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
            unit_struct newtype_struct seq tuple tuple_struct map identifier ignored_any
        }
    }
    let mut names: Names = &[];
    _ = T::deserialize(Spy(&mut names));
    names
}

#[test]
fn each_schema_has_just_its_decoders_keys_and_describes_each() {
    let of_a_spec: [(&str, &Section); keys::SECTIONS.len()] = [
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
    let others = [
        (Schema::Known, ("", &known::FILE)),
        (Schema::Known, ("/definitions/entry", &known::ENTRY)),
        (Schema::Fleet, ("", &fleet::FILE)),
        (Schema::Fleet, ("/definitions/pool", &fleet::POOL)),
        (Schema::Configuration, ("", &configuration::FILE)),
    ];
    for (schema, (pointer, section)) in
        of_a_spec.map(|it| (Schema::Spec, it)).into_iter().chain(others)
    {
        let table = at(schema, pointer);
        describes_just(&table, section.keys);
        assert_eq!(table["additionalProperties"], false, "{}", section.title);
    }
}

#[test]
fn the_reports_schema_has_just_its_fields_and_words() {
    // The checksum is the file's, and is added as the report is written.
    let fields = [serde_names::<record::Report>(), &["checksum"]].concat();
    describes_just(&at(Schema::Report, ""), &fields);
    let definitions = at(Schema::Report, "/definitions");
    for (definition, fields) in [
        ("run", serde_names::<record::Run>()),
        ("shard", serde_names::<Shard>()),
        ("suite", serde_names::<record::SuiteId>()),
        ("device", serde_names::<record::Device>()),
        ("case", serde_names::<record::Case>()),
        ("finding", serde_names::<record::Finding>()),
        ("plan", serde_names::<plan_record::PlanRecord>()),
        ("step", serde_names::<plan_record::Step>()),
        ("edge", serde_names::<OutlineEdge>()),
    ] {
        describes_just(&definitions[definition], fields);
    }
    let words = |definition: &str, key: &str| &definitions[definition]["properties"][key]["enum"];
    assert_eq!(*words("case", "status"), Value::from(serde_names::<Status>()));
    assert_eq!(*words("finding", "severity"), Value::from(serde_names::<Severity>()));
}

#[test]
fn the_other_schemas_have_just_their_decoders_words() {
    let words = |schema, pointer: &str| -> BTreeSet<String> {
        serde_json::from_value(at(schema, &format!("{pointer}/enum"))).unwrap()
    };
    let outcomes = known::OUTCOMES.map(|(name, _)| name.to_owned());
    assert_eq!(words(Schema::Known, "/definitions/entry/properties/outcome"), outcomes.into());
    let backends = BackendKind::NAMES.iter().chain(&["gpu"]).map(|name| name.to_string());
    assert_eq!(words(Schema::Fleet, "/definitions/pool/properties/backend"), backends.collect());
    let choices = BackendChoice::all().into_iter().map(|row| row.0.to_owned());
    assert_eq!(words(Schema::Configuration, "/properties/backend"), choices.collect());
}

#[test]
fn the_specs_schema_has_just_the_decoders_words() {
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
        ("backend", [BackendKind::NAMES, &["gpu"]].concat()),
    ] {
        let listed = at(Schema::Spec, &format!("/definitions/{definition}/anyOf/0/enum"));
        assert_eq!(listed, Value::from(words), "{definition}");
    }
}
