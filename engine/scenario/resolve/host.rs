//! Resolves the steps that the host does itself: `save`, `exec` and `call`.

use std::collections::{HashMap, HashSet};
use std::ffi::CString;

use super::buffers::{elements_of, require_init};
use super::{OpResolver, Result};
use crate::device::{self, CallArgument};
use crate::diagnostic::{Code, Diagnostic, Findings, Span, Spanned};
use crate::element::{ElementType, NamedFormat};
use crate::expr::{BufferRef, Expr, Program, Value};
use crate::scenario::{Action, Call, CallOperand, Check, Exec, Op, Operand};
use crate::spec::{self, Argument, Field, Returns, Text, entries, environment};
use crate::target::BackendKind;

fn bad_argument(message: impl Into<String>, span: &Span, help: &str) -> Diagnostic {
    Diagnostic::error(Code::PlanArgument, message).at(span).help(help)
}

impl OpResolver<'_> {
    pub fn save(&self, buffer: &Field<BufferRef>, to: &Text) -> Result<Op> {
        let region = elements_of(&*buffer.get(self.scope)?, &buffer.span, self.scope, false)?;
        let path = to.path(self.scope)?;
        let buffer = self.buffer(&region);
        let holds_structs = buffer.fields().next().is_some();
        match NamedFormat::of(&path) {
            NamedFormat::Npy if holds_structs => {
                let error = Diagnostic::error(Code::SpecValue, "structs are not saved as .npy");
                let help = "save each field, or raw bytes to a .bin file";
                return Err(error.at(&to.span).help(help));
            }
            // Only one-byte elements may be saved under another format's name, as text or an image.
            NamedFormat::Foreign(_) if holds_structs || buffer.element.size() > 1 => {
                let message = "this would hold raw bytes, and is named as another format";
                let help = "save to a .npy, .bin or .raw file, and convert it with an `exec`";
                return Err(Diagnostic::error(Code::SpecValue, message).at(&to.span).help(help));
            }
            _ => {}
        }
        if path.extension().is_some_and(|extension| extension == "toml") {
            let error =
                Diagnostic::error(Code::SpecValue, "this is named like a spec").at(&to.span);
            return Err(error.help("save to a .npy file, or raw bytes to a .bin file"));
        }
        Ok(Op::Save { region, path })
    }

    pub fn exec(&self, exec: &spec::Exec) -> Result<Op> {
        let words = exec.command.iter().map(|word| word.render_for_c(self.scope));
        let mut words = words.collect::<Result<Vec<_>, _>>()?.into_iter();
        let exit = exec.exit.as_ref().map_or(Ok(0), |code| {
            u8::try_from(code.integer(self.scope)?).map_err(|_| {
                let error = Diagnostic::error(Code::SpecValue, "this is no exit code");
                error.at(code.span()).help("use 0 to 255")
            })
        })?;
        Ok(Op::Exec(Box::new(Exec {
            program: words.next().unwrap_or_default(),
            arguments: words.collect(),
            environment: environment(&exec.env, self.scope)?,
            exit: exit.into(),
            is_setup: self.is_setup,
        })))
    }

    pub fn call(&self, call: &spec::Call) -> Result<Op> {
        let function = call.function.render_for_c(self.scope)?;
        let at_exit = call.at.as_ref().map(|at| at.get(self.scope)).transpose()?.is_some();
        let returns = call.returns.as_ref().map(|returns| returns.get(self.scope)).transpose()?;
        if let Some(args) =
            call.args.as_ref().filter(|a| a.value.len() > device::Call::MAX_ARGUMENTS)
        {
            let message = format!("a call takes {} arguments at most", device::Call::MAX_ARGUMENTS);
            return Err(bad_argument(message, &args.span, "call it from a program, with `exec`"));
        }
        let arguments =
            entries(&call.args).iter().map(|operand| self.call_operand(operand, at_exit));
        let arguments = arguments.collect::<Result<_, _>>()?;
        self.require_entry_point(&function, &call.function.span)?;
        let returns_status = returns.as_deref() != Some(&Returns::Void);
        Ok(Op::Call(Box::new(Call { function, arguments, returns_status, at_exit })))
    }

    /// Checks that the runtime has this function. Another backend's function only skips the case.
    fn require_entry_point(&self, name: &str, span: &Span) -> Result<()> {
        let context = self.scope.context();
        if context.environment.has_entry_point(name) {
            return Ok(());
        }
        let backend = context.facts.backend();
        let owns = |kind: &&BackendKind| {
            kind.row().function_prefixes.iter().any(|start| name.starts_with(start))
        };
        let owner = BackendKind::ALL.iter().find(owns);
        if owner.is_some_and(|&owner| owner != backend || !owner.row().takes_calls) {
            let reason = format!("calls `{name}`, which {backend} cannot");
            return Err(Diagnostic::skip(Code::SkipBackend, reason, span));
        }
        let help = "check its spelling; if only some versions have it, test `runtime.version` in [requires]";
        let message = format!("{backend}'s runtime has no function `{name}`");
        Err(Diagnostic::error(Code::PlanUnknownFunction, message).at(span).help(help))
    }

    fn call_operand(&self, operand: &spec::Operand, at_exit: bool) -> Result<CallOperand> {
        if let spec::Operand::Written(field) = operand {
            match &*field.get(self.scope)? {
                Argument::Stream(_) if at_exit => {
                    let message = "the case's streams are gone by the time that it exits";
                    let help = "pass \"null\", or remove `at`";
                    return Err(bad_argument(message, &field.span, help));
                }
                Argument::Stream(name) => return Ok(CallOperand::Stream(name.clone())),
                Argument::Computed(expr) | Argument::Named(_, Ok(expr)) => {
                    if let Some(stored) = self.stored(expr, &field.span)? {
                        return Ok(stored);
                    }
                }
                Argument::Null | Argument::Named(..) => {}
            }
        }
        let Spanned { value: operand, span } = self.operand(operand)?;
        Ok(CallOperand::Known(match operand {
            Operand::Buffer(region) => return Ok(CallOperand::Buffer(region)),
            Operand::Null => CallArgument::Word(0),
            Operand::Value(Value::Bool(flag)) => CallArgument::Word(flag.into()),
            Operand::Value(Value::Int(value)) => CallArgument::Word(value.cast_unsigned()),
            Operand::Value(Value::Uint(value)) => CallArgument::Word(value),
            Operand::Value(Value::F32(value)) => CallArgument::F32(value),
            Operand::Value(Value::F64(value)) => CallArgument::F64(value),
            Operand::Value(Value::Text(text)) if !text.contains('\0') => {
                return Ok(CallOperand::Text(CString::new(&*text).unwrap_or_default()));
            }
            Operand::Cast(..) | Operand::Members(_) => {
                let message = "a call cannot take a struct";
                let help = "pass a host buffer, if it takes one by address";
                return Err(bad_argument(message, &span, help));
            }
            Operand::Value(other) => {
                let help = "pass a number, text with no NUL, or a buffer";
                let message = format!("a call cannot take {}", other.kind());
                return Err(bad_argument(message, &span, help));
            }
        }))
    }

    /// An argument that is computed at the time of the call, if `expr` reads a buffer's elements.
    fn stored(&self, expr: &Expr, span: &Span) -> Result<Option<CallOperand>> {
        let program = Program::elements(expr, self.scope, ElementType::U64).ok();
        let has_no_index = expr.references().iter().all(|reference| reference.name != "i");
        let Some(program) = program.filter(|program| has_no_index && !program.inputs().is_empty())
        else {
            return Ok(None);
        };
        if program.computes_float() {
            let help = "pass the number itself, or cast it to an integer";
            return Err(bad_argument("a call cannot take a float from a buffer", span, help));
        }
        let initial = program.inputs().iter().filter(|input| input.initial);
        require_init(initial, self.scope.buffers(), span)?;
        Ok(Some(CallOperand::Stored(Spanned::new(program, span.clone()))))
    }
}

