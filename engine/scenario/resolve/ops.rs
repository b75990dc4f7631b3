//! Resolves one step's verb (its `launch`, `copy` or the like), on one device, to an [`Op`].

use super::buffers::{region, region_of};
use super::placement::Mentions;
use super::{EntryScope, Modules, Result};
use crate::diagnostic::{Code, Diagnostic, Findings, Span, Spanned};
use crate::expr::{BufferRef, Expr, Value};
use crate::scenario::{Buffer, Launch, Op, Operand, Region};
use crate::spec::{
    self, Argument, Destination, Field, Formula, List, Memory, Verb, entries, integer_of,
};

/// Resolves verbs in one scope, on one device. `host.rs` and `transfers.rs` add more methods.
pub struct OpResolver<'a> {
    pub scope: &'a EntryScope<'a>,
    pub device: usize,
    /// Whether the step has an `error`. Bad values then go to the runtime, for it to refuse.
    pub must_fail: bool,
    /// Whether the step's `error` also accepts the runtime's refusal to load the module.
    pub may_not_load: bool,
    /// Whether the step is one of the setup programs at the start of the spec.
    pub is_setup: bool,
}

/// Adds the names in the verb's keys, which decide the device of a step that has no `device`.
pub fn mention(verb: &Verb, mentions: &mut Mentions, scope: &EntryScope) {
    match verb {
        Verb::Launch(launch) => {
            mention_operands(entries(&launch.args), mentions, scope);
            mentions.add_formulas(launch.grid.value.iter().chain(&launch.block.value));
            mentions.add_formulas(&launch.shared);
        }
        Verb::Copy { from, to, .. } => {
            mentions.add_buffer(from);
            mentions.add_buffer(to);
        }
        Verb::Fill { buffer, value, .. } => {
            mentions.add_buffer(buffer);
            mentions.add_formulas([value]);
        }
        Verb::Call(call) => mention_operands(entries(&call.args), mentions, scope),
        Verb::Alloc(buffer)
        | Verb::Free(buffer)
        | Verb::Save { buffer, .. }
        | Verb::Prefetch { buffer, .. } => mentions.add_buffer(buffer),
        Verb::Wait(_) | Verb::Exec(_) | Verb::Group(_) => {}
    }
}

fn mention_operands(operands: &[spec::Operand], mentions: &mut Mentions, scope: &EntryScope) {
    for operand in operands {
        if let spec::Operand::Members(members) = operand {
            mention_operands(&members.value, mentions, scope);
        }
        let spec::Operand::Written(field) = operand else { continue };
        mentions.add(field.substitutions());
        match field.get(scope).as_deref() {
            Ok(Argument::Named(reference, _)) => mentions.add_reference(reference),
            Ok(Argument::Computed(expr)) => mentions.add(expr.references()),
            Ok(Argument::Null | Argument::Stream(_)) | Err(_) => {}
        }
    }
}

