//! Resolves one iteration of one step, on one device, to an [`Action`].

use super::steps::Steps;
use super::{EntryScope, OpResolver, Result};
use crate::diagnostic::{Code, Diagnostic, Spanned};
use crate::scenario::{Action, Iteration, Op};
use crate::spec::PortableOutcome::Success;
use crate::spec::{Step, StepOutcome, Text};

/// Resolves the last step of `nest`. The others are the groups around it, whose keys it inherits.
pub fn action(
    nest: &[&Step],
    scope: &EntryScope,
    device: usize,
    iterations: Vec<Iteration>,
    steps: &mut Steps,
) -> Result<Option<Action>, Vec<Diagnostic>> {
    let inside_out = || nest.iter().rev();
    let Some(step) = inside_out().next() else { return Ok(None) };
    let written = inside_out().find_map(|step| step.error.as_ref()).map_or(&[][..], |it| &it.value);
    let outcomes = written.iter().map(|outcome| Ok(outcome.get(scope)?.into_owned()));
    let outcomes: Vec<StepOutcome> = outcomes.collect::<Result<_>>()?;
    // `error = "${how}"` may become just `success`, and the step is then an ordinary one.
    let must_fail = outcomes.iter().any(|outcome| outcome.portable() != Some(Success));
    let setup_steps = scope.context().spec.setup_steps();
    let is_setup = setup_steps.as_ptr_range().contains(&std::ptr::from_ref(nest[0]));
    let may_not_load = super::modules::allows_refusal(&outcomes);
    let outcomes = must_fail.then(|| outcomes.into());
    let resolver = OpResolver { scope, device, must_fail, may_not_load, is_setup };
    let Some(op) = resolver.op(&step.verb, &mut steps.modules)? else { return Ok(None) };

    // Parsing checked the step's own `error` and `stream` against its verb, but not inherited ones.
    let verb = step.verb.kind().row();
    let drops_status = matches!(&op, Op::Call(call) if !call.returns_status || call.at_exit);
    if must_fail && (!verb.can_fail || drops_status) {
        let message = "this step has no status for `error` to judge";
        let error = Diagnostic::error(Code::SpecMisplacedKey, message);
        let help = "take it out of reach of `error`; an `exec` has `exit` for that";
        return Err(error.at(&step.span).help(help).into());
    }

    let (mut ids, mut after) = (Vec::new(), Vec::new());
    for id in inside_out().filter_map(|step| step.id.as_ref()) {
        let name = id.render(scope)?;
        steps.labels.declare_id(&name, &id.span)?;
        ids.push(name);
    }
    for id in inside_out().flat_map(|step| &step.after) {
        after.push(Spanned::new(id.render(scope)?, id.span.clone()));
    }
    let written = inside_out().find_map(|step| step.stream.as_ref());
    if let Some(name) = written.map(|written| written.render(scope)).transpose()?
        && let Op::Call(_) = op
    {
        steps.labels.declare_stream_of_call(name, device);
    }
    let stream = if verb.takes_stream { stream(written, op.is_blocking(), scope)? } else { None };
    let (span, joins_previous) = (step.span.clone(), false);
    Ok(Some(Action { op, span, device, stream, ids, iterations, after, outcomes, joins_previous }))
}

fn stream(written: Option<&Text>, blocking: bool, scope: &EntryScope) -> Result<Option<String>> {
    let Some(written) = written else { return Ok(blocking.then(|| "null".to_owned())) };
    let name = written.render(scope)?;
    let refuse = |message: &str, help: &str| {
        Err(Diagnostic::error(Code::PlanBadStream, message).at(&written.span).help(help))
    };
    if name == "device" || name.is_empty() {
        return refuse("a stream cannot have this name", "`wait` must tell it from the device");
    }
    if blocking && name != "null" {
        return refuse("a blocking call takes no stream", "remove `stream` or `blocking`");
    }
    Ok(Some(name))
}
