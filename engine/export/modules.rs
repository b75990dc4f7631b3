//! Writes an exported program's kernel sources, and the names by which `run_case` reaches them.

use std::collections::BTreeSet;
use std::fmt::Write;

use indexmap::IndexSet;

use super::literal::comment;
use super::names::Names;
use super::toolkit::Toolkit;
use super::{Result, Subject, refusal};
use crate::diagnostic::Findings;
use crate::module::{Request, signature};
use crate::scenario::{Unit, UnitKind};
use crate::source::{Standalone, identifiers, macro_names, static_regex};
use crate::target::BackendKind;

/// A macro with one of these prefixes may configure system headers, so is defined before them all.
const FOR_HEADERS: [&str; 4] = ["_", "HIP_", "CUDA_", "NDEBUG"];

/// The endings of the options that the support code cannot be compiled with.
const UNSUPPORTED_OPTIONS: [&str; 5] = ["++98", "++03", "++11", "++14", "-fno-exceptions"];

#[derive(Default)]
pub struct Modules {
    /// By unit (a module, compiled for one kind of device), the C++ name of each kernel's pointer.
    /// `variables` likewise names the function that returns each variable's address.
    pub kernels: Vec<Vec<String>>,
    pub variables: Vec<Vec<String>>,
    /// The `#define` lines that come before any header.
    pub first_defines: String,
    pub headers: Vec<String>,
    pub prelude: String,
    pub options: Vec<String>,
    sources: Vec<String>,
}

impl Modules {
    pub fn new(
        subject: &Subject,
        toolkit: &Toolkit,
        names: &mut Names,
        errors: &mut Findings,
    ) -> Self {
        let scenario = &subject.plan.scenario;
        let mut standalone =
            Standalone::new(toolkit.vendor, &std::env::current_dir().unwrap_or_default());
        let loaded = BTreeSet::from_iter(scenario.loads.iter().map(|load| load.unit));
        let mut modules = Self::default();
        let mut options: Option<Vec<String>> = None;
        let mut shuffle_options = IndexSet::new();
        for (index, unit) in scenario.units.iter().enumerate() {
            modules.kernels.push(Vec::new());
            modules.variables.push(Vec::new());
            if !loaded.contains(&index) {
                continue;
            }
            let Some(request) = errors.keep(request_for(subject, unit, toolkit)) else { continue };
            if *options.get_or_insert_with(|| request.options.clone()) != request.options {
                errors.add(refusal("modules whose `options` differ", &unit.span));
            }
            let text = standalone.add(&request).map_err(|why| refusal(why, &unit.span));
            let Some(text) = errors.keep(text) else { continue };
            if standalone.shuffles_without_a_mask() {
                let ptx = (subject.assembly)(unit, &Request { assembly: true, ..request.clone() });
                shuffle_options.insert(ptx.as_deref().and_then(Standalone::option_behind));
            }
            let own = identifiers(&text);
            let mut named = |all: &[String], suffix: &str| {
                let take =
                    |name| names.take_unless(&format!("{name} {suffix}"), |it| own.contains(it));
                Vec::from_iter(all.iter().map(take))
            };
            modules.kernels[index] = named(&request.kernels, "kernel");
            modules.variables[index] = named(&request.variables, "variable");
            let namespace =
                (loaded.len() > 1).then(|| names.take(&format!("{}_module", unit.name)));
            errors.keep(modules.add(index, (unit, &request), &text, namespace.as_deref()));
        }
        modules.options = options.unwrap_or_default();
        if shuffle_options.len() == 1 {
            modules.options.extend(shuffle_options.into_iter().flatten().map(str::to_owned));
        }
        // Several modules get namespaces, and a header must not be first included inside one.
        if loaded.len() > 1 {
            modules.headers = standalone.system_headers().map(str::to_owned).collect();
        }
        modules.prelude = standalone.prelude();
        modules
    }

