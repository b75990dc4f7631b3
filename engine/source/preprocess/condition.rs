//! Predicts an `#if`. A wrong answer only costs a retry, as the other branches hold an `#error`.

use super::macros::group_len;
use crate::source::token::Token;

const DEEPEST: usize = 128;

/// The binary operators, from the lowest precedence to the highest.
const OPERATORS: [&[&str]; 10] = [
    &["||", "or"],
    &["&&", "and"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// Whether the macro-expanded `tokens` are true. `value_of` evaluates any identifier that remains.
pub fn holds(tokens: &[Token], value_of: &dyn Fn(&str) -> i128) -> bool {
    Parser { tokens, value_of }.ternary(0).is_some_and(|value| value != 0)
}

struct Parser<'a> {
    tokens: &'a [Token],
    value_of: &'a dyn Fn(&str) -> i128,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<&'a Token> {
        self.tokens.split_off_first()
    }

    fn take(&mut self, text: &str) -> bool {
        self.tokens.first().is_some_and(|next| &*next.text == text) && self.next().is_some()
    }

    fn ternary(&mut self, depth: usize) -> Option<i128> {
        let condition = self.binary(0, depth)?;
        if !self.take("?") {
            return Some(condition);
        }
        let first = self.ternary(depth + 1)?;
        let second = self.take(":").then(|| self.ternary(depth + 1))??;
        Some(if condition != 0 { first } else { second })
    }

    fn binary(&mut self, loosest: usize, depth: usize) -> Option<i128> {
        let mut left = self.unary(depth)?;
        while let Some(operator) = self.tokens.first().map(|next| &*next.text)
            && let Some(level) = OPERATORS.iter().position(|level| level.contains(&operator))
            && level >= loosest
        {
            self.next();
            left = apply(operator, left, self.binary(level + 1, depth + 1)?);
        }
        Some(left)
    }

    fn unary(&mut self, depth: usize) -> Option<i128> {
        let token = self.next().filter(|_| depth < DEEPEST)?;
        match &*token.text {
            "!" | "not" => Some((self.unary(depth + 1)? == 0).into()),
            "~" => Some(!self.unary(depth + 1)?),
            "-" => Some(self.unary(depth + 1)?.wrapping_neg()),
            "+" => self.unary(depth + 1),
            "(" => self.ternary(depth + 1).filter(|_| self.take(")")),
            "true" => Some(1),
            word if token.is_word => {
                // Skip the arguments of an operator such as `__has_builtin(name)`.
                self.tokens = &self.tokens[group_len(self.tokens).unwrap_or(0)..];
                Some((self.value_of)(word))
            }
            literal => number(literal),
        }
    }
}

fn apply(operator: &str, left: i128, right: i128) -> i128 {
    match operator {
        "||" | "or" => (left != 0 || right != 0).into(),
        "&&" | "and" => (left != 0 && right != 0).into(),
        "|" => left | right,
        "^" => left ^ right,
        "&" => left & right,
        "==" => (left == right).into(),
        "!=" => (left != right).into(),
        "<" => (left < right).into(),
        ">" => (left > right).into(),
        "<=" => (left <= right).into(),
        ">=" => (left >= right).into(),
        "<<" => left.wrapping_shl(right as u32),
        ">>" => left.wrapping_shr(right as u32),
        "+" => left.wrapping_add(right),
        "-" => left.wrapping_sub(right),
        "*" => left.wrapping_mul(right),
        "/" => left.checked_div(right).unwrap_or(0),
        _ => left.checked_rem(right).unwrap_or(0),
    }
}

fn number(literal: &str) -> Option<i128> {
    if let [b'\'', byte, b'\''] = literal.as_bytes() {
        return Some((*byte).into());
    }
    let digits = literal.to_ascii_lowercase().replace(['\'', 'u', 'l', 'z'], "");
    let (digits, radix) = match digits.split_at_checked(2) {
        Some(("0x", rest)) => (rest, 16),
        Some(("0b", rest)) => (rest, 2),
        _ => (&*digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    i128::from_str_radix(digits, radix).ok()
}
