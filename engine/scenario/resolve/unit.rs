//! Resolves one of `[modules]`, for one device, to a [`Unit`]: what to compile or load, and how.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::{Context, EntryScope, Result};
use crate::binary::{MAX_FILE_BYTES, Packing};
use crate::diagnostic::{Cause, Code, Diagnostic, one_of};
use crate::module::{Profiling, Request, Source};
use crate::os::input;
use crate::scenario::{Unit, UnitKind};
use crate::spec::{Build, Bundle, CompilerKind, ModuleCode, Profile, Text, lists_for};
use crate::target::Target;

/// Resolves the module at `position`. One that no step launches may be built for any vendor's GPU.
pub fn unit(context: Context, position: usize, device: usize, launched: bool) -> Result<Unit> {
    let scope = &context.scope(&[], Some(device));
    let (name, module) =
        (&context.spec.modules.keys()[position], &context.spec.modules[position].value);
    let own_target = &context.facts.assignment.facts(device).target;
    let (text, source, kind) = match &module.code {
        ModuleCode::Binary(path) => {
            let source = Source { text: String::new(), path: path.path(scope)?, first_line: 1 };
            let size = context.environment.size(&source.path);
            if size.is_some_and(|size| size > MAX_FILE_BYTES as u64) {
                let message =
                    format!("{} is over {} MiB", source.path.display(), MAX_FILE_BYTES >> 20);
                let error = Diagnostic::error(Code::SpecLimit, message).at(&path.span);
                return Err(error.help("check that it is a GPU binary, with `hipscen inspect`"));
            }
            // `hipscen build` reads no binary, since it does not run setup programs that make one.
            let is_build = context.facts.assignment.machine.is_build_target;
            (path, source, UnitKind::Binary(if is_build { Vec::new() } else { read(path, scope)? }))
        }
        ModuleCode::File(path) => {
            let text = input::source_text(&read_source(path, scope)?);
            let source = Source { text, path: absolute(&path.path(scope)?), first_line: 1 };
            (path, source, compiled(&module.build, own_target, launched, scope)?)
        }
        ModuleCode::Inline { text, first_line } => {
            let (path, first_line) = (absolute(&text.span.file), *first_line);
            let source = Source { text: text.render(scope)?, path, first_line };
            (text, source, compiled(&module.build, own_target, launched, scope)?)
        }
    };
    let Build { include_dirs, defines, options, skip_includes, .. } = &module.build;
    let include_dirs = include_dirs.iter().map(|dir| folder(dir, scope));
    let skip_includes = skip_includes.iter().map(|glob| header_glob(glob, scope));
    let is_binary = matches!(kind, UnitKind::Binary(_));
    let request = Request {
        source,
        include_dirs: include_dirs.collect::<Result<_, _>>()?,
        defines: (defines.iter())
            .map(|(name, value)| Ok((name.clone(), value.value.render(scope)?)))
            .collect::<Result<_>>()?,
        options: (lists_for(options, context.facts.backend()).flat_map(|list| &list.value))
            .map(|option| option.render(scope))
            .collect::<Result<_, _>>()?,
        kernels: Vec::new(),
        variables: Vec::new(),
        skip_includes: skip_includes.collect::<Result<_, _>>()?,
        target: own_target.clone(),
        assembly: false,
        sanitize: false,
        profiling: if is_binary { Profiling::default() } else { profiling(context)? },
    };
    let (name, span) = (name.clone(), text.span.clone());
    Ok(Unit {
        name,
        span,
        request,
        kind,
        launches: Vec::new(),
        symbols: Vec::new(),
        must_fail: None,
        may_not_load: true,
        coverage_is_optional: false,
        why_uncovered: None,
    })
}

/// What `[profile]` asks of every module that is compiled.
pub fn profiling(context: Context) -> Result<Profiling> {
    let (scope, Profile { coverage, applied }) = (&context.scope(&[], None), &context.spec.profile);
    let coverage = coverage.as_ref().map_or(Ok(false), |coverage| coverage.holds(scope))?;
    let Some(text) = applied else { return Ok(Profiling { coverage, profile: None }) };
    // An empty `use` means no profile, so that a `[matrix]` value can turn the profile off.
    if text.render(scope)?.is_empty() {
        return Ok(Profiling { coverage, profile: None });
    }
    if coverage {
        let error =
            Diagnostic::error(Code::SpecValue, "a module cannot both count and use a profile");
        return Err(error.at(&text.span).help("give `coverage` and `use` a case each"));
    }
    if context.spec.modules.values().all(|it| matches!(it.value.code, ModuleCode::Binary(_))) {
        let error = Diagnostic::error(Code::SpecMisplacedKey, "this spec compiles nothing");
        return Err(error.at(&text.span).help("remove `use`, or add a module with source"));
    }
    read(text, scope)?;
    Ok(Profiling { coverage, profile: Some(absolute(&text.path(scope)?)) })
}

