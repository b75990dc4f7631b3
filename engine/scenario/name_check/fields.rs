//! Looks for misspelt names in each kind of value that a key of a spec can hold.

use std::borrow::Cow;

use super::NameChecker;
use crate::diagnostic::{Code, Diagnostic, did_you_mean};
use crate::expr::{BufferRef, Expr, Sequence};
use crate::spec::{Argument, Constant, Field, Formula, Names, Operand, Parse, Placement, Text};

impl NameChecker<'_> {
    /// Checks the names in the field's `${...}`, and returns its value if constants alone give it.
    pub(super) fn read<'f, T: Parse>(&mut self, field: &'f Field<T>) -> Option<Cow<'f, T>> {
        self.expressions(field.holes());
        let value = self.substituted(field)?;
        self.errors.keep(value)
    }

    pub(super) fn substituted<'f, T: Parse>(
        &self,
        field: &'f Field<T>,
    ) -> Option<Result<Cow<'f, T>, Diagnostic>> {
        match field.as_fixed() {
            Some(value) => Some(Ok(Cow::Borrowed(value))),
            None if !self.can_substitute => None,
            None => field.try_get(&Names::constant(self.spec, self.constants)),
        }
    }

    /// Checks only the `${}` of text that refers to nothing in the spec, such as a path.
    pub(super) fn texts<'f>(&mut self, texts: impl IntoIterator<Item = &'f Text>) {
        self.expressions(texts.into_iter().flat_map(Text::holes));
    }

    /// Checks values that only need to parse, such as a type or an `error`.
    pub(super) fn words<'f, T: Parse + 'f>(&mut self, all: impl IntoIterator<Item = &'f Field<T>>) {
        all.into_iter().for_each(|word| _ = self.read(word));
    }

    pub(super) fn formulas<'f>(&mut self, formulas: impl IntoIterator<Item = &'f Formula>) {
        for formula in formulas {
            if let Formula::Written(field) = formula {
                let expr = self.read(field);
                self.expressions(expr.as_deref().into_iter().chain(&field.without_quoted_holes()));
            }
        }
    }

    pub(super) fn constant(&mut self, constant: &Constant) {
        match constant {
            Constant::Scalar(_) => {}
            Constant::Text(text) => self.texts([text]),
            Constant::Array(items) => items.iter().for_each(|item| self.constant(item)),
            Constant::Table(fields) => fields.values().for_each(|it| self.constant(&it.value)),
        }
    }

    pub(super) fn sequence(&mut self, field: &Field<Sequence>) {
        match self.read(field).as_deref() {
            Some(Sequence::Range(start, end)) => self.expressions([start, end]),
            Some(Sequence::Array(array)) => self.expressions([array]),
            None => {}
        }
    }

    pub(super) fn placement(&mut self, field: &Option<Field<Placement>>) {
        if let Some(Placement::At(index)) = field.as_ref().and_then(|it| self.read(it)).as_deref() {
            self.expressions([index]);
        }
    }

    pub(super) fn afters<'f>(&mut self, ids: impl IntoIterator<Item = &'f Text>) {
        for text in ids {
            if let Some(id) = self.read(text) {
                self.step_id(&id, &text.span);
            }
        }
    }

    pub(super) fn module_names<'f>(&mut self, names: impl IntoIterator<Item = &'f Text>) {
        let modules = &self.spec.modules;
        for text in names {
            if let Some(name) = self.read(text).filter(|name| !modules.contains_key(&**name)) {
                let message = format!("unknown module `{name}`");
                let error = Diagnostic::error(Code::PlanUnknownModule, message).at(&text.span);
                self.errors.add(error.help(did_you_mean(&name, modules.keys())));
            }
        }
    }

    pub(super) fn buffer_names<'f>(&mut self, all: impl IntoIterator<Item = &'f Field<BufferRef>>) {
        for field in all {
            if let Some(reference) = self.read(field) {
                self.buffer_name(&reference);
            }
        }
    }

    fn buffer_name(&mut self, BufferRef { name, device, field, slice }: &BufferRef) {
        let buffers = &self.spec.buffers;
        if !buffers.contains_key(&name.value) && !self.errors.is_full() {
            let message = format!("unknown buffer `{}`", name.value);
            let error = Diagnostic::error(Code::PlanUnknownBuffer, message).at(&name.span);
            self.errors.add(error.help(did_you_mean(&name.value, buffers.keys())));
        } else if let Some(field) = field {
            self.field(std::slice::from_ref(name), field);
        }
        let bounds = slice.iter().flat_map(|(start, end)| [start, end]);
        self.expressions(bounds.chain([device]).flatten());
    }

    pub(super) fn operands(&mut self, operands: &[Operand]) {
        for operand in operands {
            match operand {
                Operand::Literal(_) => {}
                Operand::Written(field) => self.argument(field),
                Operand::Members(members) => self.operands(&members.value),
            }
        }
    }

    pub(super) fn argument(&mut self, field: &Field<Argument>) {
        let buffers = &self.spec.buffers;
        match self.read(field).as_deref() {
            Some(Argument::Named(buffer, Ok(expr)))
                if !buffers.contains_key(&buffer.name.value) =>
            {
                self.expressions([expr]);
            }
            Some(Argument::Named(buffer, _)) => self.buffer_name(buffer),
            Some(Argument::Computed(expr)) => self.expressions([expr]),
            Some(Argument::Stream(name)) => self.stream(name, &field.span),
            Some(Argument::Null) | None => {}
        }
    }

    /// The expression of the `[let]` entry with this name.
    pub(super) fn definition(&self, name: &str) -> Option<Expr> {
        let Formula::Written(field) = &self.spec.lets.get(name)?.value else { return None };
        field.without_quoted_holes().or_else(|| Some(self.substituted(field)?.ok()?.into_owned()))
    }
}
