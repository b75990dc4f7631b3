//! Decodes an entry of `[[steps]]`.

use strum::VariantArray;
use toml::de::DeValue;

use super::{Item, Table, entries, texts, variable};
use crate::diagnostic::Spanned;
use crate::spec::{
    Call, Exec, Formula, Launch, List, Loop, Named, Operand, Rows, Step, Text, Verb, VerbKind, keys,
};

/// The most names in one `for`. Each adds a level of recursion when the step is expanded.
const MAX_LOOPS: usize = 16;

pub fn decode(item: &Item) -> Option<Step> {
    item.table(&keys::STEP, |table| {
        let item = table.choose(&VerbKind::keys())?;
        let kind = *VerbKind::VARIANTS.iter().find(|kind| kind.row().key == item.key)?;
        let row = kind.row();
        row.needs.iter().for_each(|key| table.need(&[key]));
        let verb = verb(kind, &item, table);
        let outcomes = |item: &Item| item.filled_list(Item::field);
        Some(Step {
            span: if kind == VerbKind::Group { item.key_span() } else { item.span() },
            id: table.optional("id", Item::field),
            after: table.optional("after", texts).unwrap_or_default(),
            device: table.optional("device", Item::quoted),
            stream: if row.takes_stream { table.optional("stream", Item::field) } else { None },
            when: table.optional("when", Item::formula),
            repeat: table.optional("repeat", Item::formula),
            loops: table.optional("for", loops).unwrap_or_default(),
            error: if row.can_fail { table.optional("error", outcomes) } else { None },
            verb: verb?,
        })
    })
}

/// Decodes what the step does. All keys are read before any `?`, so that all errors are reported.
fn verb(kind: VerbKind, item: &Item, table: &mut Table) -> Option<Verb> {
    match kind {
        VerbKind::Launch => {
            let (grid, block) = (table.optional("grid", extent), table.optional("block", extent));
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
        VerbKind::Copy => {
            let to = table.optional("to", Item::field);
            let blocking = table.optional("blocking", Item::formula);
            let rows = rows(table).map(Box::new);
            Some(Verb::Copy { from: item.field()?, to: to?, blocking, rows })
        }
        VerbKind::Fill => {
            let value = table.optional("value", Item::formula);
            let blocking = table.optional("blocking", Item::formula);
            Some(Verb::Fill { buffer: item.field()?, value: value?, blocking })
        }
        VerbKind::Save => {
            let to = table.optional("to", Item::field);
            Some(Verb::Save { buffer: item.field()?, to: to? })
        }
        VerbKind::Prefetch => {
            let to = table.optional("to", Item::quoted);
            Some(Verb::Prefetch { buffer: item.field()?, to: to? })
        }
        VerbKind::Exec => Some(Verb::Exec(Exec {
            env: table.optional("env", |item| item.named(variable)).unwrap_or_default(),
            exit: table.optional("exit", Item::formula),
            command: command(item)?,
        })),
        VerbKind::Call => Some(Verb::Call(Call {
            args: table.optional("args", |item| item.array(operand)),
            returns: table.optional("returns", Item::field),
            at: table.optional("at", Item::field),
            function: item.field()?,
        })),
        VerbKind::Alloc => item.field().map(Verb::Alloc),
        VerbKind::Free => item.field().map(Verb::Free),
        VerbKind::Wait => item.field().map(Verb::Wait),
        VerbKind::Group => entries(item, decode).map(Verb::Group),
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
