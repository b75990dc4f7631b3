//! Reads one TOML value as the type that its key takes. A failure is reported, and gives `None`.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

use toml::de::{DeTable, DeValue};

use super::table::Table;
use crate::diagnostic::{Code, Diagnostic, Origin, Span, Spanned, did_you_mean};
use crate::expr::Value;
use crate::spec::keys::{BUFFER, MODULE};
use crate::spec::schema::KeyTable;
use crate::spec::{Constant, Field, Formula, List, Named, Parse, SourceFile, Text, count_of};

/// The file being decoded, and all that is wrong with it so far.
pub struct Decoding<'a> {
    pub file: &'a SourceFile,
    pub errors: RefCell<Vec<Diagnostic>>,
}

impl Decoding<'_> {
    pub fn span(&self, range: Range<usize>) -> Span {
        Span::new(&self.file.path, range)
    }

    pub fn report(&self, error: Diagnostic) {
        self.errors.borrow_mut().push(error);
    }
}

/// A TOML key and its value, with their places in the file.
#[derive(Clone)]
pub struct Item<'a> {
    decoding: &'a Decoding<'a>,
    pub key: &'a str,
    key_range: Range<usize>,
    range: Range<usize>,
    pub value: &'a DeValue<'a>,
}

impl<'a> Item<'a> {
    pub fn all_of(decoding: &'a Decoding<'a>, table: &'a DeTable<'a>) -> Vec<Self> {
        let items = table.iter().map(|(key, value)| {
            let (key_range, range) = (key.span(), value.span());
            Self { decoding, key: key.get_ref(), key_range, range, value: value.get_ref() }
        });
        items.collect()
    }

    pub fn span(&self) -> Span {
        self.decoding.span(self.range.clone())
    }

    pub fn key_span(&self) -> Span {
        self.decoding.span(self.key_range.clone())
    }

    pub fn fail<T>(&self, error: Diagnostic) -> Option<T> {
        self.decoding.report(error);
        None
    }

    pub fn refuse<T>(&self, message: impl Into<String>, help: impl Into<String>) -> Option<T> {
        self.fail(Diagnostic::error(Code::SpecValue, message).at(&self.span()).help(help))
    }

    pub fn mistyped<T>(&self, wanted: &str) -> Option<T> {
        let found = match self.value {
            DeValue::String(_) => "a string",
            DeValue::Integer(_) | DeValue::Float(_) => "a number",
            DeValue::Boolean(_) => "a boolean",
            DeValue::Datetime(_) => "a date",
            DeValue::Array(_) => "an array",
            DeValue::Table(_) => "a table",
        };
        let message = format!("`{}` takes {wanted}, but this is {found}", self.key);
        let written = &self.decoding.file.text[self.range.clone()];
        let help = match wanted {
            "a table" if written.starts_with("[[") && written.contains(self.key) => {
                "head it with one pair of brackets, not two".to_owned()
            }
            "an array" => format!("put it in brackets: `{} = [...]`", self.key),
            _ => format!("write {wanted} here"),
        };
        self.refuse(message, help)
    }

    /// Where a string's text is in the file, without its quotes, for errors that point inside it.
    fn origin(&self, text: &str) -> Origin {
        let written = &self.decoding.file.text[self.range.clone()];
        let quotes =
            if written.starts_with("'''") || written.starts_with("\"\"\"") { 3 } else { 1 };
        let end = written.len().saturating_sub(quotes);
        let start = self.text_start() - self.range.start;
        if written.get(start..end) == Some(text) {
            Origin::Verbatim(self.decoding.span(self.range.start + start..self.range.start + end))
        } else {
            Origin::Rewritten(self.span())
        }
    }

