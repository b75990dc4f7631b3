//! One function for each [`Task`] that the supervisor can ask of a case.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use indexmap::IndexSet;

use super::build::build;
use super::compile::Compilation;
use super::prepare::{OnCompiled, Prepared, prepare};
use super::{JobContext, build_checks, file_conflicts, setup};
use crate::device::Backend;
use crate::diagnostic::{Code, Diagnostic};
use crate::execute::{MergedOutput, PlannedCase, Programs, execute, system_failure};
use crate::export::Subject;
use crate::module::{Image, Request};
use crate::protocol::{Ending, Message, Task};
use crate::scenario::{Action, Scenario, Unit};
use crate::spec::Channel;
use crate::target::Vendor;

/// An error means that the case was refused before its steps began.
pub type Outcome<T = Prepared> = Result<T, Vec<Diagnostic>>;

pub fn perform(context: &JobContext<impl Backend>) -> Outcome<Ending> {
    let prepared = match context.job.options.task {
        Task::Run => return run(context),
        Task::Build => return build(context).map(|()| Ending::Complete { spent: false }),
        Task::Signatures => signatures(context)?,
        Task::Check => check(context)?,
        Task::Plan => plan(context)?,
        Task::Export(language) => export(context, language)?,
    };
    context.link.report_all(note_unchecked(&prepared.plan.scenario));
    Ok(Ending::Complete { spent: false })
}

/// Sends the kernels' signatures as soon as they are compiled, since planning may then fail.
fn signatures(context: &JobContext<impl Backend>) -> Outcome {
    prepare_without_running(context, &|images: &[Arc<Image>]| {
        let kernels = images.iter().flat_map(|image| image.kernels.clone());
        context.link.send(&Message::Kernels(kernels.collect()));
    })
}

fn check(context: &JobContext<impl Backend>) -> Outcome {
    prepare_without_running(context, &|_| {})
}

fn plan(context: &JobContext<impl Backend>) -> Outcome {
    check(context).inspect(|it| context.link.send(&Message::PlanView(it.plan.view(usize::MAX))))
}

fn export(context: &JobContext<impl Backend>, language: Option<Vendor>) -> Outcome {
    let prepared = check(context)?;
    let (spec, case, machine) = (context.spec, &context.job.case, &context.machine()?);
    let limits = &setup::resolve(context, machine)?.limits;
    let assembly = &|unit: &Unit, request: &Request| {
        Compilation { context, built: None }.compile(unit, request).ok()?.ok()?.assembly.clone()
    };
    let (plan, images) = (&prepared.plan, &prepared.compiled.images);
    let subject = Subject { spec, case, plan, images, machine, limits, language, assembly };
    let (program, warnings) = crate::export::export(&subject)?;
    context.link.report_all(warnings);
    context.link.send(&Message::Exported(program));
    Ok(prepared)
}

fn run(context: &JobContext<impl Backend>) -> Outcome<Ending> {
    static HAS_GPU_CONTEXT: AtomicBool = AtomicBool::new(false);
    let JobContext { job, spec, backend, link, environment, .. } = *context;
    let mut output = MergedOutput::new(job.case.isolate);
    let programs = &Programs::new(spec, &job.scratch, backend.devices());
    let Prepared { plan, compiled } = &std::thread::scope(|scope| {
        // Create the GPU context during the compile, which takes about as long. Not if the case has
        // setup, since a setup program (an opening `exec` step) may need the GPU to itself.
        if !spec.modules.is_empty() && !spec.has_setup() && !HAS_GPU_CONTEXT.swap(true, Relaxed) {
            let ordinal = job.first_gpu.unwrap_or(0) % backend.devices().len().max(1);
            scope.spawn(move || backend.open(ordinal).map(drop));
        }
        prepare(context, |machine| setup::run(context, machine, programs, &mut output), &|_| {})
    })?;
    file_conflicts::check_stale_files(job, link, &plan.scenario, &environment.files_read());
    link.report_all(build_checks::judge(&plan.scenario, &compiled.by_target));
    if plan.scenario.checks.iter().any(|check| check.channel() == Some(Channel::Both)) {
        output.merge()?;
    }
    let images = &compiled.images;
    let ending = execute(&PlannedCase { job, plan, images, programs, backend, link });
    link.report_all(programs.finish().err().map(|error| system_failure(&error)));
    Ok(ending)
}

/// Plans the case. Its setup is only checked for errors: no limit is set, and no program runs.
fn prepare_without_running(context: &JobContext<impl Backend>, on_compiled: OnCompiled) -> Outcome {
    let check_setup = |machine: &mut _| setup::resolve(context, machine).map(|_| None);
    let excuse = |finding| setup::excuse_missing_file(finding, context.spec);
    prepare(context, check_setup, on_compiled).map_err(|all| all.into_iter().map(excuse).collect())
}

/// A note that names the `exec` and `call` steps, whose mistakes only a run can find.
fn note_unchecked(scenario: &Scenario) -> Option<Diagnostic> {
    let is_external = |action: &&Action| action.op.runs_external_code();
    let mut external = scenario.actions.iter().filter(is_external);
    let names = external.clone().map(|action| format!("`{}`", scenario.describe(&action.op)));
    let names = Vec::from_iter(IndexSet::<String>::from_iter(names)).join(", ");
    let note = Diagnostic::note(Code::RunUnchecked, format!("not run, and so unchecked: {names}"));
    Some(note.at(&external.next()?.span))
}
