//! Lowers names, and reads through them: tables' fields, arrays' items and buffers' elements.

use std::sync::Arc;

use super::{Lowering, OrStop, Source, Stop, Term, Variable, as_integer, joined_type};
use crate::diagnostic::{Cause, Code, Diagnostic, did_you_mean};
use crate::element::ElementType;
use crate::expr::evaluator::{Column, out_of_range};
use crate::expr::ir::{Load, Node, Op};
use crate::expr::syntax::Name;
use crate::expr::{Binding, Expr, Input, Value};

const CONSTANTS: [(&str, f64); 3] =
    [("pi", std::f64::consts::PI), ("inf", f64::INFINITY), ("nan", f64::NAN)];

impl Lowering<'_> {
    pub(super) fn name(&mut self, name: &str, expr: &Expr) -> OrStop<Term> {
        if let Some((_, variable)) = self.variables.iter().rfind(|(bound, _)| bound == name) {
            return Ok(match *variable {
                Variable::Slot(slot, variable_bit) => {
                    Node::slot(slot, variable_bit, ElementType::I64, expr).into()
                }
                Variable::Unrolled(value) => Term::of(Value::Int(value), expr),
            });
        }
        if name == "i" && self.has_i {
            return Ok(Node::leaf(Op::Position, ElementType::I64, expr).into());
        }
        match self.scope.lookup(name, expr.span())? {
            Some(Binding::Value(value)) => Ok(self.named(value, expr)),
            Some(Binding::Alias(body)) => self.alias(name, &body, expr),
            Some(Binding::Buffer) => {
                let buffer = self.scope.buffer(name, None, expr.span())?;
                Ok(Term::Buffer(Source { buffer, initial: false, absent: None }))
            }
            None => match CONSTANTS.iter().find(|(known, _)| *known == name) {
                Some((_, value)) => Ok(self.named(Value::F64(*value), expr)),
                None => Err(self.unknown(name).at(expr.span()).into()),
            },
        }
    }

    fn named(&mut self, value: Value, expr: &Expr) -> Term {
        self.mentions_nan = self.mentions_nan || value.has_nan();
        Term::of(value, expr)
    }

    fn unknown(&self, name: &str) -> Diagnostic {
        let mut known = self.scope.names();
        known.extend(self.variables.iter().map(|(name, _)| name.clone()));
        known.extend(self.has_i.then(|| "i".to_owned()));
        unknown(name, known)
    }

    fn alias(&mut self, name: &str, body: &Expr, expr: &Expr) -> OrStop<Term> {
        if let Some(first) = self.aliases.iter().position(|open| open == name) {
            let cycle = self.aliases[first..].join(" -> ");
            let message = format!("`{name}` is defined by itself: {cycle} -> {name}");
            let help = "define one of them without the others";
            return Err(expr.error(Code::ExprCycle, message, help).into());
        }
        self.aliases.push(name.to_owned());
        let term = self.term(body);
        self.aliases.pop();
        let mut term = term?;
        if let Term::Number(node) = &mut term {
            node.label = expr.clone();
        }
        Ok(term)
    }

    pub(super) fn on_device(&mut self, name: &Name, device: &Expr, expr: &Expr) -> OrStop<Term> {
        match self.scope.lookup(&name.value, &name.span)? {
            Some(Binding::Buffer) => {}
            Some(_) => {
                let message = format!("`{}` is not a buffer", name.value);
                let help = "`@` follows a buffer's own name";
                return Err(expr.error(Code::ExprType, message, help).into());
            }
            None => return Err(self.unknown(&name.value).at(&name.span).into()),
        }
        let device = self.integer(device)?;
        let device = as_integer(&self.value_of(&device)?).unwrap_or(i64::MAX);
        let on = |device| self.scope.buffer(&name.value, device, expr.span());
        let (buffer, absent) = match on(Some(device)) {
            Ok(buffer) => (buffer, None),
            // That device has no such buffer, but the read may be skipped. Borrow another device's
            // buffer, so that `dev > 0 ? a@(dev - 1)[i] : 0` has the same type on every device.
            Err(error) if self.guarded => match on(Some(0)).or_else(|_| on(None)) {
                Ok(sibling) => (sibling, Some(error)),
                Err(_) => return Err(error.into()),
            },
            Err(error) => return Err(error.into()),
        };
        Ok(Term::Buffer(Source { buffer, initial: false, absent }))
    }

    pub(super) fn field(&mut self, base: &Expr, field: &Name, expr: &Expr) -> OrStop<Term> {
        let name = field.value.as_str();
        let unknown = |help: String| -> Stop {
            let message = format!("`{}` has no field `{name}`", base.text());
            let cause =
                Cause::UnknownField { table: base.text().to_owned(), field: name.to_owned() };
            let error = Diagnostic::error(Code::ExprUnknownField, message).because(Some(cause));
            error.at(&field.span).help(help).into()
        };
        match self.term(base)? {
            Term::Other(Value::Table(fields)) => match fields.get(name) {
                Some(value) => Ok(Term::of(value.clone(), expr)),
                None => Err(match unknown(did_you_mean(name, fields.keys())) {
                    // Other devices have the field, so allow `device.supports.x && device.x > 0`.
                    Stop::Error(error) if is_unsupported(&fields, name) => Stop::Fault(error),
                    stop => stop,
                }),
            },
            Term::Buffer(source) if name == "init" && !source.initial => {
                Ok(Term::Buffer(Source { initial: true, ..source }))
            }
            Term::Buffer(mut source) if !source.buffer.fields.is_empty() => {
                let fields = std::mem::take(&mut source.buffer.fields);
                let help = did_you_mean(name, fields.iter().map(|(name, _)| name));
                let found =
                    fields.into_iter().find(|(own, _)| own == name).ok_or_else(|| unknown(help))?;
                Ok(Term::Buffer(Source { buffer: found.1, ..source }))
            }
            Term::Buffer(_) => {
                Err(unknown("a buffer is read as `a[j]`, `a.init[j]` or `len(a)`".into()))
            }
            other => Err(other.mismatch(base, "a table", "only a table has fields")),
        }
    }

    pub(super) fn index(&mut self, base: &Expr, index: &Expr, expr: &Expr) -> OrStop<Term> {
        let (term, index) = (self.term(base)?, self.integer(index)?);
        match term {
            Term::Buffer(source) => self.element(source, index, expr),
            Term::Other(Value::Array(items)) => self.item(items, index, base, expr),
            other => Err(other.mismatch(base, "a buffer or an array", "remove the index")),
        }
    }

    fn element(&mut self, source: Source, index: Node, expr: &Expr) -> OrStop<Term> {
        let Source { buffer, initial, absent } = source;
        if let Some((field, _)) = buffer.fields.first() {
            let message = format!("`{}` holds structs", buffer.label);
            let help = format!("read a field, as in `{}.{field}[i]`", buffer.label);
            return Err(expr.error(Code::ExprType, message, help).into());
        }
        let element = buffer.element;
        if let Some(error) = absent {
            return Ok(Node::leaf(Op::Fail(error), element, expr).into());
        }
        if let Some(index) = index.folded.as_ref().filter(|_| !self.guarded)
            && as_index(index).is_none_or(|index| index >= buffer.len)
        {
            let name = format!("`{}`", buffer.label);
            return Err(Stop::Fault(out_of_range(expr, &name, index, buffer.len)));
        }
        let same = |input: &Input| (input.buffer, input.initial) == (buffer.id, initial);
        let input = self.inputs.iter().position(same).unwrap_or_else(|| {
            self.inputs.push(Input { buffer: buffer.id, initial, aligned: true });
            self.inputs.len() - 1
        });
        self.inputs[input].aligned &= matches!(index.op, Op::Position);
        Ok(Node::new(Op::Load(Load { input, buffer }), vec![index], element, expr).into())
    }

    fn item(&mut self, items: Arc<[Value]>, index: Node, base: &Expr, expr: &Expr) -> OrStop<Term> {
        if let Some(item) = index.folded.as_ref().and_then(|index| items.get(as_index(index)?)) {
            return Ok(Term::of(item.clone(), expr));
        }
        let elements: Option<Vec<_>> =
            items.iter().map(|item| Some(Column::of(item)?.element())).collect();
        if let Some(elements) = elements.filter(|elements| !elements.is_empty()) {
            return self.build(Op::Item(items), vec![index], joined_type(elements), expr);
        }
        let index = self.value_of(&index)?;
        let item = as_index(&index).and_then(|index| items.get(index));
        let error = || out_of_range(expr, &format!("`{}`", base.text()), &index, items.len());
        item.map(|item| Term::of(item.clone(), expr)).ok_or_else(|| Stop::Fault(error()))
    }
}

