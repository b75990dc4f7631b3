//! Expectations on values.

use std::fmt::Write;

use indexmap::IndexMap;
use rayon::slice::ParallelSliceMut;

use super::compare::Rule;
use super::poison::Poison;
use super::tally::{Mismatch, SHOWN, Tally};
use super::{Reader, Store, windows, word};
use crate::diagnostic::{Diagnostic, Span, Spanned, counted};
use crate::expr::{ElementType, Program};
use crate::plan::{Buffer, BufferId, Check, CheckKind, Plan, Region, Tolerance, Values};

/// Why a check did not pass, or could not be made.
type Verdict = Result<(), Diagnostic>;

pub struct Judge<'a> {
    plan: &'a Plan,
    buffers: &'a [Buffer],
    poison: Poison,
    /// For each buffer, the last step that may write it.
    writers: Vec<Option<&'a Span>>,
}

impl<'a> Judge<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let buffers = &plan.scenario.buffers;
        let mut writers = vec![None; buffers.len()];
        plan.writes().for_each(|(buffer, action)| writers[buffer] = Some(&action.span));
        Self { plan, buffers, poison: Poison::new(&plan.scenario), writers }
    }

    /// Text is not judged here.
    pub fn check(&self, check: &Check, store: &dyn Store) -> Verdict {
        let reader = &mut Reader::current(self.buffers, store, &self.poison);
        match &check.kind {
            CheckKind::Equals { region, expected, tolerance, unordered } => {
                let tally = match unordered {
                    true => {
                        self.compare_sorted(region, &expected.value, *tolerance, reader, store)?
                    }
                    false => self.compare(region, &expected.value, *tolerance, reader, store)?,
                };
                let verdict = self.explain(&tally, region, *tolerance, *unordered);
                verdict
                    .map_err(|error| self.with_writer(error.at(&expected.span), check, region))?;
            }
            CheckKind::All { region, condition } => self.all(check, region, condition, reader)?,
            CheckKind::That(condition) => that(check, condition, reader)?,
            CheckKind::Output(_) => {}
        }
        check.reads(self.buffers).iter().try_for_each(|region| self.was_written(region, store))
    }

    /// Adds to a finding on `buffer` the step that is most likely behind it.
    pub fn blame_writer(&self, finding: Diagnostic, buffer: BufferId) -> Diagnostic {
        match self.writers[buffer] {
            Some(writer) => finding.related(writer, "the last step that may write it"),
            None => finding,
        }
    }

    fn with_writer(&self, finding: Diagnostic, check: &Check, region: &Region) -> Diagnostic {
        match &check.after {
            Some(after) => finding.related(&after.span, "judged after this step"),
            None => self.blame_writer(finding, region.buffer),
        }
    }

    /// A buffer that a check reads and no step may write must still equal its `init`.
    pub fn check_inputs(
        &self,
        store: &dyn Store,
        exists: impl Fn(BufferId) -> bool,
    ) -> Vec<Diagnostic> {
        let mut read = IndexMap::new();
        for check in &self.plan.scenario.checks {
            let subject = check.subject().map(|region| region.buffer);
            read.extend(
                check.inputs().iter().map(|input| input.buffer).chain(subject).map(|id| (id, ())),
            );
        }
        let inputs = read.into_keys().filter(|&id| self.writers[id].is_none() && exists(id));
        inputs.filter_map(|id| self.is_unchanged(id, store).err()).collect()
    }

    fn is_unchanged(&self, id: BufferId, store: &dyn Store) -> Verdict {
        let Buffer { label, init: Some(init), len, span, element, .. } = &self.buffers[id] else {
            return Ok(());
        };
        let region = Region { buffer: id, range: 0..*len, span: span.clone() };
        let rule = Rule { element: *element, tolerance: Tolerance::default(), poison: &[] };
        let tally = self.scan(&region, init, rule, &mut Reader::initial(self.buffers), store)?;
        if tally.count == 0 {
            return Ok(());
        }
        let count = counted(tally.count, "element");
        let mut message = format!("no step may write `{label}`, but {count} of it changed");
        self.list_mismatches(&mut message, &tally, id, false);
        let help = "look for a kernel that casts away `const`, or overruns another buffer";
        Err(Diagnostic::error("expect::input_changed", message).at(span).help(help))
    }

    /// A narrow integer's poison looks like data in any one element, but not in all of them.
    fn was_written(&self, region: &Region, store: &dyn Store) -> Verdict {
        let element = self.buffers[region.buffer].element;
        if element.size() >= 4 || element.is_float() || region.range.is_empty() {
            return Ok(());
        }
        for window in windows(region.range.clone()) {
            if !self.poison.fills(region.buffer, &store.read(region.buffer, window)?) {
                return Ok(());
            }
        }
        let message = format!("`{}` was never written", region.label(self.buffers));
        let help = "it holds only poison: have a step write it, or give it an `init`";
        Err(Diagnostic::error("expect::never_written", message).at(&region.span).help(help))
    }

    fn rule(&self, buffer: BufferId, tolerance: Tolerance) -> Rule<'_> {
        let element = self.buffers[buffer].element;
        // An integer that is expected is a result, even if it has poison's bits.
        let poison = if element.is_float() { self.poison.elements(buffer) } else { &[] };
        Rule { element, tolerance, poison }
    }

    fn compare(
        &self,
        region: &Region,
        expected: &Values,
        tolerance: Tolerance,
        reader: &mut Reader,
        store: &dyn Store,
    ) -> Result<Tally, Diagnostic> {
        self.scan(region, expected, self.rule(region.buffer, tolerance), reader, store)
    }

    fn scan(
        &self,
        region: &Region,
        expected: &Values,
        rule: Rule,
        reader: &mut Reader,
        store: &dyn Store,
    ) -> Result<Tally, Diagnostic> {
        let (mut tally, mut wanted) = (Tally::default(), Vec::new());
        let is_poison = |index, bits| self.poison.marks(region.buffer, rule.element, index, bits);
        for window in windows(region.range.clone()) {
            wanted.resize(window.len() * rule.element.size(), 0);
            reader.generate(expected, rule.element, window.start, &mut wanted)?;
            tally.add(rule, &is_poison, window.start, &wanted, &store.read(region.buffer, window)?);
        }
        Ok(tally)
    }

    fn compare_sorted(
        &self,
        region: &Region,
        expected: &Values,
        tolerance: Tolerance,
        reader: &mut Reader,
        store: &dyn Store,
    ) -> Result<Tally, Diagnostic> {
        let rule = self.rule(region.buffer, tolerance);
        let size = rule.element.size();
        let sorted = |bytes: &[u8]| -> Vec<u8> {
            let mut words: Vec<u64> = bytes.chunks(size).map(word).collect();
            words.par_sort_unstable_by_key(|&bits| rule.sort_key(bits));
            words.into_iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(size)).collect()
        };
        let mut wanted = vec![0; region.range.len() * size];
        reader.generate(expected, rule.element, region.range.start, &mut wanted)?;
        let found = sorted(&store.read(region.buffer, region.range.clone())?);
        let is_poison = |_, bits| self.poison.elements(region.buffer).contains(&bits);
        let mut tally = Tally::default();
        tally.add(rule, &is_poison, region.range.start, &sorted(&wanted), &found);
        Ok(tally)
    }

    fn explain(
        &self,
        tally: &Tally,
        region: &Region,
        tolerance: Tolerance,
        sorted: bool,
    ) -> Verdict {
        let label = region.label(self.buffers);
        let mut help = "the kernel or this expectation is wrong; start at the first index";
        let message = match tolerance.rel_rms {
            _ if tally.count > 0 => {
                let (order, all) = (if sorted { ", when sorted," } else { "" }, region.range.len());
                let all = counted(all, "element");
                let mut message = format!("`{label}`{order} differs in {} of {all}", tally.count);
                if tally.never_written > 0 {
                    _ = write!(message, "; {} never written", tally.never_written);
                    help = "check that the grid, and the kernel's bounds, cover every element";
                }
                self.list_mismatches(&mut message, tally, region.buffer, sorted);
                message
            }
            Some(most) if tally.rel_rms() > most || tally.rel_rms().is_nan() => {
                help = "compare with `abs` or `rel` to see which elements are furthest out";
                format!(
                    "`{label}` has a relative RMS error of {:e}, above {most:e}",
                    tally.rel_rms()
                )
            }
            _ => return Ok(()),
        };
        Err(Diagnostic::error("expect::mismatch", message).help(help))
    }

    fn list_mismatches(&self, message: &mut String, tally: &Tally, buffer: BufferId, sorted: bool) {
        let rule = self.rule(buffer, Tolerance::default());
        let show = |bits| match rule.element {
            ElementType::Bool if bits > 1 => format!("the byte {bits:#x}"),
            element => element.decode(bits).to_string(),
        };
        for &Mismatch { index, expected, actual } in &tally.first {
            let is_poison = self.poison.elements(buffer).contains(&actual)
                || !sorted && self.poison.marks(buffer, rule.element, index, actual);
            let found = if is_poison { "poison (never written)".to_owned() } else { show(actual) };
            _ = write!(message, "\n  [{index}] expected {}, got {found}", show(expected));
        }
        if tally.count > tally.first.len() {
            _ = write!(message, "\n  and {} more", tally.count - tally.first.len());
        }
        if let Some((error, Mismatch { index, expected, actual })) = tally.largest {
            let steps = rule.steps(expected, actual);
            _ = match rule.element.is_float() {
                true => write!(message, "\nlargest error: {error:.3e} ({steps} ulp) at [{index}]"),
                false => write!(message, "\nlargest error: {steps} at [{index}]"),
            };
        }
    }

    fn all(
        &self,
        check: &Check,
        region: &Region,
        condition: &Spanned<Program>,
        reader: &mut Reader,
    ) -> Verdict {
        let program = &condition.value;
        let (mut count, mut details) = (0, String::new());
        for window in windows(region.range.clone()) {
            let mut holds = vec![0; window.len()];
            reader.with_views(program, window.clone(), |views| -> Verdict {
                program.run(window.start, &mut holds, views)?;
                for (index, _) in window.zip(&holds).filter(|(_, holds)| **holds == 0) {
                    count += 1;
                    if count <= SHOWN {
                        let operands = program.operands(index, views).into_iter();
                        let operands = operands.map(|(text, value)| format!("; {text} is {value}"));
                        _ = write!(details, "\n  i is {index}{}", operands.collect::<String>());
                    }
                }
                Ok(())
            })??;
        }
        if count == 0 {
            return Ok(());
        }
        let (label, all) = (region.label(self.buffers), counted(region.range.len(), "element"));
        let message = format!("the condition is false for {count} of {all} of `{label}`{details}");
        let error = Diagnostic::error("expect::condition", message).at(&condition.span);
        let error = error.help("the kernel or this condition is wrong; start at the first index");
        Err(self.with_writer(error, check, region))
    }
}

fn that(check: &Check, condition: &Program, reader: &mut Reader) -> Verdict {
    reader.with_views(condition, 0..1, |views| {
        let mut holds = [0];
        condition.run(0, &mut holds, views)?;
        if holds != [0] {
            return Ok(());
        }
        let mut message = format!("the condition is false{}", check.place());
        for (text, value) in condition.operands(0, views) {
            _ = write!(message, "\n  {text} is {value}");
        }
        let help = "the steps or this condition are wrong; start from these values";
        Err(Diagnostic::error("expect::condition", message).at(&check.span).help(help))
    })?
}
