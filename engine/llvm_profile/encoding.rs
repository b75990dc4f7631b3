//! What LLVM's binary formats for profiles and mappings share.

use md5::{Digest, Md5};

/// How a profile and a mapping refer to a name: by the first half of its MD5.
pub fn digest(bytes: &[u8]) -> u64 {
    u128::from_le_bytes(Md5::digest(bytes).into()) as u64
}

/// Takes little-endian values off the front of a slice.
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn take(&mut self, len: u64) -> Option<&'a [u8]> {
        self.0.split_off(..usize::try_from(len).ok()?)
    }

    pub fn integer(&mut self, size: u64) -> Option<u64> {
        Some(self.take(size)?.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    pub fn leb128(&mut self) -> Option<u64> {
        let len = self.0.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1;
        let bytes = self.take(len as u64)?;
        Some(bytes.iter().rfold(0, |value, &byte| value << 7 | u64::from(byte & 0x7f)))
    }
}

pub fn push_leb128(bytes: &mut Vec<u8>, mut value: usize) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

pub fn push_words(bytes: &mut Vec<u8>, words: impl IntoIterator<Item = u64>) {
    bytes.extend(words.into_iter().flat_map(u64::to_le_bytes));
}

pub fn pad_to_word(bytes: &mut Vec<u8>) {
    bytes.resize(bytes.len().next_multiple_of(8), 0);
}
