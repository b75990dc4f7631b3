//! Turns changes to tokens into edits to files, which keep all other text in its line and column.

use std::collections::HashMap;
use std::ops::Range;

use super::preprocess::Unit;

/// New text for some bytes of a file. The line breaks among those bytes are kept.
#[derive(Clone)]
pub struct Edit {
    pub bytes: Range<usize>,
    pub text: String,
}

/// Which tokens are kept, blanked or replaced.
pub struct Changes {
    is_kept: Vec<bool>,
    /// The text that replaces a token which is not kept.
    texts: HashMap<usize, String>,
}

impl Changes {
    pub fn new(is_kept: Vec<bool>) -> Self {
        Self { is_kept, texts: HashMap::new() }
    }

    pub fn keeps(&self, token: usize) -> bool {
        self.is_kept[token]
    }

    pub fn replace(&mut self, tokens: Range<usize>, text: String) {
        self.texts.insert(tokens.start, text);
        self.is_kept[tokens].fill(false);
    }

    /// Adds these changes to each file's `edits`. A use of a macro stays as written if its whole
    /// expansion is kept, and otherwise the kept part is written out. A use of `__COUNTER__` is
    /// always written out, since its value depends on the uses that are blanked.
    pub fn add_edits(&self, unit: &Unit, edits: &mut [Vec<Edit>]) {
        let mut start = 0;
        for group in unit.tokens.chunk_by(|one, next| one.origins.start == next.origins.start) {
            let tokens = start..start + group.len();
            start = tokens.end;
            let end = group.iter().map(|token| token.origins.end).max().unwrap_or(0);
            let counted_before = |origin| unit.counted.partition_point(|&counted| counted < origin);
            let counts = counted_before(end) > counted_before(group[0].origins.start);
            if !counts && tokens.clone().all(|at| self.is_kept[at]) {
                continue;
            }
            let mut text = Vec::from_iter(tokens.filter_map(|at| match self.is_kept[at] {
                true => Some(&*unit.tokens[at].text),
                false => self.texts.get(&at).map(String::as_str),
            }))
            .join(" ");
            if !text.is_empty() && group.len() > 1 && !group[0].follows_space {
                text.insert(0, ' ');
            }
            for origin in &unit.origins[group[0].origins.start..end] {
                let edit = Edit { bytes: origin.bytes.clone(), text: std::mem::take(&mut text) };
                edits[origin.place.file].push(edit);
            }
        }
    }
}

/// Applies edits. Where new text is longer than the old, it takes up the blanks that follow it.
pub fn apply(text: &[u8], mut edits: Vec<Edit>) -> Vec<u8> {
    edits.sort_by_key(|edit| edit.bytes.start);
    let mut writer =
        Writer { bytes: Vec::with_capacity(text.len()), excess: 0, has_closed_up: false };
    let mut done = 0;
    for Edit { bytes, text: new } in edits {
        if bytes.start < done {
            continue;
        }
        writer.copy(&text[done..bytes.start]);
        writer.put(new.as_bytes());
        writer.excess += new.len();
        text[bytes.clone()].iter().for_each(|&byte| writer.blank(byte));
        done = bytes.end;
    }
    writer.copy(&text[done..]);
    writer.bytes
}

struct Writer {
    bytes: Vec<u8>,
    /// How far the line has been pushed to the right.
    excess: usize,
    /// Whether a space that may have separated two tokens has just been dropped.
    has_closed_up: bool,
}

impl Writer {
    fn blank(&mut self, byte: u8) {
        match byte {
            b'\n' | b'\r' => self.copy(&[byte]),
            _ if self.excess > 0 => self.excess -= 1,
            _ => self.put(b" "),
        }
    }

    fn copy(&mut self, text: &[u8]) {
        let spare = text.iter().take(self.excess).take_while(|&&byte| byte == b' ').count();
        self.excess -= spare;
        self.has_closed_up |= spare > 0;
        self.put(&text[spare..]);
    }

    /// Appends `text`, after a space if it could otherwise join the token before it.
    fn put(&mut self, text: &[u8]) {
        let Some(first) = text.first() else { return };
        let is_close = std::mem::take(&mut self.has_closed_up) || self.excess > 0;
        if is_close && !first.is_ascii_whitespace() && !b";,)[".contains(first) {
            self.bytes.push(b' ');
            self.excess += 1;
        }
        self.bytes.extend(text);
        if text.contains(&b'\n') {
            self.excess = 0;
        }
    }
}
