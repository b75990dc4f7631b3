//! Writes one source file's record in lcov's format.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::{Reached, Source};
use crate::report::one_line;

pub fn write(out: &mut dyn Write, file: &Source) -> io::Result<()> {
    writeln!(out, "SF:{}", file.path.display())?;

    // Different defines may put one symbol on different lines, but lcov allows a symbol one line.
    let mut functions = BTreeMap::new();
    for &(line, symbol, entries) in &file.functions {
        let (_, total) = functions.entry(one_line(symbol)).or_insert((line, 0_u64));
        *total = total.saturating_add(entries);
    }
    functions.iter().try_for_each(|(name, (line, _))| writeln!(out, "FN:{line},{name}"))?;
    functions.iter().try_for_each(|(name, (_, count))| writeln!(out, "FNDA:{count},{name}"))?;
    write_totals(out, "FN", Reached::of(functions.values().map(|&(_, count)| count)))?;

    for branches in file.branches.chunk_by(|a, b| a.line == b.line) {
        for (block, branch) in branches.iter().enumerate() {
            let is_evaluated = branch.ways.iter().flatten().any(|&count| count > 0);
            for (way, count) in branch.ways.iter().enumerate() {
                let Some(count) = count else { continue };
                let taken = if is_evaluated { count.to_string() } else { "-".to_owned() };
                writeln!(out, "BRDA:{},{block},{},{taken}", branch.line, 2 * block + way)?;
            }
        }
    }
    write_totals(out, "BR", file.branches_reached())?;

    file.lines.iter().try_for_each(|(line, count)| writeln!(out, "DA:{line},{count}"))?;
    write_totals(out, "L", file.lines_reached())?;
    writeln!(out, "end_of_record")
}

fn write_totals(
    out: &mut dyn Write,
    tag: &str,
    Reached { reached, all }: Reached,
) -> io::Result<()> {
    writeln!(out, "{tag}F:{all}\n{tag}H:{reached}")
}
