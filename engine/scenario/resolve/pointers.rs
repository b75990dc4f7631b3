//! Resolves the `init` of a buffer of pointers, and the variables behind `symbol` buffers.

use super::buffers::region_of;
use super::{Context, Modules, Result};
use crate::diagnostic::{Code, Diagnostic, Findings, counted};
use crate::expr::Value;
use crate::scenario::{Buffer, BufferId, Region, Symbol};
use crate::spec::{Argument, Field, List, Memory};

/// Each pointer is resolved separately, so more than this would be slow to plan.
const MAX_POINTERS: usize = 1 << 20;

/// What each element points to. Unless `is_listed`, a single entry is evaluated for each index `i`.
pub fn targets(
    context: Context,
    buffer: &Buffer,
    entries: &List<Field<Argument>>,
    is_listed: bool,
) -> Result<Vec<Option<Region>>> {
    let Buffer { label, len, device, .. } = buffer;
    if is_listed && entries.value.len() != *len {
        let given = counted(entries.value.len(), "element");
        let message = format!("this has {given}, but `{label}` takes {len}");
        let error = Diagnostic::error(Code::PlanLength, message);
        return Err(error.at(&entries.span).help("make the lengths agree"));
    }
    if *len > MAX_POINTERS {
        let message = format!("an `init` may hold {MAX_POINTERS} pointers");
        let help = "have a kernel write them";
        return Err(Diagnostic::error(Code::SpecLimit, message).at(&entries.span).help(help));
    }
    let target = |(index, entry): (i64, &Field<Argument>)| {
        let position = [("i", Value::Int(index))];
        let scope = context.scope(&position, Some(*device));
        let refuse = |message: String, help: &str| {
            Err(Diagnostic::error(Code::PlanArgument, message).at(&entry.span).help(help))
        };
        let region = match &*entry.get(&scope)? {
            Argument::Null => return Ok(None),
            Argument::Named(reference, _) => region_of(reference, &entry.span, &scope, false)?,
            _ => {
                let help = "write one like \"a\", \"a@i\" or \"a[4..8]\", or \"null\"";
                return refuse("a pointer's `init` is a buffer".to_owned(), help);
            }
        };
        match &context.buffers.buffers[region.buffer] {
            Buffer { memory: Memory::Host, label, .. } => {
                refuse(format!("`{label}` is host memory"), "a kernel needs it \"pinned\"")
            }
            _ => Ok(Some(region)),
        }
    };
    (0..).zip(entries.value.iter().cycle().take(*len)).map(target).collect()
}

/// Finds the variable of each `symbol` buffer in its module.
pub fn symbols(
    context: Context,
    modules: &mut Modules,
    errors: &mut Findings,
) -> Vec<(BufferId, Symbol)> {
    let mut symbols = Vec::new();
    for (name, entry) in &context.spec.buffers {
        let Some(symbol) = &entry.value.symbol else { continue };
        for id in context.buffers.copies_of(name) {
            let device = context.buffers.buffers[id].device;
            let scope = context.scope(&[], Some(device));
            let found = modules.find_variable(symbol, &entry.value.module, device, &scope);
            symbols.extend(errors.keep(found).map(|symbol| (id, symbol)));
        }
    }
    symbols
}
