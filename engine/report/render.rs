//! Renders a diagnostic, with its source or as plain text, and makes users' text safe to print.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::ops::Range;
use std::path::Path;

use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, NamedSource, ThemeStyles};

use super::sources::Sources;
use crate::diagnostic::{Diagnostic, Severity, Span, Spanned};

/// A place on or next to a line longer than this is shown as `file:line`, without its source.
const MAX_QUOTED_BYTES: usize = 1000;

/// The user's text with its control characters spelt out, so that it cannot drive the terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' | '\t' => shown.push(character),
            _ if is_unprintable(character) => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown
}

/// As [`printable`], but also escapes line breaks, which in a list would look like a new entry.
pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n")
}

/// Control characters, those that change the direction of text, and two that XML forbids.
fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// Source text with `?` for each byte of an unprintable character, so that spans still fit.
fn printable_source(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        let is_layout = matches!(character, '\n' | '\t') || text[at..].starts_with("\r\n");
        match is_unprintable(character) && !is_layout {
            true => shown += &"?".repeat(character.len_utf8()),
            false => shown.push(character),
        }
    }
    shown
}

/// Writes a diagnostic to stderr.
pub fn print_diagnostic(diagnostic: &Diagnostic) {
    _ = anstream::stderr().write_all(with_source(diagnostic, Sources(&[])).as_bytes());
}

/// The diagnostic as plain text, with places as `file:line`.
pub fn plain(diagnostic: &Diagnostic, sources: Sources) -> String {
    let mut text = diagnostic.message.clone();
    for Spanned { value: label, span } in &diagnostic.related {
        let line = format!("{}: {label}", sources.place(span));
        if !text.contains(&line) {
            text += &format!("\n{line}");
        }
    }
    text.extend(diagnostic.help.iter().map(|help| format!("\nhelp: {help}")));
    text
}

/// The diagnostic with its source lines, in colour. The output stream strips colour if need be.
pub fn with_source(diagnostic: &Diagnostic, sources: Sources) -> String {
    let primary = diagnostic.span.iter().map(|span| (span, None));
    let related = diagnostic.related.iter().map(|related| (&related.span, Some(&*related.value)));
    let places: Vec<_> = primary.chain(related).collect();
    let files: indexmap::IndexSet<&Path> = places.iter().map(|(span, _)| &*span.file).collect();
    let mut views = files.into_iter().map(|file| View::of(file, &places, sources));

    let mut view = views.next().unwrap_or_default();
    view.message = printable(&diagnostic.message) + &view.message;
    view.code = Some(diagnostic.code.to_string());
    view.help = diagnostic.help.as_deref().map(printable);
    view.severity = Some(match diagnostic.severity {
        Severity::Error => miette::Severity::Error,
        Severity::Warning => miette::Severity::Warning,
        Severity::Note => miette::Severity::Advice,
    });
    view.others = views
        .map(|other| View {
            message: format!("in {}{}", other.name, other.message),
            severity: view.severity,
            ..other
        })
        .collect();

    let theme = GraphicalTheme { styles: ThemeStyles::ansi(), ..GraphicalTheme::unicode() };
    let handler = GraphicalReportHandler::new_themed(theme).with_links(false);
    let handler = handler.with_wrap_lines(std::io::stdout().is_terminal()).with_width(100);
    let mut text = String::new();
    match handler.with_break_words(false).render_report(&mut text, &view) {
        Ok(()) => text,
        Err(_) => printable(&plain(diagnostic, sources)) + "\n",
    }
}

/// The part of a diagnostic that is in one file, in the form that miette renders.
#[derive(Debug, Default, thiserror::Error)]
#[error("{message}")]
struct View {
    name: String,
    message: String,
    code: Option<String>,
    help: Option<String>,
    severity: Option<miette::Severity>,
    source_code: Option<NamedSource<String>>,
    labels: Vec<LabeledSpan>,
    others: Vec<View>,
}

impl View {
    fn of(file: &Path, places: &[(&Span, Option<&str>)], sources: Sources) -> Self {
        let text = printable_source(&sources.text(file));
        let mut view = Self { name: one_line(&file.to_string_lossy()), ..Self::default() };
        for &(span, label) in places.iter().filter(|(span, _)| *span.file == *file) {
            match (quotable(&text, &span.range), label.map(printable)) {
                (Some(range), None) => {
                    view.labels.push(LabeledSpan::new_primary_with_span(None, range))
                }
                (Some(range), label) => view.labels.push(LabeledSpan::new_with_span(label, range)),
                (None, label) => {
                    let label = label.map(|label| format!(": {label}")).unwrap_or_default();
                    view.message += &format!("\nat {}:{}{label}", view.name, span.line_in(&text));
                }
            }
        }
        view.source_code = Some(NamedSource::new(&view.name, text));
        view
    }
}

/// The first line of `range`. `None` if it is `0..0`, is outside `text`, or is near a long line.
fn quotable(text: &str, range: &Range<usize>) -> Option<Range<usize>> {
    let first_line = text.get(range.clone())?.lines().next().unwrap_or_default();
    let (before, after) = text.split_at(range.start);
    let mut nearby = before.rsplit('\n').take(2).chain(after.split('\n').take(2));
    let is_quotable = range.end > 0 && nearby.all(|line| line.len() <= MAX_QUOTED_BYTES);
    is_quotable.then(|| range.start..range.start + first_line.len())
}

impl miette::Diagnostic for View {
    fn code(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(self.code.as_ref()?))
    }

    fn severity(&self) -> Option<miette::Severity> {
        self.severity
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(self.help.as_ref()?))
    }

    fn source_code(&self) -> Option<&dyn miette::SourceCode> {
        Some(self.source_code.as_ref()?)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        (!self.labels.is_empty()).then(|| Box::new(self.labels.iter().cloned()) as _)
    }

    fn related(&self) -> Option<Box<dyn Iterator<Item = &dyn miette::Diagnostic> + '_>> {
        let others = self.others.iter().map(|other| other as &dyn miette::Diagnostic);
        (!self.others.is_empty()).then(|| Box::new(others) as _)
    }
}
