//! Judges expectations on text: `equals`, `lines`, `in_order` and `absent`.

use indexmap::IndexMap;

use super::Result;
use crate::diagnostic::{Code, Diagnostic, Spanned, counted};
use crate::scenario::{CountedLines, Pattern, TextCheck, TextSource};
use crate::spec::{Channel, Word};

/// The most lines that are searched for a near miss, once a pattern has not been found.
const SEARCHED_LINES: usize = 4096;
const SHOWN_LINES: usize = 8;
const SHOWN_CHARACTERS: usize = 160;

pub fn judge_text(check: &TextCheck, output: &[u8]) -> Vec<Diagnostic> {
    let subject = &match &check.source.value {
        TextSource::Output(Channel::Both) => "the output".to_owned(),
        TextSource::Output(channel) => channel.name().to_owned(),
        TextSource::File(path) => format!("`{}`", path.file_name().unwrap_or_default().display()),
        TextSource::Build(_) => "the compiler's messages".to_owned(),
        TextSource::Assembly(_) => "the assembly".to_owned(),
    };
    let text = Text { subject, bytes: output, readable: &String::from_utf8_lossy(output) };
    let verdicts = [
        check.equals.as_ref().map_or(Ok(()), |expected| text.equals(expected)),
        check.lines.as_ref().map_or(Ok(()), |expected| text.lines(expected, check.others)),
        text.in_order(&check.in_order),
    ];
    let absences = check.absent.iter().map(|pattern| text.absent(pattern));
    verdicts.into_iter().chain(absences).filter_map(Result::err).collect()
}

struct Text<'a> {
    subject: &'a str,
    bytes: &'a [u8],
    readable: &'a str,
}

/// The line in quotes, cut short if it is long, with control characters made visible.
fn quote(line: &[u8]) -> String {
    let line = String::from_utf8_lossy(line);
    match line.char_indices().nth(SHOWN_CHARACTERS) {
        Some((cut, _)) => format!("{:?}...", &line[..cut]),
        None => format!("{line:?}"),
    }
}

fn with_endings(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

impl Text<'_> {
    fn equals(&self, expected: &Spanned<String>) -> Result<()> {
        let (mut wanted, mut found) =
            (with_endings(expected.value.as_bytes()), with_endings(self.bytes));
        let mut pairs = (1..).map(|number| (number, wanted.next(), found.next()));
        let Some((number, wanted, found)) = (pairs.find(|(_, a, b)| a != b || a.is_none()))
            .filter(|(_, wanted, found)| wanted != found)
        else {
            return Ok(());
        };
        let [wanted, found] = [wanted, found].map(|line| line.map_or("the end".to_owned(), quote));
        let both = format!("\n  expected {wanted}\n  got      {found}");
        let message = format!("{} differs at line {number}{both}", self.subject);
        let help = "white space counts, and so does the last line break";
        Err(Diagnostic::error(Code::ExpectText, message).at(&expected.span).help(help))
    }

    fn lines(&self, expected: &CountedLines, others: bool) -> Result<()> {
        let mut found: IndexMap<&[u8], usize> = IndexMap::new();
        for line in with_endings(self.bytes) {
            *found.entry(line.strip_suffix(b"\n").unwrap_or(line)).or_default() += 1;
        }
        let (mut faults, mut first_span) = (Vec::new(), None);
        for Spanned { value: (line, wanted), span } in &expected.value {
            let count = found.get_mut(line.as_bytes()).map_or(0, std::mem::take);
            if count != *wanted {
                faults.push((line.as_bytes(), *wanted, count));
                first_span.get_or_insert(span);
            }
        }
        let unlisted = found.into_iter().filter(|&(_, count)| count > 0 && !others);
        faults.extend(unlisted.map(|(line, count)| (line, 0, count)));
        if faults.is_empty() {
            return Ok(());
        }
        let mut message =
            format!("{} has the wrong count of {}", self.subject, counted(faults.len(), "line"));
        for (line, wanted, count) in faults.iter().take(SHOWN_LINES) {
            message += &format!("\n  expected {wanted}, got {count}: {}", quote(line));
        }
        let help = "white space counts; `others = true` allows lines that are not listed";
        let span = first_span.unwrap_or(&expected.span);
        Err(Diagnostic::error(Code::ExpectText, message).at(span).help(help))
    }

    fn in_order(&self, patterns: &[Pattern]) -> Result<()> {
        let mut position = 0;
        for pattern in patterns {
            let regex = pattern.compile()?;
            if let Some(found) = regex.find_at(self.readable, position) {
                position = found.end();
                continue;
            }
            let mut message =
                format!("{} is not in {}", quote(pattern.text.as_bytes()), self.subject);
            if position > 0 {
                message += &format!("\n  the search stood on {}", self.line_at(position - 1));
            }
            if let Some(offset) = self.nearest_line(pattern, position) {
                message += &format!("\n  the nearest is {}", self.line_at(offset));
            }
            let help = match regex.find(self.readable) {
                Some(found) => format!("it comes too early, on {}", self.line_at(found.start())),
                None if self.bytes.is_empty() => "nothing was printed there".to_owned(),
                None => "white space counts; put what varies in a `{{regex}}`".to_owned(),
            };
            return Err(Diagnostic::error(Code::ExpectText, message).at(&pattern.span).help(help));
        }
        Ok(())
    }

    /// The offset of the line, from `position` on, that is most like the pattern's literal text.
    fn nearest_line(&self, pattern: &Pattern, position: usize) -> Option<usize> {
        let pieces =
            pattern.text.split("{{").map(|piece| piece.rsplit("}}").next().unwrap_or(piece));
        let shorten = |text: &str| text.trim().chars().take(SHOWN_CHARACTERS).collect::<String>();
        let (wanted, mut next) = (shorten(&pieces.collect::<String>()), position);
        let scored =
            self.readable[position..].split_inclusive('\n').take(SEARCHED_LINES).map(|line| {
                next += line.len();
                (strsim::sorensen_dice(&wanted, &shorten(line)), next - line.len())
            });
        let best = scored.min_by(|(one, _), (other, _)| other.total_cmp(one));
        best.filter(|&(likeness, _)| likeness > 0.0 && !wanted.is_empty()).map(|(_, offset)| offset)
    }

    fn absent(&self, pattern: &Pattern) -> Result<()> {
        let Some(found) = pattern.compile()?.find(self.readable) else { return Ok(()) };
        let (pattern_text, place) = (quote(pattern.text.as_bytes()), self.line_at(found.start()));
        let message =
            format!("{pattern_text} must be absent from {}, and is on {place}", self.subject);
        let help = "find what prints it";
        Err(Diagnostic::error(Code::ExpectText, message).at(&pattern.span).help(help))
    }

    /// Describes the line that holds this offset, in the form `line 3, "text"`.
    fn line_at(&self, offset: usize) -> String {
        let before = self.readable.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        let line = self.readable.split('\n').nth(before).unwrap_or_default();
        format!("line {}, {}", before + 1, quote(line.as_bytes()))
    }
}
