//! Judges a case's expectations on buffers, and checks that its inputs were not overwritten.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::ops::Range;

use rayon::prelude::*;

use super::candidates::{ByBuffer, Observer, UnwrittenCandidates};
use super::compare::Rule;
use super::diff::Diff;
use super::reader::Current;
use super::unwritten::Unwritten;
use super::{Reader, Result, Store, condition, mismatch, stripes, windows};
use crate::diagnostic::{Code, Diagnostic, Span, counted};
use crate::element::DataFile;
use crate::expr::Program;
use crate::plan::Plan;
use crate::scenario::{
    Buffer, BufferId, Check, CheckKind, Expected, Region, Scenario, Tolerance, Values,
};

/// `Ok` if a check passed. The error says why it did not pass, or could not be made.
type Verdict = Result<()>;

pub struct Judge<'a> {
    scenario: &'a Scenario,
    buffers: &'a [Buffer],
    pub unwritten: Unwritten<'a>,
    /// For each buffer, the last step that may write it.
    writers: Vec<Option<&'a Span>>,
    checked: HashSet<BufferId>,
    /// For each check, the buffers that it takes to be unchanged: see [`Plan::trusted_inputs`].
    trusted: Vec<Vec<BufferId>>,
}

impl<'a> Judge<'a> {
    /// `earlier` has the possibly unwritten elements that the case's previous run left.
    pub fn new(plan: &'a Plan, earlier: &'a UnwrittenCandidates) -> Self {
        let (scenario, buffers) = (&plan.scenario, &plan.scenario.buffers);
        let mut writers = vec![None; buffers.len()];
        plan.writes().for_each(|(buffer, action)| writers[buffer] = Some(&action.span));
        for (id, buffer) in buffers.iter().enumerate() {
            writers[id] = writers[buffer.parent().unwrap_or(id)];
        }
        let (checked, trusted) = (checked_buffers(scenario), plan.trusted_inputs());
        let unwritten = Unwritten::new(scenario, earlier);
        Self { scenario, buffers, unwritten, writers, checked, trusted }
    }

    /// Judges the scenario's check with this index. Text is not judged here.
    pub fn check(&self, index: usize, store: &dyn Store) -> Verdict {
        let check = &self.scenario.checks[index];
        let reads = check.reads(self.buffers);
        let unwritten = &self.unwritten.among(Observer::Check(index), &reads, store)?;
        let now = Current { store, poison: &self.unwritten.poison, unwritten };
        let reader = &mut Reader::current(self.buffers, now);
        let failure = match &check.kind {
            CheckKind::Equals { region, expected, tolerance, unordered } => {
                let element = self.buffers[region.buffer].element;
                let poison = now.poison.elements(region.buffer);
                let rule = Rule { element, tolerance: *tolerance, poison };
                let values = match &expected.value {
                    Expected::Values(values) => values,
                    Expected::File(file) | Expected::Snapshot(file) => {
                        let bytes = recorded(file, &expected.value, store.read_file(&file.path))?;
                        &Values::Listed { first: region.range.start, bytes }
                    }
                };
                let diff = match unordered {
                    true => self.scan_sorted(region, values, rule, reader, store)?,
                    false => self.scan(region, values, Some(now), rule, store)?,
                };
                if diff.matches_poison {
                    self.unwritten.ask_for_another_run();
                }
                let label = region.label(self.buffers);
                let mentions_nan = || check.mentions_nan(self.buffers);
                mismatch::explain(&diff, rule, &label, *unordered)
                    .or_else(|| self.unwritten.first_in(region, unwritten))
                    .or_else(|| diff.strength.weakness(rule, &label, mentions_nan))
                    .map(|finding| finding.at(&expected.span))
            }
            CheckKind::All { region, condition } => condition::all(condition, region, reader)?,
            CheckKind::That(program) => condition::that(program, check, reader)?,
            CheckKind::Text(_) => None,
        };
        match failure {
            Some(finding) => Err(self.with_cause(finding, check)),
            None => (self.trusted[index].iter())
                .try_for_each(|&id| self.check_trusted(id, check, store))
                .and_then(|()| check.program().map_or(Ok(()), Program::check_ranges)),
        }
    }

    /// Calls `take` with the expected elements of an `equals`, a window at a time.
    pub fn expected(
        &self,
        region: &Region,
        expected: &Expected,
        store: &dyn Store,
        take: &mut dyn FnMut(&[u8]) -> Verdict,
    ) -> Verdict {
        let values = match expected {
            Expected::Values(values) => values,
            Expected::File(file) | Expected::Snapshot(file) => {
                return take(&recorded(file, expected, store.read_file(&file.path))?);
            }
        };
        let element = self.buffers[region.buffer].element;
        let now = Current { store, poison: &self.unwritten.poison, unwritten: &ByBuffer::new() };
        let (mut reader, mut wanted) = (Reader::current(self.buffers, now), Vec::new());
        windows(region.range.clone()).try_for_each(|window| {
            wanted.resize(window.len() * element.size(), 0);
            reader.generate(values, element, window.start, &mut wanted)?;
            take(&wanted)
        })
    }

    /// Evaluates `program`, a compiled expression with one 64-bit result, and gives its bits.
    pub fn word_of(&self, program: &Program, store: &dyn Store) -> Result<u64> {
        let now = Current { store, poison: &self.unwritten.poison, unwritten: &ByBuffer::new() };
        let (mut reader, mut word) = (Reader::current(self.buffers, now), [0; 8]);
        reader.with_views(program, 0..1, |views| program.run(0, &mut word, views))??;
        Ok(u64::from_le_bytes(word))
    }

    /// Points a finding about `buffer` at the last step that may have written the buffer.
    pub fn blame_writer(&self, finding: Diagnostic, buffer: BufferId) -> Diagnostic {
        match self.writers[buffer] {
            Some(writer) => finding.related(writer, "the last step that may write it"),
            None => finding,
        }
    }

