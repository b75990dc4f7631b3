//! Translates a typed expression to a C++ expression with the same value.

use std::collections::HashMap;

use super::case::Writer;
use super::literal::{self, tag, wide};
use super::{Result, refusal};
use crate::element::{ElementKind, ElementType};
use crate::expr::ir::{Binary, Comparison, Fold, Needs, Node, Op, Reduce, Unary, Watch};
use crate::expr::{Measurement, Program, Quantity, Value};
use crate::plan::Timing;

/// C++'s levels of precedence. Operators that readers confuse share one, and so get parentheses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Choice,
    Logic,
    Comparison,
    Bitwise,
    Sum,
    Product,
    Prefix,
    Atom,
}

type CppType = &'static str;

/// A C++ expression.
#[derive(Clone)]
struct Snippet {
    text: String,
    level: Level,
    /// The snippet's type in C++. An integer literal counts as an `int`.
    kind: CppType,
}

impl Snippet {
    fn atom(text: String, kind: CppType) -> Self {
        Self { text, level: Level::Atom, kind }
    }

    fn literal(value: &Value) -> Self {
        let text = literal::number(value);
        let kind = match value {
            Value::Bool(_) => "bool",
            Value::Uint(_) => "uint64_t",
            Value::F32(_) => "float",
            Value::F64(_) => "double",
            _ => "int",
        };
        Self { level: if text.starts_with('-') { Level::Prefix } else { Level::Atom }, text, kind }
    }

    fn to(self, kind: CppType) -> Self {
        if self.kind == kind { self } else { Self::atom(format!("{kind}({})", self.text), kind) }
    }

    /// The text, in parentheses if it binds less tightly than `level`.
    fn at(&self, level: Level) -> String {
        if self.level >= level { self.text.clone() } else { format!("({})", self.text) }
    }
}

fn call(function: &str, operands: &[Snippet], kind: CppType) -> Snippet {
    let operands = Vec::from_iter(operands.iter().map(|operand| operand.text.as_str()));
    Snippet::atom(format!("{function}({})", operands.join(", ")), kind)
}

/// A type in which no operation on 64-bit integers overflows.
const EXACT: &str = "__int128";

/// Wraps `value` in a call that fails the check unless `element` can hold it.
fn exact(element: ElementType, value: Snippet) -> Snippet {
    call(&format!("exact<{}>", tag(element)), &[value], wide(element))
}

/// `left sign right` in the type `kind`. If one operand has that type, C++ converts the other.
fn infix(left: Snippet, sign: &str, right: Snippet, level: Level, kind: CppType) -> Snippet {
    let left = if right.kind == kind { left } else { left.to(kind) };
    let (on_left, on_right) = match level {
        Level::Sum => (Level::Sum, Level::Product),
        Level::Product => (Level::Product, Level::Prefix),
        Level::Comparison => (Level::Sum, Level::Sum),
        _ => (Level::Prefix, Level::Prefix),
    };
    Snippet { text: format!("{} {sign} {}", left.at(on_left), right.at(on_right)), level, kind }
}

struct Translator<'a, 'b> {
    writer: &'a mut Writer<'b>,
    program: &'a Program,
    /// Whether this is an `init` expression, which reads buffers' initial values.
    is_init: bool,
    slots: HashMap<usize, Snippet>,
}

impl Writer<'_> {
    /// The program as a C++ expression, in which `i` is the element's index.
    pub fn expression(&mut self, program: &Program, is_init: bool) -> Result<String> {
        let mut translator = Translator { writer: self, program, is_init, slots: HashMap::new() };
        Ok(translator.code(program.root())?.text)
    }
}

