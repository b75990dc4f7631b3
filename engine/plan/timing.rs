//! Finds the actions that `seconds()` times, and says how their times combine into one.

use indexmap::IndexMap;

use crate::diagnostic::{Code, Diagnostic, did_you_mean};
use crate::expr::Measurement;
use crate::scenario::{Action, Iteration, Scenario};

#[derive(Debug)]
pub enum Timing {
    /// The time from the start of the first of these actions to the end of the last.
    Span(Vec<usize>),
    /// The iterations of one or more `repeat`s. The time is the sum of each `repeat`'s median.
    Repeats(Vec<Vec<Timing>>),
}

/// An action's index, and which iteration it is in of each `repeat` on or around the timed step.
type Timed<'a> = (usize, &'a [Iteration]);

impl Timing {
    pub(super) fn of(
        scenario: &Scenario,
        id: &str,
        measurement: &Measurement,
    ) -> Result<Self, Diagnostic> {
        let error = |code, message: String| Diagnostic::error(code, message).at(&measurement.span);
        let depth = |action: &Action| action.ids.iter().position(|own| own == id);
        let named: Vec<_> = (scenario.actions.iter().enumerate())
            .filter_map(|(at, action)| Some((at, action, depth(action)?)))
            .collect();
        let Some((_, first, _)) = named.first() else {
            let ids = scenario.actions.iter().flat_map(|action| &action.ids);
            let message = format!("no step that runs in this case has the id `{id}`");
            return Err(error(Code::PlanUnknownStep, message).help(did_you_mean(id, ids)));
        };
        let here: Vec<_> =
            named.iter().filter(|(_, own, _)| own.device == measurement.device).collect();
        if here.is_empty() {
            let message = format!("`{id}` does not run on device {}", measurement.device);
            let help = format!("give the expectation `device = {}`", first.device);
            return Err(error(Code::PlanNotTimed, message).help(help));
        }
        let mut timed: Vec<Timed> = Vec::new();
        for &(at, action, depth) in here {
            if action.outcomes.is_some() {
                let message = format!("`{id}` must fail, so it has no time");
                let help = "time a step that has no `error`";
                return Err(error(Code::PlanNotTimed, message).help(help));
            }
            if scenario.needs_stream(&action.op) {
                let around =
                    action.iterations.iter().take_while(|iteration| depth < iteration.ids_inside);
                timed.push((at, &action.iterations[..around.count()]));
            }
        }
        if timed.is_empty() {
            let message = format!("the host does `{id}`, so it takes no device time");
            let help = format!("time {}", Scenario::STREAM_OPS);
            return Err(error(Code::PlanNotTimed, message).help(help));
        }
        Ok(Self::nest(timed))
    }

    fn nest(timed: Vec<Timed>) -> Self {
        if timed.iter().all(|(_, iterations)| iterations.is_empty()) {
            return Self::Span(timed.into_iter().map(|(at, _)| at).collect());
        }
        let mut repeats: IndexMap<Option<usize>, IndexMap<usize, Vec<Timed>>> = IndexMap::new();
        for (at, iterations) in timed {
            let outer = iterations.first();
            let repeat = repeats.entry(outer.map(|it| it.repeat)).or_default();
            let inner = iterations.get(1..).unwrap_or_default();
            repeat.entry(outer.map_or(0, |it| it.number)).or_default().push((at, inner));
        }
        let nested =
            |iterations: IndexMap<_, _>| iterations.into_values().map(Self::nest).collect();
        Self::Repeats(repeats.into_values().map(nested).collect())
    }

    /// The actions of each span, in file order.
    pub fn spans(&self) -> Vec<&[usize]> {
        match self {
            Self::Span(actions) => vec![actions],
            Self::Repeats(repeats) => repeats.iter().flatten().flat_map(Self::spans).collect(),
        }
    }

    pub fn actions(&self) -> Vec<usize> {
        self.spans().concat()
    }
}