    fn add(
        &mut self,
        index: usize,
        (unit, request): (&Unit, &Request),
        text: &str,
        namespace: Option<&str>,
    ) -> Result<()> {
        let mut source = format!("{}\n", comment(&format!("The module `{}`", unit.name)));
        for (name, value) in &request.defines {
            // As with `-D`, a line break ends the macro. A trailing `\` gets a blank line to join.
            let definition = format!("{name} {value}");
            let line = definition.split(['\n', '\r']).next().unwrap_or_default().trim_end();
            let line = format!("#define {line}\n{}", if line.ends_with('\\') { "\n" } else { "" });
            match (FOR_HEADERS.iter().any(|start| name.starts_with(start)), namespace) {
                (true, None) => self.first_defines += &line,
                (true, Some(_)) => {
                    let what = format!("`{name}` for just one of several modules");
                    return Err(refusal(what, &unit.span));
                }
                (false, _) => source += &line,
            }
        }
        source.extend(namespace.map(|name| format!("namespace {name} {{\n")));
        // Names with C linkage would clash even in different namespaces.
        let c_linkage = static_regex!(r#"extern\s*"C"(\s*(?:\{|__global__))"#);
        let text =
            namespace.map_or(text.into(), |_| c_linkage.replace_all(text, r#"extern "C++"$1"#));
        _ = writeln!(source, "{text}");
        for (name, pointer) in unit.request.kernels.iter().zip(&self.kernels[index]) {
            let address = signature::address(name);
            _ = writeln!(source, "auto {pointer} = ::exported::as_kernel({address});");
        }
        for (name, function) in unit.request.variables.iter().zip(&self.variables[index]) {
            _ = writeln!(source, "const void *{function}() {{ return (const void *)&{name}; }}");
        }
        if let Some(namespace) = namespace {
            _ = writeln!(source, "}} // namespace {namespace}");
            for name in self.kernels[index].iter().chain(&self.variables[index]) {
                _ = writeln!(source, "using {namespace}::{name};");
            }
        }
        self.sources.push(source);
        Ok(())
    }

    /// All the sources, with `#undef`s so that no macro reaches the code that follows its module.
    pub fn text(&self, follows: &str) -> String {
        let (mut named, mut text) = (identifiers(follows), String::new());
        for source in self.sources.iter().rev() {
            let macros = macro_names(source).into_iter().filter(|name| named.contains(name));
            let undone: String = macros.map(|name| format!("#undef {name}\n")).collect();
            text.insert_str(0, &format!("{source}{undone}\n"));
            named.extend(identifiers(source));
        }
        text
    }
}

/// The unit's compile request, as the toolkit's compiler should get it.
fn request_for(subject: &Subject, unit: &Unit, toolkit: &Toolkit) -> Result<Request> {
    match &unit.kind {
        UnitKind::Binary(_) => return Err(refusal("a module that is a `binary`", &unit.span)),
        UnitKind::Compiled { targets, bundle, .. } if !targets.is_empty() || bundle.is_some() => {
            return Err(refusal("a module with `targets` or a `bundle`", &unit.span));
        }
        _ if unit.request.profiling.is_on() => {
            return Err(refusal("a module that is compiled with `[profile]`", &unit.span));
        }
        UnitKind::Compiled { .. } => {}
    }
    let mut request = unit.request.clone();
    if request.target.vendor() != Some(toolkit.vendor) {
        // The target only guides the guess at which branches of an `#if` hold device code.
        request.target = toolkit.typical_target.into();
    }
    let backend = BackendKind::of(toolkit.vendor);
    if subject.machine.runtime.backend != backend {
        let module = subject.spec.modules.get(&unit.name).map(|module| &module.value);
        let options = |backend| module.and_then(|module| module.build.options_of(backend));
        if let Some(own) = options(Some(backend)) {
            let what = format!("`options.{backend}`, when it is planned for another backend");
            let help = format!("give `--backend {backend}`, or move these to `all`");
            return Err(refusal(what, &own.span).help(help));
        }
        // Keep only the options for all backends, which come first.
        request.options.truncate(options(None).map_or(0, |all| all.value.len()));
    }
    let is_unsupported =
        |option: &&String| UNSUPPORTED_OPTIONS.iter().any(|end| option.ends_with(end));
    if let Some(option) = request.options.iter().find(is_unsupported) {
        return Err(refusal(format!("the option `{option}`"), &unit.span));
    }
    // Each `-D` becomes a `#define`, since on the command line it would reach the support code too.
    let is_macro = |option: &mut String| option.starts_with("-D") && option != "-D";
    for option in request.options.extract_if(.., is_macro) {
        let (name, value) = option[2..].split_once('=').unwrap_or((&option[2..], "1"));
        request.defines.push((name.to_owned(), value.to_owned()));
    }
    Ok(request)
}