impl Translator<'_, '_> {
    fn code(&mut self, node: &Node) -> Result<Snippet> {
        if let Some(value) = &node.folded {
            return Ok(Snippet::literal(value));
        }
        let kind = wide(node.element);
        let args: Vec<Snippet> =
            node.args.iter().map(|arg| self.code(arg)).collect::<Result<_, _>>()?;
        let arg = |index: usize| args[index].clone();
        Ok(match &node.op {
            Op::Known(value, _) => Snippet::literal(value),
            Op::Position => Snippet::atom("i".to_owned(), kind),
            Op::Slot(slot) => self.slots[slot].clone(),
            Op::Fail(error) => {
                let why = literal::string(&error.message);
                Snippet::atom(format!("no_value<{kind}>({why})"), kind)
            }
            Op::Load(load) => {
                let name = &self.writer.buffers[load.buffer.id];
                let is_initial = self.is_init || self.program.inputs()[load.input].initial;
                match (is_initial, node.element == load.buffer.element) {
                    (false, true) => Snippet::atom(format!("{name}[{}]", args[0].text), kind),
                    (false, false) => call(&format!("{name}.bits"), &args, kind),
                    (true, true) => call(&format!("{name}.initial"), &args, kind),
                    (true, false) => call(&format!("{name}.initial_bits"), &args, kind),
                }
            }
            Op::Measurement(index) => self.measurement(&self.program.measurements()[*index])?,
            Op::Item(items) => {
                let item = |value| match Snippet::literal(value) {
                    code if code.kind == "int" && kind == "int64_t" => code.text,
                    code => code.to(kind).text,
                };
                let items = literal::list(items.iter().map(item), "        ");
                Snippet::atom(format!("item<{kind}>({{{items}}}, {})", args[0].text), kind)
            }
            Op::Cast if node.must_fit => exact(node.element, arg(0)),
            Op::Cast => cast(node.element, arg(0)),
            Op::Bits => call(&format!("bits<{}>", tag(node.args[0].element)), &args, kind),
            Op::Unary(op, _) if node.must_fit => {
                let function = if *op == Unary::Abs { "magnitude<__int128>" } else { "-__int128" };
                exact(node.element, call(function, &args, EXACT))
            }
            Op::Unary(op, operand) => self.unary(node, *op, wide(*operand), arg(0)),
            Op::Binary(op, _) if node.must_fit => {
                exact(node.element, self.binary(node, *op, [arg(0), arg(1)], EXACT))
            }
            Op::Binary(op, _) => {
                (args[1..].iter()).fold(arg(0), |a, b| self.binary(node, *op, [a, b.clone()], kind))
            }
            Op::Compare(op, operands) => {
                let sign = match op {
                    Comparison::Equal => "==",
                    Comparison::NotEqual => "!=",
                    Comparison::Less => "<",
                    Comparison::LessOrEqual => "<=",
                    Comparison::Greater => ">",
                    Comparison::GreaterOrEqual => ">=",
                };
                Snippet { kind, ..infix(arg(0), sign, arg(1), Level::Comparison, wide(*operands)) }
            }
            Op::Fma(_) => call("std::fma", &[0, 1, 2].map(|index| arg(index).to(kind)), kind),
            Op::Select => {
                let then = if args[2].kind == kind { arg(1) } else { arg(1).to(kind) };
                let (test, then) = (args[0].at(Level::Logic), then.at(Level::Logic));
                let text = format!("{test} ? {then} : {}", args[2].text);
                Snippet { text, level: Level::Choice, kind }
            }
            Op::Chain(fold, _) => chain(node, *fold, args),
            Op::Reduce(reduce) => self.reduce(node, reduce, &args)?,
        })
    }

    fn unary(&mut self, node: &Node, op: Unary, operand: CppType, a: Snippet) -> Snippet {
        let kind = wide(node.element);
        let prefix = |sign: &str, a: Snippet| {
            let text = format!("{sign}{}", a.at(Level::Atom));
            Snippet { text, level: Level::Prefix, kind }
        };
        let function = match op {
            Unary::Not => return prefix("!", a),
            Unary::Negate => return prefix("-", a.to(operand)),
            Unary::Complement => return prefix("~", a.to(operand)),
            Unary::Abs if operand == "uint64_t" => return a.to(operand),
            Unary::Abs if operand == "int64_t" => return call("magnitude<int64_t>", &[a], kind),
            Unary::Popcount => return call("__builtin_popcountll", &[a], "int").to(kind),
            Unary::Abs => "fabs",
            Unary::IsNan => "isnan",
            Unary::IsInf => "isinf",
            Unary::Floor => "floor",
            Unary::Ceil => "ceil",
            Unary::Round => "round",
            Unary::Sqrt => "sqrt",
            Unary::Exp => self.inexact(node, "exp"),
            Unary::Log => self.inexact(node, "log"),
            Unary::Log2 => self.inexact(node, "log2"),
            Unary::Sin => self.inexact(node, "sin"),
            Unary::Cos => self.inexact(node, "cos"),
            Unary::Tanh => self.inexact(node, "tanh"),
            Unary::Erf => self.inexact(node, "erf"),
        };
        call(&format!("std::{function}"), &[a.to(operand)], kind)
    }

