//! `[[steps]]`.

use toml::de::DeValue;

use super::item::Item;
use super::table::Table;
use super::{entries, keys, texts, variable};
use crate::diagnostic::Spanned;
use crate::spec::{
    Call, Exec, Formula, Launch, List, Loop, Named, Operand, Rows, Step, Text, Verb,
};

/// They nest by recursion.
const MAX_LOOPS: usize = 16;
const VERBS: &[&str] = &[
    "launch", "copy", "fill", "alloc", "free", "wait", "save", "prefetch", "exec", "call", "steps",
];

pub fn decode(item: &Item) -> Option<Step> {
    item.table(&keys::STEP, |table| {
        let item = table.choose(VERBS)?;
        let verb = verb(&item, table);
        let runs_on_host = matches!(item.key, "alloc" | "free" | "wait" | "save" | "exec" | "call");
        let has_runtime_errors = !matches!(item.key, "save" | "exec");
        Some(Step {
            span: if item.key == "steps" { item.key_span() } else { item.span() },
            id: table.optional("id", Item::field),
            after: table.optional("after", texts).unwrap_or_default(),
            device: table.optional("device", Item::quoted),
            stream: if runs_on_host { None } else { table.optional("stream", Item::field) },
            when: table.optional("when", Item::formula),
            repeat: table.optional("repeat", Item::formula),
            loops: table.optional("for", loops).unwrap_or_default(),
            error: has_runtime_errors
                .then(|| table.optional("error", |item| item.filled_list(Item::field)))
                .flatten(),
            verb: verb?,
        })
    })
}

fn verb(item: &Item, table: &mut Table) -> Option<Verb> {
    match item.key {
        "launch" => {
            let (grid, block) = (table.required("grid", extent), table.required("block", extent));
            Some(Verb::Launch(Launch {
                module: table.optional("module", Item::field),
                args: table.optional("args", |item| item.array(operand)),
                shared: table.optional("shared", Item::formula),
                cooperative: table.optional("cooperative", Item::formula),
                kernel: item.field()?,
                grid: grid?,
                block: block?,
            }))
        }
        "copy" => {
            let to = table.required("to", Item::field);
            let blocking = table.optional("blocking", Item::formula);
            let rows = rows(table).map(Box::new);
            Some(Verb::Copy { from: item.field()?, to: to?, blocking, rows })
        }
        "fill" => {
            let value = table.required("value", Item::formula);
            let blocking = table.optional("blocking", Item::formula);
            Some(Verb::Fill { buffer: item.field()?, value: value?, blocking })
        }
        "save" => {
            let to = table.required("to", Item::field);
            Some(Verb::Save { buffer: item.field()?, to: to? })
        }
        "prefetch" => {
            let to = table.required("to", Item::quoted);
            Some(Verb::Prefetch { buffer: item.field()?, to: to? })
        }
        "exec" => Some(Verb::Exec(Exec {
            env: table.optional("env", |item| item.named(variable)).unwrap_or_default(),
            exit: table.optional("exit", Item::formula),
            command: command(item)?,
        })),
        "call" => Some(Verb::Call(Call {
            args: table.optional("args", |item| item.array(operand)),
            returns: table.optional("returns", Item::field),
            at: table.optional("at", Item::field),
            function: item.field()?,
        })),
        "alloc" => item.field().map(Verb::Alloc),
        "free" => item.field().map(Verb::Free),
        "wait" => item.field().map(Verb::Wait),
        _ => entries(item, decode).map(Verb::Group),
    }
}

fn rows(table: &mut Table) -> Option<Rows> {
    if !table.has_any(&["rows", "width", "from_pitch", "to_pitch"]) {
        return None;
    }
    let (count, width) =
        (table.required("rows", Item::formula), table.required("width", Item::formula));
    Some(Rows {
        from_pitch: table.optional("from_pitch", Item::formula),
        to_pitch: table.optional("to_pitch", Item::formula),
        count: count?,
        width: width?,
    })
}

fn command(item: &Item) -> Option<Vec<Text>> {
    if item.value.as_array().is_none_or(|words| words.is_empty()) {
        let help = "write [\"program\", \"argument\"]; there is no shell unless you name one";
        return item.refuse("`exec` takes a program and its arguments, in an array", help);
    }
    item.array(Item::quoted).map(|words| words.value)
}

fn extent(item: &Item) -> Option<List<Formula>> {
    let sizes = item.list(Item::formula)?;
    if !(1..=3).contains(&sizes.value.len()) {
        let message = format!("`{}` takes one to three numbers", item.key);
        return item.refuse(message, "write x, [x, y] or [x, y, z]");
    }
    Some(sizes)
}

fn operand(item: &Item) -> Option<Operand> {
    match item.value {
        DeValue::String(_) => item.field().map(Operand::Written),
        DeValue::Array(_) => item.filled_list(operand).map(Operand::Members),
        _ => {
            let value = item.scalar("numbers, booleans, expressions and buffers")?;
            Some(Operand::Literal(Spanned::new(value, item.span())))
        }
    }
}

fn loops(item: &Item) -> Option<Named<Loop>> {
    let loops = item.named(sequence)?;
    if loops.len() > MAX_LOOPS {
        let message = format!("`for` may have {MAX_LOOPS} names");
        return item.refuse(message, "loop over one range, and derive the names in [let]");
    }
    Some(loops)
}

fn sequence(item: &Item) -> Option<Loop> {
    match item.value {
        DeValue::String(_) => item.field().map(Loop::Written),
        DeValue::Array(_) => item.array(Item::constant).map(|list| Loop::Listed(list.value)),
        _ => item.mistyped("a range such as \"0..8\", or an array"),
    }
}
