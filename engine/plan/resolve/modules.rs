//! `[modules]` to what must be compiled and loaded.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::context::{Context, Here};
use crate::diagnostic::{Diagnostic, Findings, Span, did_you_mean, one_of};
use crate::kernel::{Request, Source};
use crate::plan::{Load, Unit};
use crate::spec::{Code, Launch, Module, Text};

/// The modules that are launched, which are the only ones compiled.
#[derive(Default)]
pub struct Modules {
    pub units: Vec<Unit>,
    pub loads: Vec<Load>,
    /// By the module's position in the spec, and the device.
    loaded: HashMap<(usize, usize), usize>,
}

impl Modules {
    /// The load and the kernel that a launch on `device` needs.
    pub fn find(
        &mut self,
        launch: &Launch,
        device: usize,
        scope: &Here,
    ) -> Result<(usize, usize), Diagnostic> {
        let context = scope.rest().context;
        let module = chosen(launch, scope)?;
        let load = match self.loaded.get(&(module, device)) {
            Some(&load) => load,
            None => {
                let unit = self.unit_like(unit(context, module, device)?);
                self.loaded.insert((module, device), self.loads.len());
                self.loads.push(Load { unit, device });
                self.loads.len() - 1
            }
        };
        let name = launch.kernel.render(scope)?;
        let Unit { request, launches, .. } = &mut self.units[self.loads[load].unit];
        let kernel = request.kernels.iter().position(|known| *known == name).unwrap_or_else(|| {
            request.kernels.push(name);
            launches.push(launch.kernel.span.clone());
            launches.len() - 1
        });
        Ok((load, kernel))
    }

    /// Devices that would compile a module alike share one unit.
    fn unit_like(&mut self, new: Unit) -> usize {
        let is_alike = |old: &Unit| {
            old.name == new.name
                && Request { kernels: Vec::new(), ..old.request.clone() } == new.request
        };
        self.units.iter().position(is_alike).unwrap_or_else(|| {
            self.units.push(new);
            self.units.len() - 1
        })
    }

    /// A module that no step launches must still be one that could be compiled.
    pub fn check_unused(&self, context: Context, errors: &mut Findings) {
        let used: HashSet<usize> = self.loaded.keys().map(|&(module, _)| module).collect();
        for module in (0..context.spec.modules.len()).filter(|module| !used.contains(module)) {
            errors.keep(unit(context, module, 0));
        }
    }
}

fn chosen(launch: &Launch, scope: &Here) -> Result<usize, Diagnostic> {
    let modules = &scope.rest().context.spec.modules;
    let error = |message: &str, span| Diagnostic::error("plan::unknown_module", message).at(span);
    match (&launch.module, modules.len()) {
        (Some(text), _) => {
            let name = text.render(scope)?;
            modules.get_index_of(&name).ok_or_else(|| {
                error(&format!("unknown module `{name}`"), &text.span)
                    .help(did_you_mean(&name, modules.keys()))
            })
        }
        (None, 1) => Ok(0),
        (None, 0) => Err(error("there is no module to launch this from", &launch.kernel.span)
            .help("add a [modules.name] table with `source` or `code`")),
        (None, _) => Err(error("this launch does not say which module", &launch.kernel.span)
            .help(format!("set `module` to {}", one_of(modules.keys())))),
    }
}

fn unit(context: Context, position: usize, device: usize) -> Result<Unit, Diagnostic> {
    let scope = &context.scope(&[], Some(device));
    let (name, module) = (&context.spec.modules.keys()[position], &context.spec.modules[position]);
    let Module { code, include_dirs, defines, options } = &module.value;
    let (source, span) = source(code, scope)?;
    let request = Request {
        source,
        include_dirs: include_dirs
            .iter()
            .map(|dir| folder(dir, scope))
            .collect::<Result<_, _>>()?,
        defines: (defines.iter())
            .map(|(name, value)| Ok((name.clone(), value.value.render(scope)?)))
            .collect::<Result<_, Diagnostic>>()?,
        options: ["all", context.facts.backend()]
            .into_iter()
            .filter_map(|backend| options.get(backend))
            .flatten()
            .map(|option| option.render(scope))
            .collect::<Result<_, _>>()?,
        kernels: Vec::new(),
        target: context.facts.allotment.facts(device).target.clone(),
        assembly: false,
    };
    Ok(Unit { name: name.clone(), span: span.clone(), request, launches: Vec::new() })
}

fn source<'a>(code: &'a Code, scope: &Here) -> Result<(Source, &'a Span), Diagnostic> {
    match code {
        Code::Inline { text, first_line } => {
            let path = absolute(&text.span.file);
            Ok((Source { text: text.render(scope)?, path, first_line: *first_line }, &text.span))
        }
        Code::File(text) => {
            let path = text.path(scope)?;
            let bytes = scope.rest().context.outside.read(&path).map_err(|error| {
                unreadable(format!("cannot read {}: {error}", path.display()), text)
            })?;
            let code = String::from_utf8_lossy(&bytes).into_owned();
            Ok((Source { text: code, path: absolute(&path), first_line: 1 }, &text.span))
        }
    }
}

fn folder(text: &Text, scope: &Here) -> Result<PathBuf, Diagnostic> {
    let path = text.path(scope)?;
    if !scope.rest().context.outside.is_folder(&absolute(&path)) {
        return Err(unreadable(format!("{} is not a folder", path.display()), text));
    }
    Ok(absolute(&path))
}

fn unreadable(message: String, path: &Text) -> Diagnostic {
    let help = "check the path; it starts at the file that names it";
    Diagnostic::error("spec::unreadable", message).at(&path.span).help(help)
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned())
}
