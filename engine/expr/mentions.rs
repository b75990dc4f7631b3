//! Finds the names, comparisons and calls in an expression without evaluating it, so that a spec
//! can be checked for mistakes in branches that no case takes.

use std::collections::HashSet;

use super::ir::Comparison;
use super::syntax::{Infix, Kind, MAX_DEPTH};
use super::{Expr, Value, lower};
use crate::diagnostic::{Diagnostic, Spanned};

/// A free name and the fields that are read through it, as in `device.supports.graphs`.
pub type Path = Vec<Spanned<String>>;

pub enum Mention {
    Path(Path),
    /// The two sides of `==` or `!=`.
    Comparison(Side, Side),
    /// The id in `seconds('id')`.
    Timed(Spanned<String>),
    /// A call of an unknown function, or with the wrong number of arguments.
    BadCall(Diagnostic),
}

#[derive(Clone)]
pub enum Side {
    Path(Path),
    Text(Spanned<String>),
}

impl Expr {
    /// The mentions here and in each `[let]` that this uses. `definition` gives a `[let]`'s body.
    pub fn mentions(&self, definition: &dyn Fn(&str) -> Option<Expr>) -> Vec<Mention> {
        let (bound, expanded, found) = Default::default();
        let mut search = Search { definition, bound, expanded, found };
        search.visit(self, 0);
        search.found
    }
}

struct Search<'a> {
    definition: &'a dyn Fn(&str) -> Option<Expr>,
    /// The variables of the enclosing reductions.
    bound: Vec<String>,
    /// The names that have been looked up, so that each `[let]` is searched once.
    expanded: HashSet<String>,
    found: Vec<Mention>,
}

impl Search<'_> {
    fn visit(&mut self, expr: &Expr, depth: usize) {
        if depth == MAX_DEPTH {
            return;
        }
        match expr.kind() {
            Kind::Name(name) if !self.bound.contains(name) => {
                self.found.push(Mention::Path(vec![spanned(name, expr)]));
                if self.expanded.insert(name.clone())
                    && let Some(body) = (self.definition)(name)
                {
                    self.visit(&body, depth + 1);
                }
            }
            Kind::OnDevice(name, _) => self.found.push(Mention::Path(vec![name.clone()])),
            Kind::Field(..) => {
                if let Some(Side::Path(path)) = self.side(expr, depth) {
                    self.found.push(Mention::Path(path));
                }
            }
            Kind::Infix(Infix::Compare(Comparison::Equal | Comparison::NotEqual), left, right) => {
                if let Some((left, right)) = self.side(left, depth).zip(self.side(right, depth)) {
                    self.found.push(Mention::Comparison(left, right));
                }
            }
            Kind::Call(function, args) => match lower::check_call(function, args.len(), expr) {
                Err(error) => self.found.push(Mention::BadCall(error)),
                Ok(()) if function.value == "seconds" => {
                    if let Some(Side::Text(id)) = self.side(&args[0], depth) {
                        self.found.push(Mention::Timed(id));
                    }
                }
                Ok(()) => {}
            },
            Kind::Reduction(reduction) => {
                self.visit(&reduction.start, depth + 1);
                self.visit(&reduction.end, depth + 1);
                self.bound.push(reduction.variable.value.clone());
                self.visit(&reduction.body, depth + 1);
                self.bound.pop();
                return;
            }
            _ => {}
        }
        expr.kind().children().into_iter().for_each(|child| self.visit(child, depth + 1));
    }

    /// The path or the text that `expr` stands for once `[let]` names are replaced, if any.
    fn side(&self, expr: &Expr, depth: usize) -> Option<Side> {
        match expr.kind() {
            _ if depth == MAX_DEPTH => None,
            Kind::Literal(Value::Text(text)) => Some(Side::Text(spanned(text, expr))),
            Kind::Name(name) if self.bound.contains(name) => None,
            Kind::Name(name) => match (self.definition)(name) {
                Some(body) => self.side(&body, depth + 1),
                None => Some(Side::Path(vec![spanned(name, expr)])),
            },
            Kind::OnDevice(name, _) => Some(Side::Path(vec![name.clone()])),
            Kind::Field(base, field) => match self.side(base, depth + 1)? {
                Side::Path(path) => Some(Side::Path([path, vec![field.clone()]].concat())),
                Side::Text(_) => None,
            },
            _ => None,
        }
    }
}

fn spanned(text: &str, expr: &Expr) -> Spanned<String> {
    Spanned::new(text.to_owned(), expr.span().clone())
}
