//! A precedence-climbing parser for C's grammar of expressions.

use std::ops::Range;
use std::sync::Arc;

use strum::VariantNames;

use super::lexer::{self, Token};
use super::{Expr, Infix, Kind, MAX_DEPTH, Prefix, Reduction, Tree, syntax_error, too_deep};
use crate::diagnostic::{Code, Diagnostic, Origin, Spanned, did_you_mean};
use crate::element::ElementType;
use crate::expr::Result;
use crate::expr::ir::{Binary, Comparison, Fold};

pub struct Parser<'a> {
    text: &'a str,
    source: Arc<str>,
    origin: &'a Origin,
    token: Token<'a>,
    place: Range<usize>,
    /// The offset at which the previous token ended.
    consumed: usize,
    depth: usize,
}

/// The operator that `token` is, and how tightly it binds.
fn infix(token: &Token) -> Option<(Infix, u8)> {
    use Infix::{Arithmetic, Compare};
    let Token::Symbol(symbol) = token else { return None };
    Some(match *symbol {
        "||" => (Infix::Or, 1),
        "&&" => (Infix::And, 2),
        "|" => (Arithmetic(Binary::BitOr), 3),
        "^" => (Arithmetic(Binary::BitXor), 4),
        "&" => (Arithmetic(Binary::BitAnd), 5),
        "==" => (Compare(Comparison::Equal), 6),
        "!=" => (Compare(Comparison::NotEqual), 6),
        "<" => (Compare(Comparison::Less), 7),
        "<=" => (Compare(Comparison::LessOrEqual), 7),
        ">" => (Compare(Comparison::Greater), 7),
        ">=" => (Compare(Comparison::GreaterOrEqual), 7),
        "<<" => (Arithmetic(Binary::ShiftLeft), 8),
        ">>" => (Arithmetic(Binary::ShiftRight), 8),
        "+" => (Arithmetic(Binary::Add), 9),
        "-" => (Arithmetic(Binary::Subtract), 9),
        "*" => (Arithmetic(Binary::Multiply), 10),
        "/" => (Arithmetic(Binary::Divide), 10),
        "%" => (Arithmetic(Binary::Remainder), 10),
        _ => return None,
    })
}

impl<'a> Parser<'a> {
    /// Parses all of `text` by `rule`.
    pub fn whole<T>(
        text: &'a str,
        origin: &'a Origin,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (token, place) = lexer::next(text, 0, origin)?;
        let mut parser =
            Self { text, source: text.into(), origin, token, place, consumed: 0, depth: 0 };
        let parsed = rule(&mut parser)?;
        match parser.token {
            Token::End => Ok(parsed),
            _ => Err(parser.expected("the end", "remove it, or add the operator that is missing")),
        }
    }

    fn advance(&mut self) -> Result<()> {
        self.consumed = self.place.end;
        (self.token, self.place) = lexer::next(self.text, self.consumed, self.origin)?;
        Ok(())
    }

    pub fn sees(&self, symbol: &'static str) -> bool {
        self.token == Token::Symbol(symbol)
    }

    pub fn eat(&mut self, symbol: &'static str) -> Result<bool> {
        let seen = self.sees(symbol);
        if seen {
            self.advance()?;
        }
        Ok(seen)
    }

    pub fn expect(&mut self, symbol: &'static str, help: &str) -> Result<()> {
        if self.eat(symbol)? { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"), help)) }
    }

    fn expected(&self, wanted: &str, help: &str) -> Diagnostic {
        let place = self.place.clone();
        let (found, span) = match self.token {
            Token::End => ("the end".to_owned(), self.origin.whole().clone()),
            _ => (format!("`{}`", &self.text[place.clone()]), self.origin.span(place)),
        };
        let help = self.help_for_other_syntax().unwrap_or(help);
        syntax_error(&span, format!("expected {wanted}, found {found}"), help)
    }

    /// Special help for a token that would be valid here in C++ or Python.
    fn help_for_other_syntax(&self) -> Option<&'static str> {
        let before = self.text[..self.consumed].trim_end();
        let enclosed = before.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
        match self.token {
            Token::Name("and" | "or") => Some("write `&&` for and, and `||` for or"),
            Token::Symbol("*") if before.ends_with('*') => Some("write a power as `pow(x, 2)`"),
            Token::Symbol("&") if before.is_empty() => {
                Some("a buffer's name is its address, and a slice's is `a[4..]`")
            }
            Token::End => None,
            _ => enclosed
                .and_then(|(_, name)| ElementType::from_name(name))
                .map(|_| "a cast is written like a call: `f32(x)`"),
        }
    }

    pub fn name(&mut self, wanted: &str, help: &str) -> Result<Spanned<String>> {
        let Token::Name(name) = self.token else { return Err(self.expected(wanted, help)) };
        let name = Spanned::new(name.to_owned(), self.origin.span(self.place.clone()));
        self.advance()?;
        Ok(name)
    }

    /// The expression that runs from `start` to the last token consumed.
    fn finish(&self, start: usize, kind: Kind) -> Result<Expr> {
        let range = start..self.consumed;
        let span = self.origin.span(range.clone());
        let height = 1 + kind.children().iter().map(|child| child.0.height).max().unwrap_or(0);
        if height > MAX_DEPTH {
            return Err(too_deep(&span));
        }
        Ok(Expr(Arc::new(Tree { kind, source: Arc::clone(&self.source), range, span, height })))
    }

