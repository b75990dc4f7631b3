//! Checks calls of the expression language's functions and casts, and lowers them to typed nodes.

use super::operators::common;
use super::{Lowering, OrStop, Source, Stop, Term, as_integer, require_integer};
use crate::diagnostic::{Code, Diagnostic, Spanned, did_you_mean};
use crate::element::ElementType;
use crate::expr::ir::{Binary, Fold, Node, Op, Unary};
use crate::expr::syntax::{Kind, Name};
use crate::expr::{Expr, Measurement, Quantity, Value, version_number};

#[derive(Clone, Copy)]
enum Function {
    Unary(Unary),
    Binary(Binary),
    Fma,
    Cast(ElementType),
    Bits,
    Len,
    Version,
    Env,
    Seconds,
    Entered,
    Hits,
}

const FUNCTIONS: &[(&str, Function)] = &[
    ("min", Function::Binary(Binary::Min)),
    ("max", Function::Binary(Binary::Max)),
    ("fmin", Function::Binary(Binary::Fmin)),
    ("fmax", Function::Binary(Binary::Fmax)),
    ("abs", Function::Unary(Unary::Abs)),
    ("cdiv", Function::Binary(Binary::CeilDivide)),
    ("floor", Function::Unary(Unary::Floor)),
    ("ceil", Function::Unary(Unary::Ceil)),
    ("round", Function::Unary(Unary::Round)),
    ("sqrt", Function::Unary(Unary::Sqrt)),
    ("exp", Function::Unary(Unary::Exp)),
    ("log", Function::Unary(Unary::Log)),
    ("log2", Function::Unary(Unary::Log2)),
    ("sin", Function::Unary(Unary::Sin)),
    ("cos", Function::Unary(Unary::Cos)),
    ("tanh", Function::Unary(Unary::Tanh)),
    ("erf", Function::Unary(Unary::Erf)),
    ("pow", Function::Binary(Binary::Pow)),
    ("fma", Function::Fma),
    ("isnan", Function::Unary(Unary::IsNan)),
    ("isinf", Function::Unary(Unary::IsInf)),
    ("popcount", Function::Unary(Unary::Popcount)),
    ("bits", Function::Bits),
    ("len", Function::Len),
    ("version", Function::Version),
    ("env", Function::Env),
    ("seconds", Function::Seconds),
    ("entered", Function::Entered),
    ("hits", Function::Hits),
];

fn find(Spanned { value: name, span }: &Name) -> Result<Function, Diagnostic> {
    if let Some((_, function)) = FUNCTIONS.iter().find(|(known, _)| known == name) {
        return Ok(*function);
    }
    if let Some(element) = ElementType::from_name(name) {
        return Ok(Function::Cast(element));
    }
    let error = if name.parse::<Fold>().is_ok() {
        Diagnostic::error(Code::ExprArguments, format!("`{name}` goes over a range"))
            .help(format!("write it like `{name}(k in 0..n, a[k])`"))
    } else {
        let functions = FUNCTIONS.iter().map(|(name, _)| *name);
        let known = functions.chain(["sum", "all", "any"]).chain(ElementType::names());
        Diagnostic::error(Code::ExprUnknownFunction, format!("unknown function `{name}`"))
            .help(did_you_mean(name, known))
    };
    Err(error.at(span))
}

/// Refuses an unknown function, or the wrong number of arguments.
pub fn check_call(name: &Name, given: usize, expr: &Expr) -> Result<(), Diagnostic> {
    Ok(check_count(find(name)?, &name.value, given, expr)?)
}

fn check_count(function: Function, name: &str, given: usize, expr: &Expr) -> OrStop<()> {
    let (fits, wanted, example) = match function {
        Function::Binary(Binary::Min | Binary::Max | Binary::Fmin | Binary::Fmax) => {
            (given >= 2, "two or more arguments", "a, b")
        }
        Function::Binary(_) => (given == 2, "two arguments", "a, b"),
        Function::Hits => (given == 2, "two arguments", "'file.hip', line"),
        Function::Fma => (given == 3, "three arguments", "a, b, c"),
        _ => (given == 1, "one argument", "x"),
    };
    if fits {
        return Ok(());
    }
    let message = format!("`{name}` takes {wanted}, not {given}");
    Err(expr.error(Code::ExprArguments, message, format!("write `{name}({example})`")).into())
}

/// The type in which a float function computes: that of `args`, or `f64` if they are integers.
fn floating(args: &[Node]) -> ElementType {
    Some(common(args)).filter(|element| element.is_float()).unwrap_or(ElementType::F64)
}

