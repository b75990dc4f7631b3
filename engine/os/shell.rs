//! Quotes text for a shell command.

use std::ffi::OsStr;
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;

/// Quotes `text` as one word on one line. Only unprintable bytes need bash's `$'...'`.
pub fn word(text: impl AsRef<OsStr>) -> String {
    let bytes = text.as_ref().as_bytes();
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-./=:,+@".contains(byte);
    if bytes.iter().all(|byte| (b' '..=b'~').contains(byte)) {
        let text = String::from_utf8_lossy(bytes);
        return match !bytes.is_empty() && bytes.iter().all(is_plain) {
            true => text.into_owned(),
            false => format!("'{}'", text.replace('\'', r"'\''")),
        };
    }
    let mut word = "$'".to_owned();
    for byte in bytes {
        _ = match is_plain(byte) {
            true => word.write_char(char::from(*byte)),
            false => write!(word, "\\x{byte:02x}"),
        };
    }
    word + "'"
}

pub fn words(all: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    Vec::from_iter(all.into_iter().map(word)).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_back_every_byte() {
        let every: Vec<u8> = (1..=255).collect();
        let texts: [&[u8]; 6] = [b"", b"a=b", b"it's $(true) `x` *", b"a\r\nb1", b"~", &every];
        let script = format!("printf '%s\\0' {}", words(texts.map(OsStr::from_bytes)));
        assert!(script.bytes().all(|byte| (b' '..=b'~').contains(&byte)));
        let output = std::process::Command::new("bash").args(["-c", &script]).output().unwrap();
        assert_eq!(output.stdout, [texts.join(&0), vec![0]].concat());
    }
}