fn compiled(build: &Build, own: &Target, launched: bool, scope: &EntryScope) -> Result<UnitKind> {
    let (own_vendor, backend) = (own.vendor(), scope.context().facts.backend());
    let mut targets = IndexSet::new();
    for text in lists_for(&build.targets, backend).flat_map(|list| &list.value) {
        let target = Target::from(&*text.render(scope)?);
        if target.vendor().is_none() && !target.is_plain_cpu() {
            let error = Diagnostic::error(Code::SpecValue, format!("`{target}` is no GPU's name"));
            let help = "write one like `gfx942`, `gfx11-generic`, `sm_90` or `compute_75`";
            return Err(error.at(&text.span).help(help));
        }
        // The target `cpu` means the CPU device's own, whatever its warp size.
        let is_own = target.is_plain_cpu() && own_vendor.is_none();
        targets.insert(if is_own { own.to_owned() } else { target });
    }
    let is_usable = |target: &&Target| !launched || target.vendor() == own_vendor;
    let usable: Vec<Target> = targets.iter().filter(is_usable).cloned().collect();
    if let Some(list) = lists_for(&build.targets, backend).next().filter(|_| usable.is_empty()) {
        let built_for = one_of(targets.iter().map(Target::name));
        let reason = format!("is built for {built_for}, and runs on `{own}`");
        return Err(Diagnostic::skip(Code::SkipArch, reason, &list.span));
    }
    let mut bundle = (launched && usable.len() > 1).then_some(Packing::Plain);
    if let Some(field) = &build.bundle {
        let packing = match *field.get(scope)? {
            Bundle::Plain => Packing::Plain,
            Bundle::Compressed => Packing::Compressed,
        };
        if launched && own_vendor.is_none() {
            let message = "needs a GPU runtime to load its bundle";
            return Err(Diagnostic::skip(Code::SkipBackend, message, &field.span));
        }
        bundle = launched.then_some(packing);
    }
    let compiler = build.compiler.as_ref().map(|kind| kind.get(scope)).transpose()?;
    let offline = compiler.as_deref() == Some(&CompilerKind::Offline);
    Ok(UnitKind::Compiled { offline, targets: usable, bundle })
}

fn read(text: &Text, scope: &EntryScope) -> Result<Vec<u8>> {
    let path = text.path(scope)?;
    scope.context().environment.read(&path).map_err(|error| failed_read(&path, &error, text))
}

fn read_source(text: &Text, scope: &EntryScope) -> Result<Vec<u8>> {
    let (path, environment) = (text.path(scope)?, scope.context().environment);
    let fits = input::within(environment.size(&path).unwrap_or(0), input::MAX_SOURCE_BYTES);
    fits.and_then(|()| environment.read(&path)).and_then(input::refuse_wide_text).map_err(|error| {
        let refusal = failed_read(&path, &error, text);
        input::help(&error).into_iter().fold(refusal, Diagnostic::help)
    })
}

fn header_glob(text: &Text, scope: &EntryScope) -> Result<String> {
    let glob = text.render(scope)?;
    globset::Glob::new(&glob).map(|_| glob).map_err(|error| {
        let help = "write a header's name, or a glob such as \"catch2/*\"";
        Diagnostic::error(Code::SpecValue, error.to_string()).at(&text.span).help(help)
    })
}

fn folder(text: &Text, scope: &EntryScope) -> Result<PathBuf> {
    let path = text.path(scope)?;
    if !scope.context().environment.is_folder(&absolute(&path)) {
        let note = input::separator_note(&path);
        let error = unreadable(format!("{} is not a folder{note}", path.display()), text);
        return Err(error.because(Some(Cause::MissingFile)));
    }
    Ok(absolute(&path))
}

fn failed_read(path: &Path, error: &std::io::Error, text: &Text) -> Diagnostic {
    unreadable(format!("cannot read {}: {error}", path.display()), text)
        .because(Cause::of_read(error))
}

fn unreadable(message: String, path: &Text) -> Diagnostic {
    let help = "check the path; it starts at the file that names it";
    Diagnostic::error(Code::SpecUnreadable, message).at(&path.span).help(help)
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned())
}
