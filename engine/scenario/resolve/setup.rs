//! Resolves a case's setup: its `[limits]`, and the `exec` steps at its start.
//!
//! Setup happens before the case is planned, because those programs may write its files.

use super::{BufferTable, CaseDevices, Context, Modules, Result, buffers, checks, steps};
use crate::device::Limit;
use crate::diagnostic::{Code, Diagnostic, Findings, Spanned};
use crate::scenario::{Action, Assignment, Check, Exec, Op, PlanEnvironment, Scenario};
use crate::spec::{Case, Channel, Spec, Subject, TextSource};

pub struct Setup {
    pub limits: Vec<Spanned<(Limit, usize)>>,
    /// The physical devices on which the limits are set.
    pub ordinals: Vec<usize>,
    /// The setup programs, each of which is an `exec`.
    pub actions: Vec<Action>,
    /// The physical devices that the programs may see.
    pub held: Vec<usize>,
    /// Whether stdout and stderr are to be one pipe.
    pub merges_output: bool,
}

impl Setup {
    /// Checks that each of the scenario's setup programs has run, since the executor skips them.
    pub fn check_covers(&self, scenario: &Scenario) -> Result<()> {
        let mut ran = self.actions.iter().filter_map(setup_program);
        let mut planned = scenario.actions.iter().filter_map(|a| Some((a, setup_program(a)?)));
        let Some((missed, _)) = planned.find(|(_, exec)| !ran.any(|other| other == *exec)) else {
            return Ok(());
        };
        let message = "this program depends on something that was settled after its turn";
        let help = "put `wait = \"device\"` before it, or list the case's features in [requires]";
        Err(Diagnostic::error(Code::PlanOpening, message).at(&missed.span).help(help))
    }
}

fn setup_program(action: &Action) -> Option<&Exec> {
    if let Op::Exec(exec) = &action.op { exec.is_setup.then_some(exec) } else { None }
}

pub fn resolve_setup(
    spec: &Spec,
    case: &Case,
    assignment: &Assignment,
    environment: &dyn PlanEnvironment,
) -> Result<Setup, Vec<Diagnostic>> {
    let mut errors = Findings::default();
    let (facts, mut table) = (CaseDevices::new(assignment), BufferTable::default());
    if !spec.setup_steps().is_empty() {
        // Errors are dropped: a buffer's file may not exist yet, and planning reports the rest.
        let context = Context { spec, case, environment, facts: &facts, buffers: &table };
        table = buffers::declare(context, &mut Findings::default());
    }
    let context = Context { spec, case, environment, facts: &facts, buffers: &table };
    let actions = match spec.setup_steps() {
        [] => Vec::new(),
        written => steps::flatten(context, written, &mut errors).actions,
    };
    let written = [
        (Limit::PrintfBuffer, &spec.limits.printf_buffer),
        (Limit::Stack, &spec.limits.stack),
        (Limit::Heap, &spec.limits.heap),
    ];
    let limits = written.into_iter().filter_map(|(limit, bytes)| {
        let bytes = bytes.as_ref()?;
        let count = errors.keep(bytes.count(&context.scope(&[], Some(0))))?;
        Some(Spanned::new((limit, count), bytes.span().clone()))
    });
    let limits = limits.collect();
    errors.into_result().map_err(|errors| Vec::from_iter(errors.into_iter().map(too_early)))?;
    // Later steps and expectations also decide which devices the case holds.
    let all = match spec.setup_steps() {
        [] => Vec::new(),
        _ => {
            let mut all = steps::flatten(context, &spec.steps, &mut Findings::default());
            checks::resolve(context, &mut all.modules, &mut Findings::default());
            all.actions
        }
    };
    let held = facts.held(&all, &table.buffers);
    Ok(Setup {
        limits,
        ordinals: assignment.ordinals.clone(),
        merges_output: !actions.is_empty() && merges_output(context),
        actions,
        held,
    })
}

fn too_early(error: Diagnostic) -> Diagnostic {
    let help = "a program that opens the spec uses this buffer, so its file must be there already";
    if error.is(Code::PlanDataFile) { error.help(help) } else { error }
}

/// Whether a check has `output = "both"`. If it cannot be resolved yet, its literal text decides.
fn merges_output(context: Context) -> bool {
    context.spec.expectations.iter().any(|expectation| {
        let Subject::Text { source: TextSource::Output(channel), .. } = &expectation.subject else {
            return false;
        };
        match checks::copies(context, expectation, &mut Modules::default()) {
            Ok(checks) => checks.iter().any(|check| check.channel() == Some(Channel::Both)),
            Err(_) => channel.as_fixed() == Some(&Channel::Both),
        }
    })
}

/// Refuses a text check between setup programs, which all run before any check is judged.
pub fn check_afters(actions: &[Action], checks: &[Check], errors: &mut Findings) {
    let is_setup = |action: &&Action| setup_program(action).is_some();
    let programs: Vec<&Action> = actions.iter().take_while(is_setup).collect();
    let Some((last, earlier)) = programs.split_last() else { return };
    let afters =
        checks.iter().filter(|check| check.text().is_some()).flat_map(|check| &check.after);
    for Spanned { value: id, span } in afters {
        if !last.ids.contains(id) && earlier.iter().any(|action| action.ids.contains(id)) {
            let message = "nothing is judged between the programs that open a spec";
            let help = "name the last of them, or put `wait = \"device\"` after this one";
            errors.add(Diagnostic::error(Code::PlanUnknownStep, message).at(span).help(help));
        }
    }
}