    fn with_cause(&self, finding: Diagnostic, check: &Check) -> Diagnostic {
        match (&check.after, check.subject()) {
            (Some(after), _) => finding.related(&after.span, "judged after this step"),
            (None, Some(region)) => self.blame_writer(finding, region.buffer),
            (None, None) => finding,
        }
    }

    /// Fails if the buffer differs from its `init`, when a check reads it and no step may write it.
    pub fn check_input(&self, id: BufferId, store: &dyn Store) -> Verdict {
        let Buffer { label, span, .. } = &self.buffers[id];
        if !self.checked.contains(&id) || self.writers[id].is_some() {
            return Ok(());
        }
        let Some(changes) = self.changes_from_init(id, store)? else { return Ok(()) };
        let message = format!("no step may write `{label}`, but {changes}");
        let help = "look for a kernel that casts away `const`, or overruns another buffer";
        Err(Diagnostic::error(Code::ExpectInputChanged, message).at(span).help(help))
    }

    fn check_trusted(&self, id: BufferId, check: &Check, store: &dyn Store) -> Verdict {
        let Some(changes) = self.changes_from_init(id, store)? else { return Ok(()) };
        let label = &self.buffers[id].label;
        let message = format!("this check takes `{label}` as the kernel left it, and {changes}");
        let help = format!(
            "for its first values write `{label}.init[...]`; \
             if it is a result too, give all of it an `equals` or an `all` of its own"
        );
        let error = Diagnostic::error(Code::ExpectInputChanged, message).at(&check.span).help(help);
        Err(self.blame_writer(error, id))
    }

    /// Describes how the buffer differs from its `init`. `None` if it does not, or has no `init`.
    fn changes_from_init(&self, id: BufferId, store: &dyn Store) -> Result<Option<String>> {
        let Buffer { init: Some(init), len, span, element, .. } = &self.buffers[id] else {
            return Ok(None);
        };
        let region = Region { buffer: id, range: 0..*len, span: span.clone() };
        let rule = Rule { element: *element, tolerance: Tolerance::default(), poison: &[] };
        let diff = self.scan(&region, init, None, rule, store)?;
        Ok((diff.count > 0).then(|| {
            let count = counted(diff.count, "element");
            format!("{count} of it changed{}", mismatch::list(&diff, rule))
        }))
    }

    /// Compares `region` with `expected`. If `now` is `None`, any buffer that `expected` refers to
    /// is taken at its initial values, and not its current ones.
    fn scan(
        &self,
        region: &Region,
        expected: &Values,
        now: Option<Current>,
        rule: Rule,
        store: &dyn Store,
    ) -> Result<Diff> {
        let is_poison =
            |index, bits| self.unwritten.poison.is_at(region.buffer, rule.element, index, bits);
        let scan = |stripe: Vec<Range<usize>>| {
            let mut reader = match now {
                Some(now) => Reader::current(self.buffers, now),
                None => Reader::initial(self.buffers),
            };
            let (mut diff, mut wanted) = (Diff::default(), Vec::new());
            for window in stripe {
                wanted.resize(window.len() * rule.element.size(), 0);
                reader.generate(expected, rule.element, window.start, &mut wanted)?;
                let found = store.read(region.buffer, window.clone())?;
                diff.add(rule, &is_poison, window.start, &wanted, &found);
            }
            Ok(diff)
        };
        let stripes =
            stripes(region.range.clone(), expected.program(), now.is_none(), self.buffers);
        let diffs: Vec<Result<_>> = stripes.into_par_iter().map(scan).collect();
        let mut whole = Diff::default();
        for diff in diffs {
            whole.append(diff?);
        }
        Ok(whole)
    }

    fn scan_sorted(
        &self,
        region: &Region,
        expected: &Values,
        rule: Rule,
        reader: &mut Reader,
        store: &dyn Store,
    ) -> Result<Diff> {
        let size = rule.element.size();
        let sorted = |bytes: &[u8]| -> Vec<u8> {
            let mut words = Vec::from_iter(rule.element.each_in(bytes));
            words.par_sort_unstable_by_key(|&bits| rule.sort_key(bits));
            words.into_iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(size)).collect()
        };
        let mut wanted = vec![0; region.range.len() * size];
        reader.generate(expected, rule.element, region.range.start, &mut wanted)?;
        let found = sorted(&store.read(region.buffer, region.range.clone())?);
        let is_poison = |_, bits| rule.poison.contains(&bits);
        let mut diff = Diff::default();
        diff.add(rule, &is_poison, region.range.start, &sorted(&wanted), &found);
        Ok(diff)
    }
}

/// The buffers that some check reads, as they are or as they were initialised.
pub fn checked_buffers(scenario: &Scenario) -> HashSet<BufferId> {
    let subjects = scenario.checks.iter().filter_map(Check::subject).map(|region| region.buffer);
    let inputs = scenario.checks.iter().flat_map(Check::inputs).map(|input| input.buffer);
    subjects.chain(inputs).collect()
}

/// The expected elements in a data file or a snapshot, given the result of reading the file.
pub fn recorded(
    file: &DataFile,
    expected: &Expected,
    contents: std::io::Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    if !matches!(expected, Expected::Snapshot(_)) {
        return file.decode(contents);
    }
    if contents.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
        let message = format!("there is no snapshot {} yet", file.path.display());
        let error = Diagnostic::error(Code::ExpectNoSnapshot, message).at(&file.span);
        return Err(error.help("record it with `--bless`, on a device that you trust"));
    }
    file.decode(contents).map_err(|error| {
        error.help("if the buffer has changed on purpose, record it again with `--bless`")
    })
}