/// The error for a name that is not among `known`. `None` if it is a built-in constant.
pub fn unknown_name(name: &str, known: Vec<String>) -> Option<Diagnostic> {
    CONSTANTS.iter().all(|(constant, _)| *constant != name).then(|| unknown(name, known))
}

fn unknown(name: &str, mut known: Vec<String>) -> Diagnostic {
    if name == "i" {
        return Diagnostic::error(Code::ExprUnknownName, "there is no `i` here").help(
            "`i` is the element's index in `init`, `equals` and `all`; \
                 elsewhere go over a range: `all(k in 0..n, ...)`",
        );
    }
    if name == "TODO" {
        return Diagnostic::error(Code::ExprUnknownName, "this is still to be filled in")
            .help("`hipscen new` cannot know it: replace \"TODO\" with what is right");
    }
    known.extend(CONSTANTS.map(|(name, _)| name.to_owned()));
    known.extend(["true", "false"].map(str::to_owned));
    let help = match name {
        "threadIdx" | "blockIdx" | "blockDim" | "gridDim" => {
            "an expression is not run by the kernel's threads; `i` is the element's index".into()
        }
        "random" | "rand" => "for random values write `init = { random = [low, high] }`".into(),
        _ => did_you_mean(name, known),
    };
    Diagnostic::error(Code::ExprUnknownName, format!("unknown name `{name}`")).help(help)
}

fn as_index(value: &Value) -> Option<usize> {
    as_integer(value)?.try_into().ok()
}

fn is_unsupported(fields: &indexmap::IndexMap<String, Value>, name: &str) -> bool {
    matches!(fields.get("supports"), Some(Value::Table(supports)) if supports.contains_key(name))
}
