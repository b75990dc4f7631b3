//! Parses the constructs that contain expressions: buffer references, `for` ranges and `${}`.

use super::{Expr, Parser, syntax_error};
use crate::diagnostic::{Origin, Spanned};
use crate::expr::Result;

/// A buffer, or part of one: `a`, `a[2..10]`, `a@1` (on device 1), `a.x` or `a@(dev + 1)[..4]`.
#[derive(Clone, Debug)]
pub struct BufferRef {
    pub name: Spanned<String>,
    pub device: Option<Expr>,
    pub field: Option<Spanned<String>>,
    /// The start and the exclusive end. A bound that is left out means that end of the buffer.
    pub slice: Option<(Option<Expr>, Option<Expr>)>,
}

impl BufferRef {
    pub fn parse(text: &str, origin: &Origin) -> Result<Self> {
        const HELP: &str = "write a buffer as `a`, `a[2..10]`, `a@1` or `a@(dev + 1)[0..4]`";
        Parser::whole(text, origin, |parser| {
            let name = parser.name("a buffer's name", HELP)?;
            let device = parser.eat("@")?.then(|| parser.atom()).transpose()?;
            let field =
                parser.eat(".")?.then(|| parser.name("a field's name", HELP)).transpose()?;
            let mut slice = None;
            if parser.eat("[")? {
                let start = (!parser.sees("..")).then(|| parser.expression()).transpose()?;
                parser.expect("..", HELP)?;
                let end = (!parser.sees("]")).then(|| parser.expression()).transpose()?;
                parser.expect("]", HELP)?;
                slice = Some((start, end));
            }
            Ok(Self { name, device, field, slice })
        })
    }
}

/// The values that a `for` goes over.
#[derive(Clone, Debug)]
pub enum Sequence {
    /// The start and the exclusive end.
    Range(Expr, Expr),
    Array(Expr),
}

impl Sequence {
    pub fn parse(text: &str, origin: &Origin) -> Result<Self> {
        Parser::whole(text, origin, |parser| {
            let first = parser.expression()?;
            Ok(if parser.eat("..")? {
                Self::Range(first, parser.expression()?)
            } else {
                Self::Array(first)
            })
        })
    }
}

/// The `${expression}` that `text` starts with, and its length.
pub fn parse_hole(text: &str, origin: &Origin) -> Result<(Expr, usize)> {
    const OPENING: usize = "${".len();
    let mut quote = None;
    let closing = text.find(|c| {
        match quote {
            None if matches!(c, '\'' | '"') => quote = Some(c),
            Some(open) if open == c => quote = None,
            _ => {}
        }
        c == '}' && quote.is_none()
    });
    let closing = closing.ok_or_else(|| {
        let help = "close it with `}`, or write `$${` for a literal `${`";
        syntax_error(&origin.span(0..OPENING), "this `${` is never closed", help)
    })?;
    let inside = OPENING..closing;
    Ok((Expr::parse(&text[inside.clone()], &origin.part(inside))?, closing + 1))
}
