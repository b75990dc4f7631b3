//! Expands groups, `for`, `repeat`, `when` and `each` into a flat list of actions.

use std::ops::Range;

use indexmap::IndexSet;

use super::action::action;
use super::labels::Labels;
use super::placement::{self, Condition, Mentions};
use super::{Context, EntryScope, Modules, Result, loops, ops};
use crate::diagnostic::{Code, Diagnostic, Findings, Span};
use crate::expr::Value;
use crate::scenario::{Action, Iteration, Op};
use crate::spec::{Formula, Step, Verb};

/// Divides the limits in unit tests, so that the fuzzer reaches them often and quickly.
const SCALE: usize = if cfg!(test) { 500 } else { 1 };
const MAX_ACTIONS: usize = 2_000_000 / SCALE;
/// The limit on iterations, including those that `when` leaves empty.
const MAX_ITERATIONS: usize = 20_000_000 / SCALE;

pub struct Steps {
    pub actions: Vec<Action>,
    pub modules: Modules,
    pub labels: Labels,
}

/// Expands `written`, which is all of the spec's steps, or only the `exec` steps that start it.
pub fn flatten<'a>(context: Context<'a>, written: &'a [Step], errors: &mut Findings) -> Steps {
    let labels = Labels::written(context.spec, errors);
    let mut expansion = Expansion {
        context,
        steps: Steps { actions: Vec::new(), modules: Modules::default(), labels },
        frames: Vec::new(),
        loops: Vec::new(),
        loop_device: None,
        position: Vec::new(),
        unmerged: Vec::new(),
        repeats: IndexSet::new(),
        iterations: 0,
    };
    errors.extend(expansion.all(written).err().unwrap_or_default());
    expansion.steps
}

/// A step being expanded. It hands its keys down to the steps inside it.
struct Frame<'a> {
    step: &'a Step,
    /// The step's `when`, if it cannot be evaluated until a device is chosen.
    deferred: Option<&'a Formula>,
    /// For a `repeat`: its index in [`Expansion::repeats`], and the current iteration's number.
    iteration: Option<(usize, usize)>,
}

struct Expansion<'a> {
    context: Context<'a>,
    steps: Steps,
    frames: Vec<Frame<'a>>,
    loops: Vec<(&'a str, Value)>,
    /// The current device, while a loop that depends on the device is expanded once for each.
    loop_device: Option<usize>,
    /// The index of each enclosing step and iteration. It is the same for a step on every device.
    position: Vec<usize>,
    /// Actions with their positions, held until all devices are expanded and can be interleaved.
    unmerged: Vec<(Vec<usize>, Action)>,
    /// The position of each `repeat` that has been met.
    repeats: IndexSet<Vec<usize>>,
    iterations: usize,
}

/// An expansion's errors. A step stops at its first faulty iteration, but later steps are checked.
type Expanded = Result<(), Vec<Diagnostic>>;

fn too_long(span: &Span) -> Diagnostic {
    let message = format!("a case may have {MAX_ACTIONS} steps, from {MAX_ITERATIONS} turns");
    Diagnostic::error(Code::SpecLimit, message).at(span).help("loop less often")
}

/// Refuses a loop of more than [`MAX_ITERATIONS`] iterations, without expanding it.
fn require_few(iterations: usize, span: &Span) -> Result<()> {
    if iterations > MAX_ITERATIONS { Err(too_long(span)) } else { Ok(()) }
}

