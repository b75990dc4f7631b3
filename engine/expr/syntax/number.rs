//! Scans and parses number literals, with their suffixes and units.

use super::lexer::is_word;
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::expr::{Result, Value};

const UNITS: [(&str, u64); 4] =
    [("KiB", 1 << 10), ("MiB", 1 << 20), ("GiB", 1 << 30), ("TiB", 1 << 40)];

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// The length of the number that `text` starts with, suffix included.
pub fn length(text: &str) -> Option<usize> {
    if !starts_with_digit(text.strip_prefix('.').unwrap_or(text)) {
        return None;
    }
    let word_end = |from| text[from..].find(|c| !is_word(c)).map_or(text.len(), |n| from + n);
    let mut end = word_end(0);
    if radix(text).0 != 10 {
        return Some(end);
    }
    // In `0..8` and `a@1.init`, the point is not part of the number.
    if text[end..].starts_with('.') && !text[end..].starts_with("..") {
        let fraction = &text[end + 1..word_end(end + 1)];
        if matches!(fraction, "" | "f" | "F" | "e" | "E")
            || starts_with_digit(fraction.strip_prefix(['e', 'E']).unwrap_or(fraction))
        {
            end += 1 + fraction.len();
        }
    }
    if text[..end].ends_with(['e', 'E']) && text[end..].starts_with(['+', '-']) {
        end = word_end(end + 1);
    }
    Some(end)
}

fn radix(text: &str) -> (u32, &str) {
    match text.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ => (10, text),
    }
}

pub fn parse(written: &str, span: &Span) -> Result<Value> {
    let text = written.replace('_', "");
    let (radix, body) = radix(&text);
    let (digits, suffix) =
        body.split_at(body.find(|c: char| !c.is_digit(radix)).unwrap_or(body.len()));
    let parsed = if radix == 10 && suffix.starts_with(['.', 'e', 'E', 'f', 'F']) {
        float(body)
    } else {
        integer(digits, radix, suffix)
    };
    parsed.map_err(|(problem, help)| {
        Diagnostic::error(Code::ExprNumber, format!("`{written}` {problem}")).at(span).help(help)
    })
}

/// The message and the help for a bad literal.
type BadLiteral = (&'static str, &'static str);

const MALFORMED: BadLiteral = (
    "is not a number",
    "write it like `1_000`, `0xff`, `1ull`, `4MiB` (or KiB, GiB, TiB), `1.5`, `1.5f` or `1e-3`",
);

fn float(text: &str) -> Result<Value, BadLiteral> {
    let value = match text.strip_suffix(['f', 'F']) {
        Some(single) => single.parse().map(Value::F32),
        None => text.parse().map(Value::F64),
    };
    match value.map_err(|_| MALFORMED)? {
        Value::F32(f32::INFINITY) | Value::F64(f64::INFINITY) => {
            Err(("is too large for its type", "write `inf` for infinity"))
        }
        value => Ok(value),
    }
}

fn integer(digits: &str, radix: u32, suffix: &str) -> Result<Value, BadLiteral> {
    let unit = UNITS.iter().find(|(name, _)| *name == suffix);
    let (scale, unsigned) = match (unit, suffix.to_ascii_lowercase().as_str()) {
        _ if digits.is_empty() => return Err(MALFORMED),
        (Some((_, scale)), _) => (*scale, false),
        (None, "" | "l" | "ll") => (1, false),
        (None, "ul" | "ull") => (1, true),
        (None, "u") => {
            return Err((
                "would wrap at 32 bits in C, but integers here have 64",
                "drop the `u`, and write `u32(...)` around a result that must wrap",
            ));
        }
        _ => return Err(MALFORMED),
    };
    if radix == 10 && digits.len() > 1 && digits.starts_with('0') {
        return Err(("would be octal in C", "drop the leading zero, or write it in hex"));
    }
    let value = u64::from_str_radix(digits, radix).ok().and_then(|value| value.checked_mul(scale));
    let value = value.ok_or(("does not fit in 64 bits", "write it as a float, like `1e20`"))?;
    Ok(i64::try_from(value).ok().filter(|_| !unsigned).map_or(Value::Uint(value), Value::Int))
}