    /// Parses by `rule` one level deeper. All recursion goes through here, to bound the stack.
    fn nested(&mut self, rule: impl FnOnce(&mut Self) -> Result<Expr>) -> Result<Expr> {
        if self.depth == MAX_DEPTH {
            return Err(too_deep(&self.origin.span(self.place.clone())));
        }
        self.depth += 1;
        let parsed = rule(self);
        self.depth -= 1;
        parsed
    }

    pub fn expression(&mut self) -> Result<Expr> {
        self.nested(|parser| {
            let start = parser.place.start;
            let condition = parser.binary(0)?;
            if !parser.eat("?")? {
                return Ok(condition);
            }
            let then = parser.expression()?;
            parser.expect(":", "write `condition ? a : b`")?;
            let otherwise = parser.expression()?;
            parser.finish(start, Kind::Conditional(condition, then, otherwise))
        })
    }

    /// A run of operators that bind more tightly than `floor`.
    fn binary(&mut self, floor: u8) -> Result<Expr> {
        let start = self.place.start;
        let mut left = self.prefixed()?;
        let mut previous = None;
        while let Some((operator, level)) = infix(&self.token).filter(|(_, level)| *level > floor) {
            self.advance()?;
            let right = self.nested(|parser| parser.binary(level))?;
            left = self.finish(start, Kind::Infix(operator, left, right))?;
            if matches!(operator, Infix::Compare(_)) && previous == Some(level) {
                let message = "comparisons cannot be chained".to_owned();
                let help = "write `a < b && b < c`";
                return Err(left.error(Code::ExprChainedComparison, message, help));
            }
            previous = Some(level);
        }
        Ok(left)
    }

    fn prefixed(&mut self) -> Result<Expr> {
        let start = self.place.start;
        let prefix = match self.token {
            Token::Symbol("+") => Prefix::Plus,
            Token::Symbol("-") => Prefix::Minus,
            Token::Symbol("!") => Prefix::Not,
            Token::Symbol("~") => Prefix::Complement,
            _ => return self.postfixed(),
        };
        self.advance()?;
        let operand = self.nested(Self::prefixed)?;
        self.finish(start, Kind::Prefix(prefix, operand))
    }

    fn postfixed(&mut self) -> Result<Expr> {
        let start = self.place.start;
        let mut base = self.primary()?;
        loop {
            let kind = if self.eat("[")? {
                let index = self.expression()?;
                self.expect("]", "an expression reads one element at a time: `a[j]`")?;
                Kind::Index(base, index)
            } else if self.eat(".")? {
                Kind::Field(base, self.name("a field's name", "write it like `device.arch`")?)
            } else {
                return Ok(base);
            };
            base = self.finish(start, kind)?;
        }
    }

    fn primary(&mut self) -> Result<Expr> {
        let start = self.place.start;
        let kind = if self.eat("[")? {
            Kind::Array(self.list("]")?)
        } else if matches!(self.token, Token::Name(_)) {
            let name = self.name("a name", "")?;
            if self.eat("(")? {
                self.call(name)?
            } else if self.eat("@")? {
                Kind::OnDevice(name, self.atom()?)
            } else {
                Kind::Name(name.value)
            }
        } else {
            return self.atom();
        };
        self.finish(start, kind)
    }

    /// A literal, a name or an expression in parentheses: what may follow `@`.
    pub fn atom(&mut self) -> Result<Expr> {
        let start = self.place.start;
        if self.eat("(")? {
            let inner = self.expression()?;
            self.expect(")", "close the parenthesis; a cast is written `f32(x)`")?;
            return Ok(inner);
        }
        let kind = match &self.token {
            Token::Literal(value) => Kind::Literal(value.clone()),
            Token::Name(name) => Kind::Name((*name).to_owned()),
            _ => return Err(self.expected("a value", "write a number, a name or `(...)` here")),
        };
        self.advance()?;
        self.finish(start, kind)
    }

    fn list(&mut self, closing: &'static str) -> Result<Vec<Expr>> {
        let mut items = Vec::new();
        while !self.sees(closing) {
            items.push(self.expression()?);
            if !self.eat(",")? {
                break;
            }
        }
        self.expect(closing, "separate the items with commas, and close the list")?;
        Ok(items)
    }

    fn call(&mut self, function: Spanned<String>) -> Result<Kind> {
        const HELP: &str = "write it like `sum(k in 0..n, a[k])`";
        let second = lexer::next(self.text, self.place.end, self.origin);
        if !matches!(second, Ok((Token::Name("in"), _))) {
            return Ok(Kind::Call(function, self.list(")")?));
        }
        let fold = function.value.parse().map_err(|_| {
            let message = format!("`{}` does not go over a range", function.value);
            let help = did_you_mean(&function.value, Fold::VARIANTS);
            Diagnostic::error(Code::ExprUnknownFunction, message).at(&function.span).help(help)
        })?;
        let variable = self.name("a name", HELP)?;
        self.advance()?;
        let start = self.expression()?;
        self.expect("..", HELP)?;
        let end = self.expression()?;
        self.expect(",", HELP)?;
        let body = self.expression()?;
        self.expect(")", HELP)?;
        Ok(Kind::Reduction(Reduction { fold, variable, start, end, body }))
    }
}
