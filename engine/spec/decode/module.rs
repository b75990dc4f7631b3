//! Decodes an entry of `[modules]`.

use indexmap::IndexMap;

use super::{Item, Table, texts};
use crate::diagnostic::{Code, Diagnostic, did_you_mean};
use crate::expr::is_identifier;
use crate::spec::{Build, ByBackend, List, Module, ModuleCode, Text, keys};
use crate::target::BackendKind;

pub fn decode(item: &Item) -> Option<Module> {
    item.table(&keys::MODULE, |table| {
        let item = table.choose(keys::MODULE_CODE);
        let is_binary = item.as_ref().is_some_and(|item| item.key == "binary");
        let build = if is_binary { Build::default() } else { build(table) };
        let (text, item) = (item.as_ref()?.field()?, item?);
        let code = match item.key {
            "source" => ModuleCode::File(text),
            "binary" => ModuleCode::Binary(text),
            _ => ModuleCode::Inline { text, first_line: item.first_line() },
        };
        Some(Module { code, build })
    })
}

fn build(table: &mut Table) -> Build {
    let options = |item: &Item| by_backend(item, |item| item.array(Item::field));
    let targets = |item: &Item| by_backend(item, |item| item.filled_list(Item::field));
    Build {
        include_dirs: table.optional("include_dirs", texts).unwrap_or_default(),
        skip_includes: table.optional("skip_includes", texts).unwrap_or_default(),
        defines: table.optional("defines", |item| item.named(define)).unwrap_or_default(),
        options: table.optional("options", options).unwrap_or_default(),
        compiler: table.optional("compiler", Item::field),
        targets: table.optional("targets", targets).unwrap_or_default(),
        bundle: table.optional("bundle", Item::field),
    }
}

fn define(item: &Item) -> Option<Text> {
    let name = item.key.split('(').next().unwrap_or_default();
    if !is_identifier(name) {
        let message = format!("`{}` cannot name a macro", item.key);
        return item.refuse(message, "use letters, digits and `_`");
    }
    // A boolean becomes `1` or `0`, since the preprocessor knows `true` only in C++.
    match item.value.as_bool() {
        Some(flag) => Some(Text::fixed(u8::from(flag).to_string(), item.span())),
        None => item.quoted(),
    }
}

fn by_backend(item: &Item, list: impl Fn(&Item) -> Option<List<Text>>) -> Option<ByBackend> {
    if !item.value.is_table() {
        return Some(IndexMap::from([(None, list(item)?)]));
    }
    let by_backend = item.named(|item| {
        if item.key == "all" || BackendKind::NAMES.contains(&item.key) {
            return list(item);
        }
        let error =
            Diagnostic::error(Code::SpecUnknownKey, format!("unknown backend `{}`", item.key));
        let help = did_you_mean(item.key, ["all"].iter().chain(BackendKind::NAMES));
        item.fail(error.at(&item.key_span()).help(help))
    })?;
    // Other keys were refused above, so only `all` fails to parse, and it becomes `None`.
    Some(by_backend.into_iter().map(|(key, list)| (key.parse().ok(), list.value)).collect())
}