/// Refuses a `save` step that would write the same file from several devices.
pub fn check_saves(actions: &[Action], errors: &mut Findings) {
    let mut savers = HashMap::new();
    for Action { op, span, device, .. } in actions {
        if let Op::Save { path, .. } = op
            && *savers.entry((span, path)).or_insert(device) != device
        {
            let message = format!("several devices would save to {}", path.display());
            let help = "put `${dev}` in the name";
            errors.add(Diagnostic::error(Code::SpecValue, message).at(span).help(help));
        }
    }
}

/// Refuses an `after` that names only calls at exit, since nothing runs after those.
pub fn check_exit_afters(actions: &[Action], checks: &[Check], errors: &mut Findings) {
    let ids = |at_exit: bool| {
        let is_chosen = move |a: &&Action| matches!(&a.op, Op::Call(c) if c.at_exit) == at_exit;
        actions.iter().filter(is_chosen).flat_map(|action| &action.ids)
    };
    let mut only_at_exit: HashSet<&String> = ids(true).collect();
    if only_at_exit.is_empty() {
        return;
    }
    ids(false).for_each(|id| _ = only_at_exit.remove(id));
    let of_checks = checks.iter().flat_map(|check| &check.after);
    for Spanned { value: id, span } in actions.iter().flat_map(|a| &a.after).chain(of_checks) {
        if only_at_exit.contains(id) {
            let message = format!("`{id}` is called at exit, so nothing comes after it");
            let help = "remove `after`: calls at exit are made in order, and text is judged last";
            errors.add(Diagnostic::error(Code::PlanUnknownStep, message).at(span).help(help));
        }
    }
}
