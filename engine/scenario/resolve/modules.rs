//! Collects the modules that a case needs, with their kernels and variables. A unit is a module as
//! it is compiled for one kind of device, and a load is a unit as it is loaded on one device.

use std::collections::{HashMap, HashSet};

use super::unit::unit;
use super::{Context, EntryScope, Overrides, Result};
use crate::diagnostic::{Code, Diagnostic, Findings, Span, did_you_mean, one_of};
use crate::module::Request;
use crate::scenario::{Load, Symbol, Unit, UnitKind, shared_variable_error};
use crate::spec::{Launch, PortableOutcome, StepOutcome, Text};

/// The modules that are launched or checked, which are the only ones compiled.
#[derive(Default)]
pub struct Modules {
    units: Vec<Unit>,
    pub loads: Vec<Load>,
    /// Each of `units` before any kernel or variable was added, to compare a new unit with.
    originals: Vec<Unit>,
    /// An index into `loads`, by the module's position in the spec and the device.
    loaded: HashMap<(usize, usize), usize>,
    /// The units that an expectation says must compile.
    must_compile: HashSet<usize>,
    /// Where each `symbol` is written, by its load and its variable.
    variables: HashMap<(usize, usize), Span>,
    /// The units whose messages or assembly an expectation reads.
    inspected: HashSet<usize>,
}

/// What an expectation wants of a module.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interest {
    Messages,
    Success,
    Failure,
    Assembly,
}

impl Modules {
    /// The indices of the load and the kernel for a launch on `device`. Each is added if it is new.
    pub fn find(
        &mut self,
        launch: &Launch,
        device: usize,
        allows_refusal: bool,
        scope: &EntryScope,
    ) -> Result<(usize, usize)> {
        let load = self.load(chosen(&launch.module, &launch.kernel, scope)?, device, scope)?;
        let name = launch.kernel.render(scope)?;
        let Unit { request, launches, may_not_load, .. } = &mut self.units[self.loads[load].unit];
        *may_not_load &= allows_refusal;
        let kernel = request.kernels.iter().position(|known| *known == name).unwrap_or_else(|| {
            request.kernels.push(name);
            launches.push(launch.kernel.span.clone());
            launches.len() - 1
        });
        Ok((load, kernel))
    }

    /// The variable that holds a `symbol` buffer on `device`.
    pub fn find_variable(
        &mut self,
        symbol: &Text,
        module: &Option<Text>,
        device: usize,
        scope: &EntryScope,
    ) -> Result<Symbol> {
        let load = self.load(chosen(module, symbol, scope)?, device, scope)?;
        let name = symbol.render(scope)?;
        let Unit { request, symbols, may_not_load, .. } = &mut self.units[self.loads[load].unit];
        *may_not_load = false;
        let variable =
            request.variables.iter().position(|known| *known == name).unwrap_or_else(|| {
                request.variables.push(name);
                symbols.push(symbol.span.clone());
                symbols.len() - 1
            });
        if let Some(other) = self.variables.insert((load, variable), symbol.span.clone()) {
            return Err(shared_variable_error(&symbol.span, &other));
        }
        Ok(Symbol { load, variable })
    }

    fn load(&mut self, module: usize, device: usize, scope: &EntryScope) -> Result<usize> {
        if let Some(&load) = self.loaded.get(&(module, device)) {
            return Ok(load);
        }
        let unit = self.unit_like(unit(scope.context(), module, device, true)?);
        self.loaded.insert((module, device), self.loads.len());
        self.loads.push(Load { unit, device });
        Ok(self.loads.len() - 1)
    }

