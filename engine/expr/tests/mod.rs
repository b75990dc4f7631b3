//! Tests of the expression language, and the scope that they share.

mod against_cpp;
mod constants;
mod elements;
mod forms;
mod limits;
mod programs;
mod reductions;

use std::ops::Range;
use std::path::Path;

use indexmap::IndexMap;

use super::*;
use crate::diagnostic::{Code, Origin, Span};
use crate::element::ElementType;

const DEVICES: i64 = 3;
const POISON: u64 = 0x7fc0_dead;

fn origin(text: &str) -> Origin {
    Origin::Verbatim(Span::new(&Path::new("spec.toml").into(), 0..text.len()))
}

fn parse(text: &str) -> Result<Expr> {
    Expr::parse(text, &origin(text))
}

fn text(text: &str) -> Value {
    Value::Text(text.into())
}

/// The code and message of an error, which must also have a place and a help.
#[track_caller]
fn failure<T: std::fmt::Debug>(result: Result<T>) -> String {
    let error = result.unwrap_err();
    assert!(error.span.is_some() && error.help.is_some(), "{error:?}");
    format!("{}: {}", error.code.short_name(), error.message)
}

/// The code of an error, which must also have a place and a help.
#[track_caller]
fn code<T: std::fmt::Debug>(result: Result<T>) -> Code {
    failure(result.as_ref().map_err(Clone::clone));
    result.unwrap_err().code
}

/// A test's scope: some names, and buffers with contents.
#[derive(Default)]
struct World {
    names: IndexMap<String, Binding>,
    buffers: Vec<(BufferInfo, Vec<u8>)>,
}

impl World {
    fn new() -> Self {
        let device = [("name", text("Big GPU")), ("warp_size", Value::Int(64))];
        let device = device.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
        Self::default()
            .value("n", Value::Int(8))
            .value("devices", Value::Int(DEVICES))
            .value("backend", text("cpu"))
            .value("device", Value::Table(std::sync::Arc::new(device)))
            .value("primes", Value::Array([2, 3, 5, 7].map(Value::Int).into()))
            .value("archs", Value::Array(["gfx942", "cpu"].map(text).into()))
    }

    fn value(mut self, name: &str, value: Value) -> Self {
        self.names.insert(name.to_owned(), Binding::Value(value));
        self
    }

    fn alias(mut self, name: &str, body: &str) -> Self {
        self.names.insert(name.to_owned(), Binding::Alias(parse(body).unwrap()));
        self
    }

    /// Adds a buffer. `label` is `a`, or `a@1` for a buffer on a device other than 0.
    fn with(mut self, label: &str, element: ElementType, len: usize, init: &str) -> Self {
        let bytes = self.bytes(init, element, 0..len).unwrap();
        let id = self.buffers.len();
        let info = BufferInfo { id, label: label.to_owned(), element, len, fields: Vec::new() };
        self.names.insert(label.split('@').next().unwrap().to_owned(), Binding::Buffer);
        self.buffers.push((info, bytes));
        self
    }

    fn eval(&self, source: &str) -> Result<Value> {
        parse(source)?.eval(self)
    }

    fn views(&self, program: &Program) -> Vec<View<'_>> {
        let bytes = program.inputs().iter().map(|input| &self.buffers[input.buffer].1);
        bytes.map(|bytes| View { bytes, poison: &[POISON], ..View::default() }).collect()
    }

    fn bytes(&self, source: &str, element: ElementType, range: Range<usize>) -> Result<Vec<u8>> {
        let program = Program::elements(&parse(source)?, self, element)?;
        let mut out = vec![0; range.len() * element.size()];
        program.run(range.start, &mut out, &self.views(&program))?;
        Ok(out)
    }

    fn ints(&self, source: &str, len: usize) -> Result<Vec<i64>> {
        let bytes = self.bytes(source, ElementType::I64, 0..len)?;
        Ok(bytes.as_chunks().0.iter().copied().map(i64::from_le_bytes).collect())
    }

    fn holds(&self, source: &str) -> Result<bool> {
        let program = Program::condition(&parse(source)?, self)?;
        let mut out = [2];
        program.run(0, &mut out, &self.views(&program))?;
        Ok(out == [1])
    }
}

impl Scope for World {
    fn lookup(&self, name: &str, _: &Span) -> Result<Option<Binding>> {
        Ok(self.names.get(name).cloned())
    }

    fn names(&self) -> Vec<String> {
        self.names.keys().cloned().collect()
    }

    fn buffer(&self, name: &str, device: Option<i64>, span: &Span) -> Result<BufferInfo> {
        let label = match device {
            None | Some(0) => name.to_owned(),
            Some(device) => format!("{name}@{device}"),
        };
        let found = self.buffers.iter().find(|(info, _)| info.label == label);
        let error = Diagnostic::error(Code::PlanUnknownBuffer, format!("no `{label}`"));
        found.map(|(info, _)| info.clone()).ok_or(error.at(span).help("add it"))
    }
}
