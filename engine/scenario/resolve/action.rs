//! One turn of one step, on one device, to an [`Action`].

use super::context::Here;
use super::ops::Site;
use super::steps::Steps;
use crate::diagnostic::Code;
use crate::diagnostic::{Diagnostic, Spanned};
use crate::scenario::model::{Action, Op};
use crate::spec::{Step, Text};

/// The action of the innermost of `nest`, which takes the keys of the groups around it.
pub fn action(
    nest: &[&Step],
    scope: &Here,
    device: usize,
    steps: &mut Steps,
) -> Result<Option<Action>, Vec<Diagnostic>> {
    let inside_out = || nest.iter().rev();
    let Some(step) = inside_out().next() else { return Ok(None) };
    let outcomes = inside_out().find_map(|step| step.error.as_ref()).map(|list| {
        list.value.iter().map(|outcome| Ok(outcome.get(scope)?.into_owned())).collect()
    });
    let outcomes: Option<std::sync::Arc<[_]>> =
        Option::<Result<_, Diagnostic>>::transpose(outcomes)?;
    // `error = "${how}"` may come to just `success`, which is a step like any other.
    let outcomes =
        outcomes.filter(|outcomes| outcomes.iter().any(|outcome| outcome.0 != "success"));
    let is_opening = scope
        .rest()
        .context
        .spec
        .opening_steps()
        .as_ptr_range()
        .contains(&std::ptr::from_ref(nest[0]));
    let may_not_load = outcomes.as_deref().is_some_and(super::modules::allows_refusal);
    let site = Site { scope, device, must_fail: outcomes.is_some(), may_not_load, is_opening };
    let Some(op) = site.op(&step.verb, &mut steps.modules)? else { return Ok(None) };

    if outcomes.is_some() && !can_fail(&op) {
        let error = Diagnostic::error(
            Code::SpecMisplacedKey,
            "this step has no status for `error` to judge",
        );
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
    if let (Some(written), Op::Call(_)) = (written, &op) {
        steps.labels.declare_stream_of_call(written.render(scope)?, device);
    }
    let stream = stream(written, &op, scope)?;
    let (span, turns) = (step.span.clone(), Vec::new());
    Ok(Some(Action {
        op,
        span,
        device,
        stream,
        ids,
        turns,
        after,
        outcomes,
        joins_previous: false,
    }))
}

fn can_fail(op: &Op) -> bool {
    match op {
        Op::Exec(_) | Op::Save { .. } => false,
        Op::Call(call) => call.returns_status && !call.at_exit,
        _ => true,
    }
}

fn stream(written: Option<&Text>, op: &Op, scope: &Here) -> Result<Option<String>, Diagnostic> {
    let blocking = matches!(op, Op::Copy { blocking: true, .. } | Op::Fill { blocking: true, .. });
    let Some(written) = written else { return Ok(blocking.then(|| "null".to_owned())) };
    let name = written.render(scope)?;
    let refuse = |message: &str, help: &str| {
        Err(Diagnostic::error(Code::PlanBadStream, message).at(&written.span).help(help))
    };
    match op {
        Op::Alloc(_) | Op::Free(_) | Op::Wait(_) => Ok(None),
        Op::Save { .. } | Op::Exec(_) | Op::Call(_) => Ok(None),
        _ if name == "device" || name.is_empty() => {
            refuse("a stream cannot have this name", "`wait` must tell it from the device")
        }
        _ if blocking && name != "null" => {
            refuse("a blocking call takes no stream", "remove `stream` or `blocking`")
        }
        _ => Ok(Some(name)),
    }
}
