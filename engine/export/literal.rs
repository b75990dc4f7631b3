//! Writes values and users' text as C++ literals and comments.

use std::fmt::Write;

use crate::element::{ElementType, WideType};
use crate::expr::Value;

/// A string literal of these bytes.
pub fn string(text: impl AsRef<[u8]>) -> String {
    let mut literal = "\"".to_owned();
    let mut last = 0;
    for &byte in text.as_ref() {
        _ = match byte {
            b'\n' => literal.write_str("\\n"),
            b'"' | b'\\' => write!(literal, "\\{}", char::from(byte)),
            // Two question marks could start a trigraph.
            b'?' if last == b'?' => literal.write_str("\\?"),
            b' '..=b'~' => literal.write_char(byte.into()),
            _ => write!(literal, "\\{byte:03o}"),
        };
        last = byte;
    }
    literal + "\""
}

/// An expression that converts to a `std::string_view` of `text`, even if that holds a NUL.
pub fn string_view(text: &str) -> String {
    match text.contains('\0') {
        true => format!("std::string_view({}, {})", string(text), text.len()),
        false => string(text),
    }
}

/// `text` as a one-line comment. It never ends in a backslash, which would swallow the next line.
pub fn comment(text: &str) -> String {
    let shown =
        text.chars().map(|c| if c.is_ascii_graphic() || c.is_alphanumeric() { c } else { ' ' });
    let line = shown.collect::<String>().replace("??/", "?? /");
    let end = if line.trim_end().ends_with('\\') { " ." } else { "" };
    format!("// {}{end}", line.trim_end()).trim_end().to_owned()
}

/// The type's name in the `Type` enum of `support/numbers.h`, such as `F32`.
pub fn tag(element: ElementType) -> String {
    element.to_string().to_uppercase()
}

/// The C++ type that expressions compute `element` in.
pub fn wide(element: ElementType) -> &'static str {
    match element.wide() {
        WideType::Bool => "bool",
        WideType::I64 => "int64_t",
        WideType::U64 => "uint64_t",
        WideType::F32 => "float",
        WideType::F64 => "double",
    }
}

/// A literal, whose type is `int` if it is a small integer. A value that is no number gives 0.
pub fn number(value: &Value) -> String {
    let float = |value: f64, digits: String, name: &str| {
        let sign = if value.is_sign_negative() { "-" } else { "" };
        let special = if value.is_nan() { "NAN" } else { "INFINITY" };
        if value.is_finite() { digits } else { format!("{name}({sign}{special})") }
    };
    match *value {
        Value::Bool(truth) => truth.to_string(),
        Value::Int(i64::MIN) => "INT64_MIN".to_owned(),
        Value::Int(whole) => whole.to_string(),
        Value::Uint(whole @ ..0x1_0000) => format!("{whole}ul"),
        Value::Uint(whole) => format!("{whole:#x}ul"),
        Value::F32(real) => float(real.into(), format!("{real:?}f"), "float"),
        Value::F64(real) => float(real, format!("{real:?}"), "double"),
        Value::Text(_) | Value::Array(_) | Value::Table(_) => "0".to_owned(),
    }
}

/// The element as a number, unless that would lose some of its bits.
pub fn element(element: ElementType, bits: u64) -> Option<String> {
    let value = element.decode(bits);
    let used = u64::MAX >> (64 - 8 * element.size());
    let is_exact = element.encode(&value) == Ok(bits & used);
    (is_exact && !element.to_f64(bits).is_nan()).then(|| number(&value))
}

/// The items with commas between them. A long list continues on lines that start with `indent`.
pub fn list(items: impl IntoIterator<Item = String>, indent: &str) -> String {
    let (mut text, mut column) = (String::new(), 0);
    for item in items {
        if column > 0 && column + item.len() > 80 {
            _ = write!(text, ",\n{indent}");
            column = 0;
        } else if column > 0 {
            text += ", ";
        }
        column += item.len() + 2;
        text += &item;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(string("a\"\\\n??/é1"), r#""a\"\\\n?\?/\303\2511""#);
        assert_eq!(comment("a\nb\u{202e} \\ "), "// a b  \\ .");
        assert_eq!(string_view("a\0"), r#"std::string_view("a\000", 2)"#);
    }

    #[test]
    fn an_element_is_a_number_only_if_that_keeps_its_bits() {
        assert_eq!(element(ElementType::I8, 0xff).unwrap(), "-1");
        assert_eq!(element(ElementType::F16, 0x8000).unwrap(), "-0.0f");
        assert_eq!(element(ElementType::F32, 0x7fc0_0001), None);
        assert_eq!(element(ElementType::Bool, 2), None);
    }
}