    /// The string with the file's CRLF line ends as LF. A `\r` that is written as an escape stays.
    fn with_plain_line_ends<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let written = &self.decoding.file.text[self.range.clone()];
        let plain = written.contains("\r\n").then(|| written.replace("\r\n", "\n"));
        let value = plain.as_deref().and_then(|plain| DeValue::parse(plain).ok());
        let plain_text = value.as_ref().and_then(|value| value.get_ref().as_str());
        plain_text.map_or(text.into(), |text| text.to_owned().into())
    }

    /// The offset of a string's first character. TOML drops a newline after triple quotes.
    fn text_start(&self) -> usize {
        let written = &self.decoding.file.text[self.range.clone()];
        let inner = match written.strip_prefix("'''").or(written.strip_prefix("\"\"\"")) {
            Some(rest) => rest.strip_prefix('\n').or(rest.strip_prefix("\r\n")).unwrap_or(rest),
            None => written.get(1..).unwrap_or_default(),
        };
        self.range.end - inner.len()
    }

    /// The line that a string's text starts on, counting from 1.
    pub fn first_line(&self) -> usize {
        self.decoding.file.text[..self.text_start()].matches('\n').count() + 1
    }

    pub fn field<T: Parse>(&self) -> Option<Field<T>> {
        let DeValue::String(text) = self.value else { return self.mistyped("a string") };
        let text = &self.with_plain_line_ends(text);
        Field::new(text, &self.origin(text)).map_or_else(|error| self.fail(error), Some)
    }

    /// A plain string, for the files in which `${}` means nothing.
    pub fn text(&self) -> Option<String> {
        match self.value {
            DeValue::String(text) if text.contains('\0') => {
                self.refuse("this holds a NUL", "remove it")
            }
            DeValue::String(text) => Some(self.with_plain_line_ends(text).into_owned()),
            _ => self.mistyped("a string"),
        }
    }

    pub fn filled_text(&self) -> Option<String> {
        let text = self.text()?;
        match text.trim().is_empty() {
            true => self.refuse(format!("`{}` is empty", self.key), "fill it in"),
            false => Some(text),
        }
    }

    /// A path, which is relative to the folder of the file that holds it.
    pub fn path(&self) -> Option<PathBuf> {
        Some(self.decoding.file.path.with_file_name("").join(self.filled_text()?))
    }

    pub fn paths(&self) -> Option<Vec<PathBuf>> {
        self.list(Self::path).map(|list| list.value)
    }

    pub fn flag(&self) -> Option<bool> {
        self.value.as_bool().or_else(|| self.mistyped("`true` or `false`"))
    }

    pub fn count(&self, allowed: RangeInclusive<usize>) -> Option<usize> {
        let value = self.scalar("a whole number")?;
        let count = count_of(&value, &self.span()).ok().filter(|count| allowed.contains(count));
        count.or_else(|| {
            let help =
                format!("write a whole number from {} to {}", allowed.start(), allowed.end());
            self.refuse(format!("`{}` cannot be {value}", self.key), help)
        })
    }

    /// The meaning of a string that must be one of `words`.
    pub fn word<T: Clone>(&self, words: &[(impl AsRef<str>, T)]) -> Option<T> {
        let text = self.text()?;
        let found = words.iter().find(|(word, _)| word.as_ref() == text);
        found.map(|(_, meaning)| meaning.clone()).or_else(|| {
            let help = did_you_mean(&text, words.iter().map(|(word, _)| word.as_ref()));
            self.refuse(format!("unknown {} `{text}`", self.key), help)
        })
    }

    /// The key as text that may have a `${}`, for a table such as `lines`.
    pub fn key_text(&self) -> Option<Text> {
        let origin = Origin::Rewritten(self.key_span());
        Field::new(self.key, &origin).map_or_else(|error| self.fail(error), Some)
    }

    /// A string, or a number or boolean as if it were in quotes.
    pub fn quoted<T: Parse>(&self) -> Option<Field<T>> {
        if self.value.is_str() {
            return self.field();
        }
        let text = self.scalar("a string or a number")?.to_string();
        let origin = Origin::Rewritten(self.span());
        Field::new(&text, &origin).map_or_else(|error| self.fail(error), Some)
    }

    /// A number or a boolean. `wanted` describes all that the key takes, for the error.
    pub fn scalar(&self, wanted: &str) -> Option<Value> {
        let value = match self.value {
            DeValue::Boolean(value) => Some(Value::Bool(*value)),
            DeValue::Integer(digits) => i64::from_str_radix(digits.as_str(), digits.radix())
                .map(Value::Int)
                .or_else(|_| u64::from_str_radix(digits.as_str(), digits.radix()).map(Value::Uint))
                .ok(),
            DeValue::Float(digits) => (digits.as_str().parse().ok())
                .filter(|value: &f64| !value.is_infinite() || digits.as_str().ends_with("inf"))
                .map(Value::F64),
            _ => return self.mistyped(wanted),
        };
        value.or_else(|| self.refuse("this number does not fit in 64 bits", "use a smaller one"))
    }

    pub fn formula(&self) -> Option<Formula> {
        if self.value.is_str() {
            return self.field().map(Formula::Written);
        }
        let value = self.scalar("a number, a boolean or an expression in quotes")?;
        Some(Formula::Literal(value, self.span()))
    }

    pub fn constant(&self) -> Option<Constant> {
        match self.value {
            DeValue::String(_) => self.field().map(Constant::Text),
            DeValue::Array(_) => self.array(Self::constant).map(|list| Constant::Array(list.value)),
            DeValue::Table(_) => self.named(Self::constant).map(Constant::Table),
            _ => self.scalar("a number, a boolean, text or an array").map(Constant::Scalar),
        }
    }

    /// An array. Every entry is read even after one fails, so that all errors are reported.
    pub fn array<T>(&self, read: impl Fn(&Self) -> Option<T>) -> Option<List<T>> {
        let DeValue::Array(entries) = self.value else { return self.mistyped("an array") };
        let entries = Vec::from_iter(entries.iter().map(|entry| {
            read(&Self { range: entry.span(), value: entry.get_ref(), ..self.clone() })
        }));
        Some(Spanned::new(entries.into_iter().collect::<Option<_>>()?, self.span()))
    }

    /// An array, or one entry without the brackets.
    pub fn list<T>(&self, read: impl Fn(&Self) -> Option<T>) -> Option<List<T>> {
        if self.value.is_array() {
            return self.array(read);
        }
        Some(Spanned::new(vec![read(self)?], self.span()))
    }

    pub fn filled_list<T>(&self, read: impl Fn(&Self) -> Option<T>) -> Option<List<T>> {
        let list = self.list(read)?;
        if list.value.is_empty() {
            return self.refuse(format!("`{}` is empty", self.key), "add an entry, or remove it");
        }
        Some(list)
    }

    /// Reads a table whose keys are names that the user chooses, such as `[buffers]`.
    pub fn named<T>(&self, read: impl Fn(&Self) -> Option<T>) -> Option<Named<T>> {
        let DeValue::Table(table) = self.value else { return self.mistyped("a table") };
        let entries: Vec<_> = Self::all_of(self.decoding, table)
            .iter()
            .map(|item| Some((item.key.to_owned(), Spanned::new(read(item)?, item.key_span()))))
            .collect();
        entries.into_iter().collect()
    }

    /// Reads a table with a fixed set of keys, `known`. A key that `read` leaves is an error.
    pub fn table<T>(
        &self,
        known: &'static KeyTable,
        read: impl FnOnce(&mut Table<'a>) -> Option<T>,
    ) -> Option<T> {
        let DeValue::Table(table) = self.value else {
            let named = [(MODULE.title, "modules"), (BUFFER.title, "buffers")];
            return match named.iter().find(|(title, _)| *title == known.title) {
                Some((title, header)) if known.has(self.key) => self.refuse(
                    format!("`{}` is a key of {title}, and this one has no name", self.key),
                    format!("head its keys `[{header}.NAME]`, with a name of your choice"),
                ),
                _ => self.mistyped("a table"),
            };
        };
        Table::read(self.decoding, table, self.span(), known, read)
    }
}
