//! Lists the lines and branches that never ran, with their source text.

use super::Source;
use crate::report::one_line;

/// The most entries that are shown for a file, and characters for a line.
const LISTED: usize = 40;
const WIDTH: usize = 80;

struct Entry {
    line: u32,
    /// The text after the line's number: `:column` for a branch, or `-last` for a range of lines.
    extent: String,
    verdict: &'static str,
}

/// The list of unreached code as text, which is empty if everything was reached.
pub fn describe(files: &[Source]) -> String {
    let rows: Vec<_> = files.iter().flat_map(rows).collect();
    let width = rows.iter().map(|(place, _)| place.chars().count()).max().unwrap_or(0);
    rows.iter().map(|(place, rest)| format!("  {place:width$}  {rest}\n")).collect()
}

/// A file's rows: the place of each, and the text that follows it.
fn rows(file: &Source) -> Vec<(String, String)> {
    let mut entries = runs_of_lines(file);
    entries.extend(branches(file));
    entries.sort_by_key(|entry| entry.line);
    let others = entries.split_off(LISTED.min(entries.len())).len();

    let bytes = std::fs::read(file.path).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let text: Vec<&str> = text.lines().collect();
    let here = std::env::current_dir().unwrap_or_default();
    let path = one_line(&file.path.strip_prefix(here).unwrap_or(file.path).to_string_lossy());

    let row = |Entry { line, extent, verdict }| {
        let source = (line as usize).checked_sub(1).and_then(|index| text.get(index));
        let source = excerpt(source.unwrap_or(&""));
        (format!("{path}:{line}{extent}"), format!("{verdict:11}  {source}"))
    };
    let more = (others > 0).then(|| (path.clone(), format!("and {others} more")));
    entries.into_iter().map(row).chain(more).collect()
}

fn runs_of_lines(file: &Source) -> Vec<Entry> {
    let lines: Vec<(u32, u64)> = file.lines.iter().map(|(&line, &count)| (line, count)).collect();
    let starts_function = |line| file.functions.iter().any(|&(start, ..)| start == line);
    let runs = lines.chunk_by(|a, b| (a.1, b.1) == (0, 0) && !starts_function(b.0));
    let entry = |run: &[(u32, u64)]| {
        let last = run[1..].last().map(|(last, _)| format!("-{last}"));
        Entry { line: run[0].0, extent: last.unwrap_or_default(), verdict: "never ran" }
    };
    runs.filter(|run| run[0].1 == 0).map(entry).collect()
}

/// The branches with a side that was never taken. A line that never ran is listed already.
fn branches<'a>(file: &'a Source) -> impl Iterator<Item = Entry> + 'a {
    let on_lines_that_ran = file.branches.iter().filter(|it| file.lines.get(&it.line) != Some(&0));
    on_lines_that_ran.filter_map(|branch| {
        let verdict = match branch.ways {
            [Some(0), Some(0)] => "never ran",
            [Some(0), _] => "never true",
            [_, Some(0)] => "never false",
            _ => return None,
        };
        Some(Entry { line: branch.line, extent: format!(":{}", branch.column), verdict })
    })
}

fn excerpt(line: &str) -> String {
    let line = line.trim();
    match line.char_indices().nth(WIDTH) {
        Some((end, _)) => one_line(&line[..end]) + "...",
        None => one_line(line),
    }
}
