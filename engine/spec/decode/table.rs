//! Reads a TOML table that has a fixed set of keys, and reports each key that is missing or unused.

use toml::de::DeTable;

use super::item::{Decoding, Item};
use crate::diagnostic::{Code, Diagnostic, Span, did_you_mean, nearest, one_of};
use crate::spec::hints::equivalent_keys;
use crate::spec::keys::{ALL, TOP};
use crate::spec::schema::KeyTable;

/// Limits the unknown keys reported: another tool's TOML may have many, and suggestions take time.
const MAX_REPORTED: usize = 100;

pub struct Table<'a> {
    decoding: &'a Decoding<'a>,
    known: &'static KeyTable,
    span: Span,
    untaken: Vec<Item<'a>>,
    /// The key that decides which other keys are allowed, such as a step's `launch` or `copy`.
    chosen: Option<&'a str>,
    /// Whether that key is missing, so that no other key can be called misplaced.
    undecided: bool,
    /// For each requirement that is not met, the keys that would meet it.
    missing: Vec<Vec<&'static str>>,
}

impl<'a> Table<'a> {
    pub fn read<T>(
        decoding: &'a Decoding<'a>,
        table: &'a DeTable<'a>,
        span: Span,
        known: &'static KeyTable,
        read: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let untaken = Item::all_of(decoding, table);
        let missing = Vec::new();
        let mut table =
            Self { decoding, known, span, untaken, chosen: None, undecided: false, missing };
        let value = read(&mut table);
        table.report_the_rest();
        value
    }

    pub fn take(&mut self, key: &'static str) -> Option<Item<'a>> {
        debug_assert!(self.known.has(key), "`{key}` is not listed in `keys`");
        let position = self.untaken.iter().position(|item| item.key == key)?;
        Some(self.untaken.remove(position))
    }

    pub fn optional<T>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(&Item<'a>) -> Option<T>,
    ) -> Option<T> {
        read(&self.take(key)?)
    }

    pub fn required<T>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(&Item<'a>) -> Option<T>,
    ) -> Option<T> {
        self.need(&[key]);
        self.optional(key, read)
    }

    pub fn has_any(&self, keys: &[&str]) -> bool {
        self.untaken.iter().any(|item| keys.contains(&item.key))
    }

    /// Requires at least one of `keys`.
    pub fn need(&mut self, keys: &[&'static str]) {
        if !self.has_any(keys) {
            self.missing.push(keys.to_vec());
        }
    }

    /// Takes the one of `keys` that is here. A second is left, and so reported as misplaced.
    pub fn choose(&mut self, keys: &[&'static str]) -> Option<Item<'a>> {
        self.need(keys);
        let position = self.untaken.iter().position(|item| keys.contains(&item.key));
        let item = position.map(|position| self.untaken.remove(position));
        self.undecided = item.is_none();
        self.chosen = item.as_ref().map(|item| item.key);
        item
    }

    fn report_the_rest(mut self) {
        for item in std::mem::take(&mut self.untaken).into_iter().take(MAX_REPORTED) {
            if let Some(error) = self.error_for_untaken(&item) {
                self.decoding.report(error);
            }
        }
        for keys in &self.missing {
            let owner = self.chosen.map_or(self.known.title.to_owned(), |key| format!("`{key}`"));
            let error =
                Diagnostic::error(Code::SpecMissingKey, format!("{owner} needs {}", one_of(keys)));
            let help = if keys.len() == 1 { "add it to this table" } else { "add one of them" };
            self.decoding.report(error.at(&self.span).help(help));
        }
    }

    /// The error for a key that nothing took. A missing key that it misspells is not reported too.
    fn error_for_untaken(&mut self, item: &Item) -> Option<Diagnostic> {
        let (key, span, title) = (item.key, item.key_span(), self.known.title);

        if self.known.has(key) {
            let owner = self.chosen.unwrap_or_default();
            let message = format!("`{key}` does not go with `{owner}`");
            let error = Diagnostic::error(Code::SpecMisplacedKey, message);
            let help = match key {
                "abs" | "rel" | "ulp" | "rel_rms" => "a tolerance goes with a buffer's `equals`",
                _ => "remove it, or give it an entry of its own",
            };
            return (!self.undecided).then(|| error.at(&span).help(help));
        }
        let usual = equivalent_keys(key).iter().filter(|usual| self.known.has(usual));
        let usual = Vec::from_iter(usual.copied());
        let meant = usual.first().copied().or(nearest(key, self.known.names()));
        self.missing.retain(|keys| !meant.is_some_and(|meant| keys.contains(&meant)));
        let is_in_a_spec = ALL.iter().any(|it| it.title == title);
        let help = match ALL.iter().find(|it| is_in_a_spec && it.has(key)) {
            _ if !usual.is_empty() => format!("did you mean {}?", one_of(usual)),
            Some(home) if meant.is_none() && home.title == TOP.title => {
                format!("`{key}` belongs at the top of the file, above the first table")
            }
            Some(home) if meant.is_none() => format!("`{key}` belongs in {}", home.title),
            _ => did_you_mean(key, self.known.names()),
        };
        let error =
            Diagnostic::error(Code::SpecUnknownKey, format!("unknown key `{key}` in {title}"));
        Some(error.at(&span).help(help))
    }
}
