//! Decodes an entry of `[[expect]]`.

use super::{Item, Table, buffer};
use crate::diagnostic::Spanned;
use crate::spec::{
    Comparison, Expectation, Formula, List, Subject, Text, TextChecks, TextSource, keys,
};

pub fn decode(item: &Item) -> Option<Expectation> {
    item.table(&keys::EXPECT, |table| {
        let item = table.choose(keys::SUBJECTS)?;
        let subject = match item.key {
            "buffer" => values(&item, table),
            "that" => item.formula().map(Subject::That),
            _ => text(&item, table),
        };
        Some(Expectation {
            span: item.span(),
            device: table.optional("device", Item::quoted),
            when: table.optional("when", Item::formula),
            after: match item.key {
                "build" | "assembly" => None,
                _ => table.optional("after", Item::field),
            },
            subject: subject?,
        })
    })
}

fn values(subject: &Item, table: &mut Table) -> Option<Subject> {
    let buffer = subject.field();
    let check = table.choose(&["equals", "all"])?;
    if check.key == "all" {
        return Some(Subject::All { condition: check.formula()?, buffer: buffer? });
    }
    let comparison = Box::new(Comparison {
        abs: table.optional("abs", Item::formula),
        rel: table.optional("rel", Item::formula),
        ulp: table.optional("ulp", Item::formula),
        rel_rms: table.optional("rel_rms", Item::formula),
        unordered: table.optional("unordered", Item::formula),
    });
    Some(Subject::Equals { expected: buffer::data(&check)?, buffer: buffer?, comparison })
}

fn text(subject: &Item, table: &mut Table) -> Option<Subject> {
    let patterns = |item: &Item| item.filled_list(Item::field).map(|list| list.value);
    match subject.key {
        // A `file` needs no other key, since the file must at least exist.
        "file" => {}
        "build" => table.need(&["equals", "lines", "in_order", "absent", "fails"]),
        _ => table.need(&["equals", "lines", "in_order", "absent"]),
    }
    let lines = table.take("lines");
    let checks = TextChecks {
        equals: table.optional("equals", Item::field),
        others: table.optional("others", |item| match lines {
            Some(_) => item.formula(),
            None => item.refuse("`others` goes with `lines`", "add `lines`, or remove `others`"),
        }),
        lines: lines.and_then(|item| counted_lines(&item)),
        in_order: table.optional("in_order", patterns).unwrap_or_default(),
        absent: table.optional("absent", patterns).unwrap_or_default(),
    };
    let source = match subject.key {
        "output" => TextSource::Output(subject.field()?),
        "file" => TextSource::File(subject.field()?),
        "assembly" => TextSource::Assembly(subject.field()?),
        _ => TextSource::Build {
            fails: table.optional("fails", Item::formula),
            module: subject.field()?,
        },
    };
    Some(Subject::Text { source, checks: Box::new(checks) })
}

fn counted_lines(item: &Item) -> Option<List<(Text, Formula)>> {
    let lines = item.named(|line| Some((line.key_text()?, line.formula()?)))?;
    if lines.is_empty() {
        return item.refuse("`lines` is empty", "to expect no output, write `equals = \"\"`");
    }
    Some(Spanned::new(lines.into_values().map(|line| line.value).collect(), item.span()))
}
