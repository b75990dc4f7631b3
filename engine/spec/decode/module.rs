//! `[modules.name]`.

use indexmap::IndexMap;

use super::item::Item;
use super::{keys, texts};
use crate::diagnostic::{Diagnostic, did_you_mean};
use crate::expr::is_identifier;
use crate::spec::{BACKENDS, Code, Module, Text};

pub fn decode(item: &Item) -> Option<Module> {
    item.table(&keys::MODULE, |table| {
        let code = table.choose(&["source", "code"]).and_then(|item| {
            let text = item.field()?;
            Some(match item.key {
                "source" => Code::File(text),
                _ => Code::Inline { text, first_line: item.first_line() },
            })
        });
        Some(Module {
            include_dirs: table.optional("include_dirs", texts).unwrap_or_default(),
            defines: table.optional("defines", |item| item.named(define)).unwrap_or_default(),
            options: table.optional("options", options).unwrap_or_default(),
            code: code?,
        })
    })
}

fn define(item: &Item) -> Option<Text> {
    let name = item.key.split('(').next().unwrap_or_default();
    if !is_identifier(name) {
        let message = format!("`{}` cannot name a macro", item.key);
        return item.refuse(message, "use letters, digits and `_`");
    }
    // The preprocessor has `true` only in C++, and `1` everywhere.
    match item.value.as_bool() {
        Some(flag) => Some(Text::fixed(u8::from(flag).to_string(), item.span())),
        None => item.quoted(),
    }
}

fn options(item: &Item) -> Option<IndexMap<String, Vec<Text>>> {
    let flags = |item: &Item| item.array(Item::field).map(|list| list.value);
    if !item.value.is_table() {
        return Some(IndexMap::from([("all".to_owned(), flags(item)?)]));
    }
    let by_backend = item.named(|item| {
        if item.key == "all" || BACKENDS.contains(&item.key) {
            return flags(item);
        }
        let error =
            Diagnostic::error("spec::unknown_key", format!("unknown backend `{}`", item.key));
        let help = did_you_mean(item.key, ["all"].iter().chain(BACKENDS));
        item.fail(error.at(&item.key_span()).help(help))
    })?;
    Some(by_backend.into_iter().map(|(backend, flags)| (backend, flags.value)).collect())
}
