//! New inputs from old ones.

use std::ops::Range;

use crate::scenario::mix;

const MAX_INPUT_BYTES: usize = 64 << 10;

pub struct Mutator {
    state: u64,
    words: Vec<&'static str>,
    is_text: bool,
}

impl Mutator {
    pub fn new(seed: u64, words: Vec<&'static str>, is_text: bool) -> Self {
        Self { state: mix(seed), words, is_text }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        mix(self.state) as usize % bound.max(1)
    }

    /// `parent` with a few changes, some of them spliced in from `donor`.
    pub fn mutant(&mut self, parent: &[u8], donor: &[u8]) -> Vec<u8> {
        let mut bytes = parent.to_vec();
        // Most have one change, since the first fault hides the rest.
        let most = 1 + self.below(4);
        for _ in 0..=self.below(most) {
            let is_by_token = self.below(8) < if self.is_text { 7 } else { 2 };
            let (removed, added) = match is_by_token {
                true => self.text_edit(&bytes, donor),
                false => self.byte_edit(&bytes, donor),
            };
            bytes.splice(removed.start..removed.end.min(bytes.len()), added);
            bytes.truncate(MAX_INPUT_BYTES);
        }
        bytes
    }

    fn byte_edit(&mut self, bytes: &[u8], donor: &[u8]) -> (Range<usize>, Vec<u8>) {
        let (at, from) = (self.place(bytes), self.place(donor));
        match self.below(16) {
            0..4 => (at..at + 1, vec![self.below(256) as u8]),
            4..6 => (at..at + 1, vec![bytes.get(at).unwrap_or(&0) ^ 1 << self.below(8)]),
            // A size or an offset, at the edge of some width.
            6..11 => {
                let width = 2 << self.below(3);
                let edge = (1_u64 << self.below(8 * width)).wrapping_sub(self.below(3) as u64);
                (at..at + width, edge.to_le_bytes()[..width].to_vec())
            }
            11 => (at..at + 1 + self.below(8), Vec::new()),
            12..14 => (at..at + 16, donor[from..].iter().take(16).copied().collect()),
            14 => (at..bytes.len(), donor[from..].to_vec()),
            _ => (at..bytes.len(), Vec::new()),
        }
    }

    fn text_edit(&mut self, text: &[u8], donor: &[u8]) -> (Range<usize>, Vec<u8>) {
        let is_in_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        let is_in_line = |byte| byte != b'\n';
        let is_in_string = |byte| !b"\"'\n".contains(&byte);
        let (token, line) = (self.run(text, is_in_word), self.run(text, is_in_line));
        let word = self.below(self.words.len());
        let word = self.words[word].as_bytes().to_vec();
        match self.below(16) {
            0..4 => (token, word),
            4..6 => (token, text[self.run(text, is_in_word)].to_vec()),
            6 => (token, donor[self.run(donor, is_in_word)].to_vec()),
            7..9 => (token.start..token.start, word),
            9 => (token.end..token.end, word),
            10 => (self.run(text, is_in_string), donor[self.run(donor, is_in_string)].to_vec()),
            11 => (line.start..line.start, [&donor[self.run(donor, is_in_line)], b"\n"].concat()),
            12 => (line, Vec::new()),
            // From one word to another, which is often a whole clause.
            13 => {
                let (one, other) = (self.run(donor, is_in_word), self.run(donor, is_in_word));
                (token, donor[one.start.min(other.start)..one.end.max(other.end)].to_vec())
            }
            14 => (token.start..token.start, word.repeat(1 << self.below(10))),
            _ => {
                let (open, close) = [("(", ")"), ("[", "]"), ("{a=", "}")][self.below(3)];
                let depth = 1 << self.below(9);
                let [open, close] = [open, close].map(|bracket| bracket.repeat(depth));
                (token.clone(), [open.as_bytes(), &text[token], close.as_bytes()].concat())
            }
        }
    }

    /// Seldom in padding, where a change would test nothing.
    fn place(&mut self, bytes: &[u8]) -> usize {
        let mut tries = std::iter::repeat_with(|| self.below(bytes.len())).take(64);
        tries.find(|&at| !bytes[at..].starts_with(&[0; 16])).unwrap_or(0)
    }

    /// Some longest stretch of bytes that `belong`.
    fn run(&mut self, bytes: &[u8], belongs: impl Fn(u8) -> bool) -> Range<usize> {
        let at = self.place(bytes);
        let at = at + bytes[at..].iter().take_while(|&&byte| !belongs(byte)).count();
        let before = bytes[..at].iter().rev().take_while(|&&byte| belongs(byte)).count();
        at - before..at + bytes[at..].iter().take_while(|&&byte| belongs(byte)).count()
    }
}
