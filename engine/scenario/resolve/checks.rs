//! Resolves `[[expect]]` to checks.

use indexmap::IndexMap;

use super::buffers::{elements_of, require_init};
use super::data::{self, DataTarget};
use super::modules::{Interest, Modules};
use super::placement::{self, Condition, Mentions};
use super::{Context, EntryScope, Result};
use crate::diagnostic::{Code, Diagnostic, Findings, Span, Spanned};
use crate::expr::{BufferRef, Program};
use crate::scenario::{
    Check, CheckKind, CountedLines, Expected, Pattern, Region, TextCheck, TextSource, Tolerance,
};
use crate::spec::{
    self, Channel, Comparison, Data, Expectation, Field, Formula, List, Subject, Text, TextChecks,
};

pub fn resolve(context: Context, modules: &mut Modules, errors: &mut Findings) -> Vec<Check> {
    let mut checks = Vec::new();
    for expectation in &context.spec.expectations {
        if !errors.is_full() {
            checks.extend(errors.keep(copies(context, expectation, modules)).unwrap_or_default());
        }
    }
    if errors.is_empty() {
        for check in &checks {
            let initial = check.inputs().iter().filter(|input| input.initial);
            errors.keep(require_init(initial, &context.buffers.buffers, &check.span));
        }
    }
    let on = |merged: bool| {
        checks.iter().find(|check| {
            check.channel().is_some_and(|channel| (channel == Channel::Both) == merged)
        })
    };
    if let (Some(both), Some(single)) = (on(true), on(false)) {
        let error = Diagnostic::error(Code::SpecValue, "`both` excludes `stdout` and `stderr`");
        let error = error.at(&both.span).related(&single.span, "kept apart here");
        errors.add(error.help("`both` makes them one pipe, so check all text on it"));
    }
    checks
}

/// One check for each device that the expectation applies to.
pub fn copies(context: Context, entry: &Expectation, modules: &mut Modules) -> Result<Vec<Check>> {
    let Expectation { span, subject, device, when, after } = entry;
    let trial = context.scope(&[], Some(0));
    let deferred = match Condition::of(when, context, &[])? {
        Condition::Always => None,
        Condition::Never => return Ok(Vec::new()),
        Condition::ByDevice(when) => Some(when),
    };
    let devices = match device {
        Some(field) => placement::stated(field, &context.scope(&[], None))?,
        None => mentions(entry, &trial).implied()?,
    };
    let is_by_default = device.is_none() && devices.len() == 1;
    let has_copies = devices.len() > 1;
    let mut checks = Vec::new();
    for device in devices {
        let scope = &context.scope(&[], Some(device));
        if deferred.map_or(Ok(true), |when| placement::applies(when, scope, is_by_default))? {
            let after = after.as_ref().map(|id| spanned_text(id, scope)).transpose()?;
            checks.push(Check {
                kind: kind(subject, span, &context.judged_scope(device), modules)?,
                span: span.clone(),
                device,
                has_copies,
                after,
            });
        }
    }
    Ok(checks)
}

fn mentions<'a>(expectation: &Expectation, scope: &'a EntryScope<'a>) -> Mentions<'a> {
    let mut mentions = Mentions::new(scope);
    match &expectation.subject {
        Subject::Equals { buffer, expected, .. } => {
            mentions.add_buffer(buffer);
            match &expected.value {
                Data::Formula(formula) => mentions.add_formulas([formula]),
                Data::Array(entries) | Data::Bits(entries) => mentions.add_formulas(entries),
                Data::File { .. } | Data::Random { .. } | Data::Snapshot(_) => {}
            }
        }
        Subject::All { buffer, condition } => {
            mentions.add_buffer(buffer);
            mentions.add_formulas([condition]);
        }
        Subject::That(condition) => mentions.add_formulas([condition]),
        Subject::Text { .. } => {}
    }
    mentions.add_formulas(&expectation.when);
    mentions
}

fn kind(
    subject: &Subject,
    span: &Span,
    scope: &EntryScope,
    modules: &mut Modules,
) -> Result<CheckKind> {
    Ok(match subject {
        Subject::Equals { buffer, expected, comparison } => {
            let region = non_empty_region(buffer, scope)?;
            let BufferRef { name, field, .. } = &*buffer.get(scope)?;
            let field = field.as_ref().map(|field| format!(".{}", field.value));
            let target = DataTarget {
                name: &(name.value.clone() + &field.unwrap_or_default()),
                element: scope.buffers()[region.buffer].element,
                range: Some(region.range.clone()),
            };
            let reference = match &expected.value {
                Data::File { path, offset } if scope.context().spec.writes_files() => {
                    Expected::File(data::file(path, offset, &target, scope)?)
                }
                Data::Snapshot(path) => Expected::Snapshot(data::snapshot(path, &target, scope)?),
                _ => Expected::Values(data::expected(expected, &target, scope)?),
            };
            CheckKind::Equals {
                expected: Spanned::new(reference, expected.span.clone()),
                tolerance: tolerance(comparison, scope)?,
                unordered: comparison.unordered.as_ref().map_or(Ok(false), |f| f.holds(scope))?,
                region,
            }
        }
        Subject::All { buffer, condition } => {
            let region = non_empty_region(buffer, scope)?;
            let program = Program::predicate(&condition.expr(scope)?, scope)?;
            CheckKind::All { region, condition: Spanned::new(program, condition.span().clone()) }
        }
        Subject::That(condition) => {
            CheckKind::That(Program::condition(&condition.expr(scope)?, scope)?)
        }
        Subject::Text { source, checks } => {
            let source = Spanned::new(text_source(source, scope, modules)?, span.clone());
            CheckKind::Text(text_check(source, checks, scope)?)
        }
    })
}