impl OpResolver<'_> {
    /// Resolves the verb. Returns `None` for a group of steps, which has no op of its own.
    pub fn op(&self, verb: &Verb, modules: &mut Modules) -> Result<Option<Op>, Vec<Diagnostic>> {
        let op = match verb {
            Verb::Launch(launch) => return self.launch(launch, modules).map(Some),
            Verb::Copy { from, to, blocking, rows } => {
                match [from, to].map(|end| region(end, self.scope, self.must_fail)) {
                    [Ok(from), Ok(to)] => self.copy(from, to, blocking, rows.as_deref()),
                    ends => return Err(ends.into_iter().filter_map(Result::err).collect()),
                }
            }
            Verb::Fill { buffer, value, blocking } => self.fill(buffer, value, blocking),
            Verb::Alloc(buffer) => self.whole(buffer).map(Op::Alloc),
            Verb::Free(buffer) => self.whole(buffer).map(Op::Free),
            Verb::Wait(what) => {
                what.render(self.scope).map(|what| Op::Wait((what != "device").then_some(what)))
            }
            Verb::Save { buffer, to } => self.save(buffer, to),
            Verb::Prefetch { buffer, to } => self.prefetch(buffer, to),
            Verb::Exec(exec) => self.exec(exec),
            Verb::Call(call) => self.call(call),
            Verb::Group(_) => return Ok(None),
        };
        op.map(Some).map_err(|error| vec![error])
    }

    pub fn buffer(&self, region: &Region) -> &Buffer {
        &self.scope.buffers()[region.buffer]
    }

    pub fn is_set(&self, flag: &Option<Formula>) -> Result<bool> {
        flag.as_ref().map_or(Ok(false), |flag| flag.holds(self.scope))
    }

    fn prefetch(&self, buffer: &Field<BufferRef>, to: &Field<Destination>) -> Result<Op> {
        let region = region(buffer, self.scope, self.must_fail)?;
        if self.buffer(&region).memory != Memory::Managed && !self.must_fail {
            let message = format!("`{}` is not managed memory", self.buffer(&region).label);
            let help = "give it `memory = \"managed\"`";
            return Err(Diagnostic::error(Code::PlanNotManaged, message)
                .at(&region.span)
                .help(help));
        }
        let facts = self.scope.context().facts;
        let device =
            |index: &Expr| facts.device(integer_of(&index.eval(self.scope)?, &to.span)?, &to.span);
        Ok(Op::Prefetch { region, to: to.get(self.scope)?.0.as_ref().map(device).transpose()? })
    }

    fn launch(&self, launch: &spec::Launch, modules: &mut Modules) -> Result<Op, Vec<Diagnostic>> {
        let mut errors = Findings::default();
        let facts = self.scope.context().facts.assignment.facts(self.device);
        let found = errors.keep(modules.find(launch, self.device, self.may_not_load, self.scope));
        let grid = errors.keep(self.extent("grid", &launch.grid, facts.max_grid_size, u32::MAX));
        let threads = facts.max_threads_per_block;
        let block =
            errors.keep(self.extent("block", &launch.block, facts.max_threads_dim, threads));
        let operands =
            entries(&launch.args).iter().filter_map(|arg| errors.keep(self.operand(arg)));
        let operands = operands.collect();
        let span = launch.args.as_ref().map_or(&launch.kernel.span, |args| &args.span).clone();
        let shared = errors.keep(self.shared_bytes(&launch.shared));
        let cooperative = errors.keep(self.is_set(&launch.cooperative)).unwrap_or_default();
        let (Some((load, kernel)), Some(grid), Some(block), Some(shared_bytes), true) =
            (found, grid, block, shared, errors.is_empty())
        else {
            return Err(errors.into_vec());
        };
        let (operands, reaches) = (Spanned::new(operands, span), Vec::new());
        let launch =
            Launch { load, kernel, grid, block, shared_bytes, cooperative, operands, reaches };
        Ok(Op::Launch(Box::new(launch)))
    }

    /// Evaluates `shared`. Its limit depends on the kernel, so only the runtime can enforce that.
    fn shared_bytes(&self, written: &Option<Formula>) -> Result<u32> {
        let Some(written) = written else { return Ok(0) };
        let bytes = written.count(self.scope)?;
        u32::try_from(bytes).map_err(|_| {
            let message = format!("no block has {bytes} bytes of shared memory");
            let help = "change it: a runtime cannot even be asked for this";
            Diagnostic::error(Code::PlanBadLaunch, message).at(written.span()).help(help)
        })
    }

    /// Resolves a `grid` or a `block`. `most` limits its sizes' product, unless it is `u32::MAX`.
    fn extent(
        &self,
        key: &str,
        sizes: &List<Formula>,
        limits: [u32; 3],
        most: u32,
    ) -> Result<[u32; 3], Diagnostic> {
        let refuse = |message: String, span: &Span| {
            let help = match self.must_fail {
                true => "change it: a runtime cannot even be asked for this",
                false if key == "grid" => {
                    "`cdiv(n, block)` blocks cover n elements; to test the refusal, expect \
                     `error = \"invalid_launch\"`"
                }
                false => "change it, or expect the refusal with `error = \"invalid_launch\"`",
            };
            Diagnostic::error(Code::PlanBadLaunch, message).at(span).help(help)
        };
        // A device that runs no kernels has no limits to check, and the case will be skipped.
        let is_bounded =
            !self.must_fail && self.scope.context().facts.assignment.facts(self.device).kernels;
        let written = match &sizes.value[..] {
            [only]
                if let Value::Array(entries) = only.value(self.scope)?
                    && (1..=3).contains(&entries.len()) =>
            {
                let literal = |entry: &Value| Formula::Literal(entry.clone(), only.span().clone());
                &Vec::from_iter(entries.iter().map(literal))
            }
            several => several,
        };
        let mut extent = [1; 3];
        for (axis, size) in written.iter().enumerate() {
            let allowed =
                if is_bounded { 1..=limits[axis] } else { u32::from(!self.must_fail)..=u32::MAX };
            let value = size.integer(self.scope)?;
            extent[axis] = (u32::try_from(value).ok().filter(|value| allowed.contains(value)))
                .ok_or_else(|| {
                    let (axis, (least, limit)) = (["x", "y", "z"][axis], allowed.into_inner());
                    let fault = format!("the {key}'s {axis} is {value}");
                    refuse(format!("{fault}, and must be {least} to {limit}"), size.span())
                })?;
        }
        let product: u128 = extent.iter().map(|&size| u128::from(size)).product();
        if is_bounded && most != u32::MAX && product > most.into() {
            let message = format!("the {key} has {product} threads, and the device allows {most}");
            return Err(refuse(message, &sizes.span));
        }
        Ok(extent)
    }

    pub fn operand(&self, operand: &spec::Operand) -> Result<Spanned<Operand>> {
        self.operand_at(operand, false)
    }

    /// Resolves an argument. Only a struct's member keeps its cast: the kernel types the others.
    fn operand_at(&self, operand: &spec::Operand, is_member: bool) -> Result<Spanned<Operand>> {
        let field = match operand {
            spec::Operand::Literal(Spanned { value, span }) => {
                return Ok(Spanned::new(Operand::Value(value.clone()), span.clone()));
            }
            spec::Operand::Members(Spanned { value: members, span }) => {
                let members = members.iter().map(|member| self.operand_at(member, true));
                let members = Operand::Members(members.collect::<Result<_, _>>()?);
                return Ok(Spanned::new(members, span.clone()));
            }
            spec::Operand::Written(field) => field,
        };
        let computed = |expr: &Expr| {
            let value = expr.eval(self.scope)?;
            Ok::<_, Diagnostic>(match is_member.then(|| expr.cast(self.scope)).flatten() {
                Some(element) => Operand::Cast(element, value),
                None => Operand::Value(value),
            })
        };
        let buffers = &self.scope.context().spec.buffers;
        let operand = match &*field.get(self.scope)? {
            Argument::Null => Operand::Null,
            Argument::Named(buffer, Ok(expr)) if !buffers.contains_key(&buffer.name.value) => {
                computed(expr)?
            }
            Argument::Named(buffer, _) => {
                Operand::Buffer(region_of(buffer, &field.span, self.scope, self.must_fail)?)
            }
            Argument::Computed(expr) => computed(expr)?,
            Argument::Stream(_) => {
                let error =
                    Diagnostic::error(Code::PlanArgument, "only a `call` takes a stream's handle");
                let help = "to launch on a stream, use the key `stream`";
                return Err(error.at(&field.span).help(help));
            }
        };
        Ok(Spanned::new(operand, field.span.clone()))
    }

    fn whole(&self, buffer: &Field<BufferRef>) -> Result<Region> {
        if buffer.get(self.scope)?.slice.is_some() {
            let error = Diagnostic::error(Code::PlanBadSlice, "a slice is not allocated or freed");
            return Err(error.at(&buffer.span).help("name the whole buffer"));
        }
        let region = region(buffer, self.scope, false)?;
        let name = &buffer.get(self.scope)?.name.value;
        if self.scope.context().spec.buffers[name].value.symbol.is_some() {
            let message = format!("`{name}` is a variable, which lives as long as its module");
            let help = "remove this step";
            return Err(Diagnostic::error(Code::PlanLifetime, message).at(&buffer.span).help(help));
        }
        Ok(region)
    }
}