    /// Notes the use of a function whose last bit depends on the maths library.
    fn inexact(&mut self, node: &Node, function: &'static str) -> &'static str {
        self.writer.inexact.get_or_insert_with(|| node.source.span().clone());
        function
    }

    fn binary(&mut self, node: &Node, op: Binary, [a, b]: [Snippet; 2], kind: CppType) -> Snippet {
        let right = node.args[1].folded.as_ref();
        // C++'s own `/` and `%` are used only with a constant divisor that cannot fail.
        let can_divide = match right {
            Some(Value::Int(divisor)) => *divisor > 0,
            Some(Value::Uint(divisor)) => *divisor > 0,
            Some(Value::F32(divisor)) => *divisor != 0.0,
            Some(Value::F64(divisor)) => *divisor != 0.0,
            _ => false,
        };
        let typed = |function: &str, a, b| call(&format!("{function}<{kind}>"), &[a, b], kind);
        match op {
            Binary::Add => infix(a, "+", b, Level::Sum, kind),
            Binary::Subtract => infix(a, "-", b, Level::Sum, kind),
            Binary::Multiply => infix(a, "*", b, Level::Product, kind),
            Binary::Divide if can_divide => infix(a, "/", b, Level::Product, kind),
            Binary::Remainder if can_divide => infix(a, "%", b, Level::Product, kind),
            Binary::Divide => typed("divide", a, b),
            Binary::Remainder => typed("modulo", a, b),
            Binary::CeilDivide => typed("cdiv", a, b),
            Binary::BitAnd => infix(a, "&", b, Level::Bitwise, kind),
            Binary::BitOr => infix(a, "|", b, Level::Bitwise, kind),
            Binary::BitXor => infix(a, "^", b, Level::Bitwise, kind),
            Binary::ShiftLeft | Binary::ShiftRight => {
                let is_in_range = matches!(right, Some(Value::Int(0..64) | Value::Uint(0..64)));
                let count = if is_in_range { b } else { call("shift_count", &[b], "int") };
                let sign = if op == Binary::ShiftLeft { "<<" } else { ">>" };
                infix(a.to(kind), sign, count, Level::Bitwise, kind)
            }
            Binary::Min => typed("minimum", a, b),
            Binary::Max => typed("maximum", a, b),
            Binary::Fmin => typed("minimum_number", a, b),
            Binary::Fmax => typed("maximum_number", a, b),
            Binary::Pow => call(self.inexact(node, "std::pow"), &[a.to(kind), b.to(kind)], kind),
        }
    }

    fn reduce(&mut self, node: &Node, reduce: &Reduce, bounds: &[Snippet]) -> Result<Snippet> {
        for (slot, hoisted) in &reduce.hoisted {
            let code = self.code(hoisted)?;
            self.slots.insert(*slot, code);
        }
        let (kind, variable) = (wide(node.element), self.writer.names.take(&reduce.variable));
        self.slots.insert(reduce.slot, Snippet::atom(variable.clone(), "int64_t"));
        let body = self.code(&reduce.body)?.text;
        self.writer.names.give_back(&variable);
        let function = match reduce.fold {
            Fold::Sum if node.must_fit => format!("sum_of<{kind}, /*is_exact*/ true>"),
            Fold::Sum => format!("sum_of<{kind}>"),
            Fold::Min => format!("least_of<{kind}>"),
            Fold::Max => format!("greatest_of<{kind}>"),
            Fold::All => "true_for_all".to_owned(),
            Fold::Any => "true_for_any".to_owned(),
        };
        let (start, end) = (&bounds[0].text, &bounds[1].text);
        let range = match &reduce.watch {
            Some(Watch { number, needs_terms, .. }) => {
                format!("watched({number}, /*needs_terms*/ {needs_terms}, {start}, {end})")
            }
            None => format!("{{{start}, {end}}}"),
        };
        let text = format!("{function}({range}, [&](int64_t {variable}) {{ return {body}; }})");
        let is_constant = node.needs.without(Needs::BUFFERS) == Needs::NOTHING;
        let is_repeated = !std::ptr::eq(node, self.program.root());
        Ok(match is_constant && is_repeated {
            true => Snippet::atom(format!("once([&] {{ return {text}; }})"), kind),
            false => Snippet::atom(text, kind),
        })
    }

    fn measurement(&self, measurement: &Measurement) -> Result<Snippet> {
        let Quantity::Seconds(id) = &measurement.quantity else {
            return Err(refusal("a count of coverage", &measurement.span));
        };
        let timing = &self.writer.plan.measurements.timings[&(id.clone(), measurement.device)];
        Ok(Snippet { text: self.seconds(timing), level: Level::Sum, kind: "double" })
    }

    fn seconds(&self, timing: &Timing) -> String {
        match timing {
            Timing::Span(actions) => {
                let timers = actions.iter().map(|action| self.writer.timers[action].clone());
                format!("seconds_across({{{}}})", literal::list(timers, "        "))
            }
            Timing::Repeats(repeats) => {
                let medians = repeats.iter().map(|iterations| {
                    let iterations = iterations.iter().map(|iteration| self.seconds(iteration));
                    format!("median({{{}}})", literal::list(iterations, "        "))
                });
                Vec::from_iter(medians).join(" + ")
            }
        }
    }
}

fn cast(element: ElementType, a: Snippet) -> Snippet {
    // C++'s own conversion will do, unless the result must be narrowed or must saturate.
    let is_plain = match element.kind() {
        ElementKind::Bool | ElementKind::Float => element.is_fundamental(),
        ElementKind::Signed | ElementKind::Unsigned => {
            element.size() == 8 && !matches!(a.kind, "float" | "double")
        }
    };
    let kind = wide(element);
    if is_plain { a.to(kind) } else { call(&format!("to<{}>", tag(element)), &[a], kind) }
}

fn chain(node: &Node, fold: Fold, terms: Vec<Snippet>) -> Snippet {
    let kind = wide(node.element);
    let terms = terms.into_iter();
    let joined = |terms: std::vec::IntoIter<Snippet>, sign, when_empty: bool| {
        let texts = Vec::from_iter(terms.map(|term| match term.kind {
            "bool" => term.at(Level::Comparison),
            _ => term.to("bool").text,
        }));
        let text = if texts.is_empty() { when_empty.to_string() } else { texts.join(sign) };
        Snippet { text, level: Level::Logic, kind }
    };
    let zero = Snippet::literal(&Value::Int(0)).to(kind);
    let extreme = |terms: std::vec::IntoIter<Snippet>, function: &str| {
        let pick = |a, b| call(&format!("{function}<{kind}>"), &[a, b], kind);
        terms.reduce(pick).map(|code| code.to(kind))
    };
    match fold {
        Fold::All => joined(terms, " && ", true),
        Fold::Any => joined(terms, " || ", false),
        Fold::Sum if node.must_fit => terms
            .fold(zero, |sum, term| exact(node.element, infix(sum, "+", term, Level::Sum, EXACT))),
        Fold::Sum => terms.fold(zero, |sum, term| infix(sum, "+", term, Level::Sum, kind)),
        Fold::Min => extreme(terms, "lesser").unwrap_or(zero),
        Fold::Max => extreme(terms, "greater").unwrap_or(zero),
    }
}