impl Lowering<'_> {
    pub(super) fn call(&mut self, name: &Name, args: &[Expr], expr: &Expr) -> OrStop<Term> {
        let function = find(name)?;
        check_count(function, &name.value, args.len(), expr)?;
        match function {
            Function::Len => self.len(&args[0], expr),
            Function::Version => self.version(&args[0], expr),
            Function::Env => self.env(&args[0]),
            Function::Seconds => (self.text(&args[0], "seconds('upload')"))
                .and_then(|id| self.measurement(Quantity::Seconds(id), expr)),
            Function::Entered => (self.text(&args[0], "entered('square')"))
                .and_then(|function| self.measurement(Quantity::Entered(function), expr)),
            Function::Hits => self.hits(&args[0], &args[1], expr),
            Function::Unary(op) => self.numbers(args).and_then(|args| self.unary(op, args, expr)),
            Function::Binary(Binary::Pow) => self.numbers(args).and_then(|args| {
                let element = floating(&args);
                self.build(Op::Binary(Binary::Pow, element), args, element, expr)
            }),
            Function::Binary(op) => {
                self.numbers(args).and_then(|args| self.arithmetic(op, args, expr))
            }
            Function::Fma => self.numbers(args).and_then(|args| {
                let element = floating(&args);
                self.build(Op::Fma(element), args, element, expr)
            }),
            Function::Cast(to) => {
                self.numbers(args).and_then(|args| self.build(Op::Cast, args, to, expr))
            }
            Function::Bits => self.number(&args[0]).and_then(|arg| self.bits(arg, expr)),
        }
    }

    fn numbers(&mut self, args: &[Expr]) -> OrStop<Vec<Node>> {
        let mut nodes = Vec::with_capacity(args.len());
        for arg in args {
            nodes.push(self.number(arg)?);
        }
        Ok(nodes)
    }

    fn unary(&self, op: Unary, args: Vec<Node>, expr: &Expr) -> OrStop<Term> {
        let (operand, result) = match op {
            Unary::Abs => (common(&args), common(&args)),
            Unary::Popcount => {
                require_integer(&args[0]).map(|()| (ElementType::U64, ElementType::I64))?
            }
            Unary::IsNan | Unary::IsInf => (floating(&args), ElementType::Bool),
            _ => (floating(&args), floating(&args)),
        };
        self.build(Op::Unary(op, operand), args, result, expr)
    }

    fn bits(&self, mut arg: Node, expr: &Expr) -> OrStop<Term> {
        let element = arg.element.unsigned();
        if !matches!(arg.op, Op::Load(_)) {
            return self.build(Op::Bits, vec![arg], element, expr);
        }
        // Load the element as an integer, because widening a float may change a NaN's bits.
        arg.element = element;
        arg.label = expr.clone();
        Ok(arg.into())
    }

    fn len(&mut self, arg: &Expr, expr: &Expr) -> OrStop<Term> {
        let len = match self.term(arg)? {
            Term::Buffer(Source { absent: Some(error), .. }) => {
                return Ok(Node::leaf(Op::Fail(error), ElementType::I64, expr).into());
            }
            Term::Buffer(source) => source.buffer.len,
            Term::Other(Value::Array(items)) => items.len(),
            other => {
                let help = "only those have a length";
                return Err(other.mismatch(arg, "a buffer or an array", help));
            }
        };
        Ok(Term::of(Value::Int(len as i64), expr))
    }

    fn text(&mut self, arg: &Expr, example: &str) -> OrStop<String> {
        match self.term(arg)? {
            Term::Other(Value::Text(text)) => Ok(text.to_string()),
            other => Err(other.mismatch(arg, "text", &format!("put it in quotes: `{example}`"))),
        }
    }

    fn version(&mut self, arg: &Expr, expr: &Expr) -> OrStop<Term> {
        let text = self.text(arg, "version('6.2')")?;
        let parts: Option<Vec<u32>> = text.split('.').map(|part| part.parse().ok()).collect();
        let parts = match parts.as_deref() {
            Some(&[major]) => [major, 0, 0],
            Some(&[major, minor]) => [major, minor, 0],
            Some(&[major, minor, patch]) => [major, minor, patch],
            _ => {
                let message = format!("'{text}' is not a version");
                let help = "write one to three numbers: `'6.2.1'`";
                let error = arg.error(Code::ExprArguments, message, help);
                // Computed text may be an unset `env`, so it is no error in an untaken branch.
                let written = matches!(arg.kind(), Kind::Literal(_));
                return Err(if written { Stop::Error(error) } else { Stop::Fault(error) });
            }
        };
        Ok(Term::of(Value::Int(version_number(parts)), expr))
    }

    fn env(&mut self, arg: &Expr) -> OrStop<Term> {
        let value = std::env::var_os(self.text(arg, "env('HOME')")?).unwrap_or_default();
        Ok(Term::Other(Value::Text(value.to_string_lossy().into())))
    }

    fn hits(&mut self, file: &Expr, line: &Expr, expr: &Expr) -> OrStop<Term> {
        let file = self.text(file, "hits('square.hip', 12)")?;
        let number = self.integer(line)?;
        let number = self.value_of(&number)?;
        let Some(line @ 1..) = as_integer(&number).and_then(|line| u32::try_from(line).ok()) else {
            let message = format!("there is no line {number}");
            return Err(line.error(Code::ExprArguments, message, "lines count from 1").into());
        };
        self.measurement(Quantity::Hits { file, line }, expr)
    }

    fn measurement(&mut self, quantity: Quantity, expr: &Expr) -> OrStop<Term> {
        let Some(device) = self.scope.judged_device() else {
            let message = format!("`{}` is known only after the run", expr.text());
            let help = "use it in an expectation's `that`, `all` or `equals`";
            return Err(expr.error(Code::ExprNotConstant, message, help).into());
        };
        let node = Node::leaf(Op::Measurement(self.measurements.len()), quantity.element(), expr);
        self.measurements.push(Measurement { quantity, device, span: expr.span().clone() });
        Ok(node.into())
    }
}
