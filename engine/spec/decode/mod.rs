//! Decodes one file's text to its part of a [`Spec`], with every error that one pass can find.

mod buffer;
mod expect;
mod item;
mod module;
mod step;
mod table;

use toml::de::{DeTable, DeValue};

use self::item::Decoding;
pub use self::item::Item;
pub use self::table::Table;
use super::schema::KeyTable;
use super::{Constant, Limits, Profile, Requires, SourceFile, Spec, Text, hints, keys};
use crate::diagnostic::{Code, Diagnostic, Spanned};
use crate::expr::Value;

/// The newest version of the format that this release reads.
const VERSION: i64 = 1;
const MAX_SYNTAX_ERRORS: usize = 100;

pub fn decode(file: &SourceFile) -> Result<Spec, Vec<Diagnostic>> {
    document(file, &keys::TOP, top)
}

/// Reads any of hipscen's TOML files, given the keys of its top level.
pub fn document<T>(
    file: &SourceFile,
    known: &'static KeyTable,
    read: impl FnOnce(&mut Table) -> Option<T>,
) -> Result<T, Vec<Diagnostic>> {
    let decoding = Decoding { file, errors: Default::default() };
    let (document, syntax_errors) = DeTable::parse_recoverable(&file.text);
    let mut last_line = None;
    // Each error costs a pass over the text, and a file that is not TOML has one on every line.
    for error in syntax_errors.into_iter().take(MAX_SYNTAX_ERRORS) {
        let span = decoding.span(error.span().unwrap_or_default());
        // Only a line's first error is reported. The rest come from the parser's recovery.
        let line = Some(span.line_in(&file.text));
        if std::mem::replace(&mut last_line, line) != line {
            let message = format!("this is not TOML: {}", error.message());
            let help = hints::syntax_help(error.message(), &file.text, span.range.start);
            decoding.report(Diagnostic::error(Code::SpecSyntax, message).at(&span).help(help));
        }
        if hints::is_in_open_array(error.message()) {
            break;
        }
    }
    let is_readable = last_line.is_none() && has_known_version(&decoding, document.get_ref());
    let top = |table: &mut Table| {
        table.take("version");
        read(table)
    };
    let value = is_readable
        .then(|| Table::read(&decoding, document.get_ref(), decoding.span(0..0), known, top))
        .flatten();
    let mut errors = decoding.errors.take();
    errors.sort_by_key(|error| error.span.as_ref().map(|span| span.range.start));
    value.filter(|_| errors.is_empty()).ok_or(errors)
}

/// Checks `version` before any other key, since a newer file would have many unknown ones.
fn has_known_version<'a>(decoding: &'a Decoding<'a>, document: &'a DeTable<'a>) -> bool {
    let items = Item::all_of(decoding, document);
    let Some(item) = items.iter().find(|item| item.key == "version") else { return true };
    let known = item.scalar("a whole number").and_then(|version| match version {
        Value::Int(1..=VERSION) => Some(()),
        Value::Int(needed @ 1..) => {
            let message = format!(
                "this file needs format version {needed}, and this hipscen reads up to {VERSION}"
            );
            let help = format!("install a hipscen that reads version {needed}");
            item.fail(Diagnostic::error(Code::SpecVersion, message).at(&item.span()).help(help))
        }
        _ => item.refuse(format!("{version} is not a format version"), "write `version = 1`"),
    });
    known.is_some()
}

fn top(table: &mut Table) -> Option<Spec> {
    Some(Spec {
        includes: table.optional("include", texts).unwrap_or_default(),
        description: table.optional("description", Item::field),
        tags: table.optional("tags", |item| item.list(Item::field)),
        timeout: table.optional("timeout", Item::quoted),
        isolate: table.optional("isolate", Item::formula),
        order: table.optional("order", Item::field),
        mode: table.optional("mode", Item::field),
        params: table.optional("params", |item| item.named(Item::constant)).unwrap_or_default(),
        matrix: table.optional("matrix", |item| item.named(axis)).unwrap_or_default(),
        lets: table.optional("let", |item| item.named(Item::formula)).unwrap_or_default(),
        requires: table.optional("requires", requires).unwrap_or_default(),
        env: table.optional("env", |item| item.named(variable)).unwrap_or_default(),
        limits: table.optional("limits", limits).unwrap_or_default(),
        profile: table.optional("profile", profile).unwrap_or_default(),
        modules: table.optional("modules", |item| item.named(module::decode)).unwrap_or_default(),
        buffers: table.optional("buffers", |item| item.named(buffer::decode)).unwrap_or_default(),
        steps: table.optional("steps", |item| entries(item, step::decode)).unwrap_or_default(),
        expectations: table
            .optional("expect", |item| entries(item, expect::decode))
            .unwrap_or_default(),
    })
}

fn texts(item: &Item) -> Option<Vec<Text>> {
    item.list(Item::field).map(|list| list.value)
}

/// Reads each entry of an array of tables, such as `[[steps]]`.
pub fn entries<'a, T>(item: &Item<'a>, read: impl Fn(&Item<'a>) -> Option<T>) -> Option<Vec<T>> {
    if item.value.is_table() {
        let help = format!("head each entry `[[{}]]`, with two brackets", item.key);
        return item.refuse(format!("`{}` is a list of tables", item.key), help);
    }
    item.array(read).map(|list| list.value)
}

fn axis(item: &Item) -> Option<Vec<Spanned<Constant>>> {
    let values = item.array(|value| match value.constant()? {
        Constant::Table(fields) if !fields.contains_key("name") => {
            value.refuse("a table on an axis needs a `name`", "add one; it goes in the case's id")
        }
        constant => Some(Spanned::new(constant, value.span())),
    })?;
    if values.value.is_empty() {
        return item.refuse(format!("the axis `{}` has no values", item.key), "list at least one");
    }
    Some(values.value)
}

fn requires(item: &Item) -> Option<Requires> {
    item.table(&keys::REQUIRES, |table| {
        Some(Requires {
            devices: table.optional("devices", Item::formula),
            backends: table.optional("backend", |item| item.filled_list(Item::field)),
            arch: table.optional("arch", |item| item.filled_list(Item::field)),
            features: table.optional("features", |item| item.list(Item::field)),
            tools: table.optional("tools", |item| item.list(Item::field)),
            when: table.optional("when", Item::formula),
        })
    })
}

fn limits(item: &Item) -> Option<Limits> {
    item.table(&keys::LIMITS, |table| {
        Some(Limits {
            printf_buffer: table.optional("printf_buffer", Item::formula),
            stack: table.optional("stack", Item::formula),
            heap: table.optional("heap", Item::formula),
        })
    })
}

fn profile(item: &Item) -> Option<Profile> {
    item.table(&keys::PROFILE, |table| {
        Some(Profile {
            coverage: table.optional("coverage", Item::formula),
            applied: table.optional("use", Item::field),
        })
    })
}

pub fn variable(item: &Item) -> Option<Option<Text>> {
    if item.key.is_empty() || item.key.contains(['=', '\0']) {
        let message = format!("`{}` cannot name an environment variable", item.key);
        return item.refuse(message, "use a name without `=`");
    }
    match item.value {
        DeValue::Boolean(false) => Some(None),
        DeValue::Boolean(true) => {
            item.refuse("only `false` has a meaning here", "write the value, such as 1 or \"true\"")
        }
        _ => item.quoted().map(Some),
    }
}