    /// The unit that a `build` or `assembly` expectation is about. Call it after every `find`.
    pub fn inspect(&mut self, name: &Text, wanted: Interest, scope: &EntryScope) -> Result<usize> {
        let (module, device) = (named(name, scope)?, scope.rest().dev.unwrap_or(0));
        let is_launched = self.loaded.keys().any(|&(launched, _)| launched == module);
        let position = self.unit_like(unit(scope.context(), module, device, is_launched)?);
        self.inspected.insert(position);
        let unit = &mut self.units[position];
        unit.request.assembly |= wanted == Interest::Assembly;
        match wanted {
            Interest::Failure => unit.must_fail = Some(name.span.clone()),
            Interest::Success => _ = self.must_compile.insert(position),
            Interest::Messages | Interest::Assembly => {}
        }
        let (fault, help) = match unit.kind {
            UnitKind::Binary(_) => {
                ("is a binary, so nothing compiles it", "name a module with source")
            }
            _ if unit.must_fail.is_some() && (is_launched || unit.request.assembly) => (
                "must not compile, but its code is needed",
                "give the failing source a module of its own",
            ),
            _ if unit.must_fail.is_some() && self.must_compile.contains(&position) => {
                ("must both compile and not compile", "make its expectations agree on `fails`")
            }
            _ => return Ok(position),
        };
        let error = Diagnostic::error(Code::PlanUnknownModule, format!("`{}` {fault}", unit.name));
        Err(error.at(&name.span).help(help))
    }

    /// Applies `--sanitize` and `--coverage`, but no coverage where it could change the result.
    pub fn into_units(mut self, overrides: Overrides) -> Vec<Unit> {
        for (position, unit) in self.units.iter_mut().enumerate() {
            let Request { profiling, sanitize, .. } = &mut unit.request;
            *sanitize = overrides.sanitizes && !profiling.is_on();
            let has_source = matches!(unit.kind, UnitKind::Compiled { .. });
            if !overrides.covers_all || !has_source || profiling.coverage {
                continue;
            }
            let obstacles = [
                (unit.may_not_load, "the spec lets the runtime refuse it"),
                (self.inspected.contains(&position), "the spec checks its build or its assembly"),
                (profiling.profile.is_some(), "it is compiled with a profile"),
            ];
            unit.why_uncovered =
                obstacles.into_iter().find_map(|(is_so, why)| is_so.then_some(why));
            profiling.coverage = unit.why_uncovered.is_none();
            unit.coverage_is_optional = profiling.coverage;
        }
        self.units
    }

    /// The index of the unit that equals `new`, which is added if there is none.
    fn unit_like(&mut self, new: Unit) -> usize {
        self.originals.iter().position(|original| *original == new).unwrap_or_else(|| {
            self.originals.push(new.clone());
            self.units.push(new);
            self.units.len() - 1
        })
    }

    /// Reports the errors of unused modules too, so that a mistake in one is not hidden.
    pub fn check_unused(&self, context: Context, errors: &mut Findings) {
        let used: HashSet<&String> = self.units.iter().map(|unit| &unit.name).collect();
        for (module, name) in context.spec.modules.keys().enumerate() {
            if !used.contains(name) && !errors.is_full() {
                let error = unit(context, module, 0, false).err().filter(Diagnostic::is_error);
                errors.extend(Vec::from_iter(error));
            }
        }
    }
}

/// Whether a failed module load may match these outcomes. Any vendor's error name is assumed to.
pub fn allows_refusal(outcomes: &[StepOutcome]) -> bool {
    outcomes.iter().any(|it| it.portable().is_none_or(PortableOutcome::may_refuse_module))
}

fn named(text: &Text, scope: &EntryScope) -> Result<usize> {
    let (modules, name) = (&scope.context().spec.modules, text.render(scope)?);
    modules.get_index_of(&name).ok_or_else(|| {
        let error = Diagnostic::error(Code::PlanUnknownModule, format!("unknown module `{name}`"));
        error.at(&text.span).help(did_you_mean(&name, modules.keys()))
    })
}

/// The module that `module` names, or else the only one. `name` is the kernel or variable.
fn chosen(module: &Option<Text>, name: &Text, scope: &EntryScope) -> Result<usize> {
    let modules = &scope.context().spec.modules;
    let error = |message| Diagnostic::error(Code::PlanUnknownModule, message).at(&name.span);
    match (module, modules.len()) {
        (Some(text), _) => named(text, scope),
        (None, 1) => Ok(0),
        (None, 0) => Err(error("there is no module to take this from")
            .help("add a [modules.name] table with `source`, `code` or `binary`")),
        (None, _) => Err(error("this does not say which module")
            .help(format!("set `module` to {}", one_of(modules.keys())))),
    }
}
