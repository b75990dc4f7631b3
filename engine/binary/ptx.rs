//! Reads the declarations in PTX, NVIDIA's portable assembly.

use super::elf::is_toolchain_variable;
use super::error::{BinaryError, Result, damaged};
use super::limits::Budget;
use super::model::{Argument, Entry, Format, KernelInfo};
use crate::target::Architecture;

/// The words, strings and punctuation of PTX, without its comments. A word keeps its dots, so the
/// directive `.global` is not found in `ld.global.f32`.
#[derive(Clone)]
struct Tokens<'a>(&'a [u8]);

impl<'a> Tokens<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self(text(bytes))
    }

    /// The position just after the first `end` from `start` on, or else the end of the text.
    fn through(&self, start: usize, end: &[u8]) -> usize {
        let found = self.0[start..].windows(end.len()).position(|window| window == end);
        found.map_or(self.0.len(), |at| start + at + end.len())
    }

    fn expect(&mut self) -> Result<&'a str> {
        self.next().ok_or(BinaryError::Truncated("a declaration in the PTX"))
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$%.".contains(byte);
        loop {
            self.0 = self.0.trim_ascii_start();
            let (length, is_comment) = match self.0 {
                [] => return None,
                [b'/', b'/', ..] => (self.through(2, b"\n"), true),
                [b'/', b'*', ..] => (self.through(2, b"*/"), true),
                [b'"', ..] => (self.through(1, b"\""), false),
                rest => (rest.iter().take_while(|byte| in_word(byte)).count().max(1), false),
            };
            let token;
            (token, self.0) = self.0.split_at(length);
            if !is_comment {
                return Some(str::from_utf8(token).unwrap_or("?"));
            }
        }
    }
}

/// The part that the driver reads: all before the first NUL.
pub fn text(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

pub fn is_ptx(bytes: &[u8]) -> bool {
    Tokens::new(bytes).next() == Some(".version")
}

/// The major and minor version of the language.
pub fn version(bytes: &[u8]) -> Result<[u16; 2]> {
    let parse = || {
        let (major, minor) = Tokens::new(bytes).nth(1)?.split_once('.')?;
        Some([major.parse().ok()?, minor.parse().ok()?])
    };
    parse().filter(|_| is_ptx(bytes)).ok_or_else(|| damaged("the PTX does not state its version"))
}

pub fn read(bytes: &[u8], budget: &mut Budget) -> Result<Entry> {
    version(bytes)?;
    let mut tokens = Tokens::new(bytes);
    let (mut target, mut kernels) = (None, Vec::new());
    let (mut has_writable_variables, mut prints) = (false, false);
    let mut depth = 0_usize;
    // The last `.entry`. It becomes a kernel only if a body follows, and not a semicolon.
    let mut declared = None;
    while let Some(token) = tokens.next() {
        match token {
            ".target" => target = target.or(Architecture::parse(tokens.expect()?)),
            ".entry" => {
                let symbol = tokens.expect()?;
                declared = Some(KernelInfo::new(symbol, parameters(&mut tokens, budget)?, budget)?);
            }
            _ if token == ".global" || token.starts_with(".global.") => {
                let name = tokens.find(|word| !word.starts_with(|c| matches!(c, '.' | '0'..='9')));
                has_writable_variables |= !name.is_some_and(is_toolchain_variable);
            }
            // Between a kernel's parameters and its body, only a pragma has a semicolon.
            ".pragma" => _ = tokens.find(|&token| token == ";"),
            "vprintf" => prints = true,
            ";" => declared = None,
            "{" => {
                kernels.extend(declared.take());
                depth += 1;
            }
            "}" => {
                depth = depth.checked_sub(1).ok_or_else(|| damaged("the PTX has a stray `}`"))?
            }
            _ => {}
        }
    }
    if depth > 0 || declared.is_some() {
        return Err(BinaryError::Truncated("a function in the PTX"));
    }
    let target = target.ok_or_else(|| damaged("the PTX does not state its target"))?;
    let target = Architecture { is_ptx: true, ..target }.into();
    let entry = Entry::opaque(target, Format::Ptx, text(bytes).len());
    Ok(Entry { kernels, has_writable_variables, prints, ..entry })
}

/// Reads a list such as `(.param .u64 .ptr a, .param .align 8 .b8 b[24])`, if one is next.
fn parameters(tokens: &mut Tokens, budget: &mut Budget) -> Result<Vec<Argument>> {
    let mut arguments: Vec<Argument> = Vec::new();
    if tokens.clone().next() != Some("(") {
        return Ok(arguments);
    }
    tokens.next();
    while tokens.clone().next() != Some(")") {
        let (size, alignment, pointer) = parameter(tokens)?;
        let end = arguments.last().map_or(0, |last| last.offset + last.size);
        arguments.push(Argument::new(end.next_multiple_of(alignment), size, pointer, budget)?);
    }
    Ok(arguments)
}

/// One parameter's size and alignment, and whether it is a pointer.
fn parameter(tokens: &mut Tokens) -> Result<(usize, usize, Option<bool>)> {
    let unreadable = || damaged("a kernel's parameter in the PTX is unreadable");
    // No GPU takes as much as 64 KiB of parameters, so a valid size or alignment fits in a `u16`.
    let number = |word: &str| word.parse::<u16>().map(usize::from).map_err(|_| unreadable());
    let (mut width, mut count, mut alignment, mut pointer) = (None, 1, None, None);
    while tokens.clone().next() != Some(")") {
        match tokens.expect()? {
            "," => break,
            "[" => (count, pointer) = (number(tokens.expect()?)?, Some(false)),
            // After `.ptr`, `.align` describes what is pointed to, and not the parameter.
            ".align" if pointer.is_none() => alignment = Some(number(tokens.expect()?)?),
            word if word.starts_with('.') => {
                for directive in word.split('.') {
                    match directive.split_at_checked(1) {
                        Some(("p", "tr")) => pointer = Some(true),
                        Some((
                            kind @ ("b" | "s" | "u" | "f"),
                            bits @ ("8" | "16" | "32" | "64" | "128"),
                        )) => {
                            width = Some(number(bits)? / 8);
                            pointer = pointer.or((kind == "f").then_some(false));
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
    let width = width.ok_or_else(unreadable)?;
    Ok((width * count, alignment.unwrap_or(width).max(1), pointer))
}