pub fn text_source(
    source: &spec::TextSource,
    scope: &EntryScope,
    modules: &mut Modules,
) -> Result<TextSource> {
    Ok(match source {
        spec::TextSource::Output(channel) => TextSource::Output(*channel.get(scope)?),
        spec::TextSource::File(path) => TextSource::File(path.path(scope)?),
        spec::TextSource::Assembly(module) => {
            TextSource::Assembly(modules.inspect(module, Interest::Assembly, scope)?)
        }
        spec::TextSource::Build { module, fails } => {
            let interest = match fails.as_ref().map(|fails| fails.holds(scope)).transpose()? {
                Some(true) => Interest::Failure,
                Some(false) => Interest::Success,
                None => Interest::Messages,
            };
            TextSource::Build(modules.inspect(module, interest, scope)?)
        }
    })
}

fn non_empty_region(buffer: &Field<BufferRef>, scope: &EntryScope) -> Result<Region> {
    let region = elements_of(&*buffer.get(scope)?, &buffer.span, scope, false)?;
    let buffers = scope.buffers();
    if let Some(field) = buffers[region.buffer].fields().next() {
        let message = format!("`{}` holds structs", buffers[region.buffer].label);
        let help = format!("expect each field, as in `{}`", buffers[field].label);
        return Err(Diagnostic::error(Code::PlanElementType, message).at(&buffer.span).help(help));
    }
    if region.range.is_empty() {
        let error =
            Diagnostic::error(Code::PlanChecksNothing, "this is empty, so nothing is checked");
        let help = "widen it, or leave the expectation out with `when`";
        return Err(error.at(&buffer.span).help(help));
    }
    Ok(region)
}

fn tolerance(comparison: &Comparison, scope: &EntryScope) -> Result<Tolerance> {
    let bound = |formula: &Formula| match formula.number(scope)? {
        bound if bound.is_finite() && bound >= 0.0 => Ok(bound),
        bound => Err(Diagnostic::error(Code::SpecValue, format!("{bound} is no tolerance"))
            .at(formula.span())
            .help("use a finite number that is 0 or more")),
    };
    Ok(Tolerance {
        abs: comparison.abs.as_ref().map(bound).transpose()?,
        rel: comparison.rel.as_ref().map(bound).transpose()?,
        ulp: comparison.ulp.as_ref().map(|ulp| ulp.count(scope)).transpose()?.map(|ulp| ulp as u64),
        rel_rms: comparison.rel_rms.as_ref().map(bound).transpose()?,
    })
}

fn spanned_text(text: &Text, scope: &EntryScope) -> Result<Spanned<String>> {
    Ok(Spanned::new(text.render(scope)?, text.span.clone()))
}

fn text_check(
    source: Spanned<TextSource>,
    checks: &TextChecks,
    scope: &EntryScope,
) -> Result<TextCheck> {
    let pattern = |text: &Text| {
        let pattern = Pattern { text: text.render(scope)?, span: text.span.clone() };
        pattern.compile().map(|_| pattern)
    };
    Ok(TextCheck {
        source,
        equals: checks.equals.as_ref().map(|text| spanned_text(text, scope)).transpose()?,
        lines: checks.lines.as_ref().map(|lines| counted_lines(lines, scope)).transpose()?,
        others: checks.others.as_ref().map_or(Ok(false), |others| others.holds(scope))?,
        in_order: checks.in_order.iter().map(pattern).collect::<Result<_, _>>()?,
        absent: checks.absent.iter().map(pattern).collect::<Result<_, _>>()?,
    })
}

/// Resolves `lines`. If two keys render to the same text, their counts are added.
fn counted_lines(lines: &List<(Text, Formula)>, scope: &EntryScope) -> Result<CountedLines> {
    let mut counts = IndexMap::new();
    for (text, count) in &lines.value {
        let line = text.render(scope)?;
        if line.contains('\n') {
            let error = Diagnostic::error(Code::SpecValue, "a line cannot hold a line break");
            return Err(error.at(&text.span).help("leave out the `\\n`"));
        }
        let entry =
            counts.entry(line.clone()).or_insert(Spanned::new((line, 0usize), text.span.clone()));
        entry.value.1 = entry.value.1.saturating_add(count.count(scope)?);
    }
    Ok(Spanned::new(counts.into_values().collect(), lines.span.clone()))
}