impl<'a> Expansion<'a> {
    fn scope(&self, dev: Option<usize>) -> EntryScope<'_> {
        self.context.scope(&self.loops, dev)
    }

    fn at(&mut self, number: usize, expand: impl FnOnce(&mut Self) -> Expanded) -> Expanded {
        self.position.push(number);
        let expanded = expand(self);
        self.position.pop();
        expanded
    }

    fn all(&mut self, steps: &'a [Step]) -> Expanded {
        let mut errors = Findings::default();
        for (number, step) in steps.iter().enumerate() {
            self.frames.push(Frame { step, deferred: None, iteration: None });
            errors.extend(self.at(number, |this| this.step(step)).err().unwrap_or_default());
            self.frames.pop();
            if self.is_over_limit() || errors.is_full() {
                break;
            }
        }
        errors.into_result()
    }

    fn step(&mut self, step: &'a Step) -> Expanded {
        let trial = self.scope(Some(0));
        if self.loop_device.is_some()
            || !Mentions::depends_on_device(loops::references(step, &trial), &trial)
        {
            return self.loops_from(step, 0);
        }
        let expanded = (0..self.context.facts.count()).try_for_each(|device| {
            self.loop_device = Some(device);
            // Skip a device that `device` excludes, except in a group, whose steps may override it.
            let is_elsewhere = !matches!(step.verb, Verb::Group(_))
                && self
                    .stated_devices()
                    .is_some_and(|own| own.is_ok_and(|own| !own.contains(&device)));
            if is_elsewhere { Ok(()) } else { self.loops_from(step, 0) }
        });
        self.loop_device = None;
        self.merge();
        expanded
    }

    fn loops_from(&mut self, step: &'a Step, depth: usize) -> Expanded {
        let Some((name, written)) = step.loops.get_index(depth) else {
            return self.iteration(step);
        };
        let is_left_out =
            || matches!(Condition::of(&step.when, self.context, &self.loops), Ok(Condition::Never));
        let values = loops::sequence(&written.value, &self.scope(self.loop_device), is_left_out)?;
        let count = values.size_hint().0;
        require_few(count, &written.span)?;
        if self.always_makes_an_action(step, depth) && self.progress()[1] + count > MAX_ACTIONS {
            return Err(too_long(&written.span).into());
        }
        for (number, value) in values.enumerate() {
            self.count_iteration(&written.span)?;
            self.loops.push((name, value));
            let expanded = self.at(number, |this| this.loops_from(step, depth + 1));
            self.loops.pop();
            expanded?;
        }
        Ok(())
    }

    /// Expands one iteration of the step's `for` loops, with its `when` and its `repeat`.
    fn iteration(&mut self, step: &'a Step) -> Expanded {
        let depth = self.frames.len() - 1;
        self.frames[depth].deferred = match Condition::of(&step.when, self.context, &self.loops)? {
            Condition::Always => None,
            Condition::ByDevice(when) => Some(when),
            Condition::Never => {
                (0..self.context.facts.count()).for_each(|device| self.leave_out(step, device));
                return Ok(());
            }
        };
        let scope = self.scope(self.loop_device);
        let repeats = step.repeat.as_ref().map_or(Ok(1), |count| count.count(&scope))?;
        let span = step.repeat.as_ref().map_or(&step.span, Formula::span);
        require_few(repeats, span)?;
        let repeat = (step.repeat.is_some() && repeats > 0)
            .then(|| self.repeats.insert_full(self.position.clone()).0);
        let before = self.progress();
        for number in 0..repeats {
            if number == 1 {
                self.check_repeats(before, repeats, span)?;
            }
            self.count_iteration(&step.span)?;
            self.frames[depth].iteration = repeat.map(|repeat| (repeat, number));
            self.at(number, |this| {
                if let Verb::Group(inner) = &step.verb {
                    this.all(inner)
                } else {
                    this.copies(step)
                }
            })?;
        }
        Ok(())
    }

    fn leave_out(&mut self, step: &Step, device: usize) {
        self.steps.labels.left_out(step, &self.context.scope(&self.loops, Some(device)));
    }

    /// The numbers of iterations and of actions so far.
    fn progress(&self) -> [usize; 2] {
        [self.iterations, self.steps.actions.len() + self.unmerged.len()]
    }

    fn is_over_limit(&self) -> bool {
        let [iterations, actions] = self.progress();
        iterations > MAX_ITERATIONS || actions > MAX_ACTIONS
    }

    /// Whether each iteration of the step's loop at `depth` is sure to make an action.
    fn always_makes_an_action(&self, step: &Step, depth: usize) -> bool {
        !matches!(step.verb, Verb::Group(_))
            && step.repeat.is_none()
            && depth + 1 == step.loops.len()
            && self.loop_device.is_none()
            && self.frames.iter().all(|frame| frame.step.when.is_none())
    }

    /// Refuses a `repeat` if `count` iterations, each as large as the first, would exceed a limit.
    fn check_repeats(&self, before: [usize; 2], count: usize, span: &Span) -> Result<()> {
        let now = self.progress();
        let [iterations, actions] = [0, 1].map(|at| before[at] + (now[at] - before[at]) * count);
        if iterations > MAX_ITERATIONS || actions > MAX_ACTIONS {
            Err(too_long(span))
        } else {
            Ok(())
        }
    }

    fn count_iteration(&mut self, span: &Span) -> Result<()> {
        self.iterations += 1;
        if self.is_over_limit() { Err(too_long(span)) } else { Ok(()) }
    }

    /// The devices that the innermost `device` key names, if there is one.
    fn stated_devices(&self) -> Option<Result<Range<usize>>> {
        let field = self.frames.iter().rev().find_map(|frame| frame.step.device.as_ref())?;
        Some(placement::stated(field, &self.scope(None)))
    }

    fn implied_devices(&self, step: &Step) -> Result<Range<usize>> {
        let scope = self.scope(Some(0));
        let mut mentions = Mentions::new(&scope);
        ops::mention(&step.verb, &mut mentions, &scope);
        mentions.add(loops::references(step, &scope));
        mentions.add_formulas(&step.when);
        mentions.implied()
    }

    /// Adds one action for each of the step's devices.
    fn copies(&mut self, step: &'a Step) -> Expanded {
        let stated = self.stated_devices().transpose()?;
        let devices = stated.clone().map_or_else(|| self.implied_devices(step), Ok)?;
        let is_by_default = stated.is_none() && devices.len() == 1;
        let nest: Vec<&Step> = self.frames.iter().map(|frame| frame.step).collect();
        let loop_device = self.loop_device;
        for device in
            devices.filter(|&device| loop_device.is_none_or(|loop_device| loop_device == device))
        {
            let scope = self.context.scope(&self.loops, Some(device));
            let mut runs = true;
            for when in self.frames.iter().filter_map(|frame| frame.deferred) {
                runs = runs && placement::applies(when, &scope, is_by_default)?;
            }
            if runs {
                let action = action(&nest, &scope, device, self.iterations(), &mut self.steps)?;
                self.unmerged.extend(action.map(|action| (self.position.clone(), action)));
            } else {
                self.leave_out(step, device);
            }
        }
        self.merge();
        Ok(())
    }

    fn iterations(&self) -> Vec<Iteration> {
        let iteration_at = |(depth, frame): (usize, &Frame)| {
            let (repeat, number) = frame.iteration?;
            let ids_inside =
                self.frames[depth..].iter().filter(|inner| inner.step.id.is_some()).count();
            Some(Iteration { repeat, number, ids_inside })
        };
        self.frames.iter().enumerate().filter_map(iteration_at).collect()
    }

    /// Once every device is expanded, appends the held actions, with those of one step adjacent.
    fn merge(&mut self) {
        if self.loop_device.is_some() {
            return;
        }
        self.unmerged.sort_by(|(one, _), (other, _)| one.cmp(other));
        let mut previous = None;
        for (position, mut action) in self.unmerged.drain(..) {
            action.joins_previous = matches!(action.op, Op::Launch(_))
                && action.outcomes.is_none()
                && previous.as_ref() == Some(&position);
            previous = Some(position);
            self.steps.actions.push(action);
        }
    }
}
