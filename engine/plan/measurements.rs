//! Finds the steps and the coverage counters that `seconds()`, `entered()` and `hits()` measure.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use indexmap::IndexMap;

use super::Timing;
use crate::diagnostic::{Code, Diagnostic, Findings, one_of};
use crate::expr::{Measurement, Quantity};
use crate::llvm_profile::{Mapping, Unknown};
use crate::module::Image;
use crate::scenario::{Op, Scenario};

#[derive(Debug, Default)]
pub struct Measurements {
    /// The steps that are timed, by their id and their device.
    pub timings: IndexMap<(String, usize), Timing>,
    /// The coverage mapping of each compiled module in `Scenario::units`, if it is instrumented.
    pub mappings: Vec<Option<Mapping>>,
}

impl Measurements {
    /// Checks every measurement. The scenario must already have its `Op::Check` actions.
    pub(super) fn new(scenario: &Scenario, images: &[Arc<Image>], errors: &mut Findings) -> Self {
        let mut measurements = Self::default();
        for (unit, image) in scenario.units.iter().zip(images) {
            let read = image.counters.as_ref().map(|counters| {
                Mapping::read(counters).map_err(|error| {
                    let message = format!("cannot read the coverage of `{}`: {error}", unit.name);
                    let help = "use another release of the compiler";
                    Diagnostic::error(Code::KernelCoverage, message).at(&unit.span).help(help)
                })
            });
            measurements.mappings.push(read.and_then(|read| errors.keep(read)));
        }
        let check_of = |op: &Op| if let Op::Check(check) = op { Some(*check) } else { None };
        let checkpoints: HashMap<usize, usize> = (scenario.actions.iter().enumerate())
            .filter_map(|(at, action)| Some((check_of(&action.op)?, at)))
            .collect();
        for (index, check) in scenario.checks.iter().enumerate() {
            for measurement in check.measurements() {
                errors.keep(match &measurement.quantity {
                    Quantity::Seconds(id) => measurements.time(
                        scenario,
                        id,
                        measurement,
                        checkpoints.get(&index).copied(),
                    ),
                    _ => measurements.count(scenario, measurement, |_| &[]).map(drop),
                });
            }
        }
        measurements
    }

    /// Adds the timing of `id`. `due` is the check's action, if it is judged between steps.
    fn time(
        &mut self,
        scenario: &Scenario,
        id: &str,
        measurement: &Measurement,
        due: Option<usize>,
    ) -> Result<(), Diagnostic> {
        let key = (id.to_owned(), measurement.device);
        if !self.timings.contains_key(&key) {
            self.timings.insert(key.clone(), Timing::of(scenario, id, measurement)?);
        }
        let last = self.timings[&key].actions().into_iter().max();
        if due.is_some() && last > due {
            let message = format!("this is judged before `{id}` is over");
            let help = format!("remove the expectation's `after`, or make it \"{id}\"");
            return Err(Diagnostic::error(Code::PlanNotTimed, message)
                .at(&measurement.span)
                .help(help));
        }
        Ok(())
    }

    /// The value of `entered()` or `hits()`, summed over all the modules on its device. `counts_of`
    /// gives the counters of an entry of `Scenario::loads`, or an empty slice if they are all zero.
    pub fn count<'a>(
        &self,
        scenario: &Scenario,
        measurement: &Measurement,
        counts_of: impl Fn(usize) -> &'a [u64],
    ) -> Result<u64, Diagnostic> {
        let error =
            |message: &str| Diagnostic::error(Code::PlanNotCounted, message).at(&measurement.span);
        if !scenario.writes_profiles {
            return Err(
                error("this case counts nothing").help("add `coverage = true` to [profile]")
            );
        }
        let (mut total, mut absent) = (None::<u64>, None::<Unknown>);
        let mut meanings = BTreeSet::new();
        for (index, load) in scenario.loads.iter().enumerate() {
            let Some(mapping) = &self.mappings[load.unit] else { continue };
            let counts = if load.device == measurement.device { counts_of(index) } else { &[] };
            let count = match &measurement.quantity {
                Quantity::Entered(function) => mapping.entered(function, counts),
                Quantity::Hits { file, line } => mapping.hits(file, *line, counts),
                Quantity::Seconds(_) => continue,
            };
            match count {
                Ok(count) => {
                    total = Some(total.unwrap_or(0).saturating_add(count.value));
                    meanings.insert(count.meaning);
                }
                // "No code on that line" is a better error than another module's "no such file".
                Err(unknown @ Unknown::Line { .. }) => absent = Some(unknown),
                Err(unknown) if unknown.is_absent() => _ = absent.get_or_insert(unknown),
                Err(unknown) => return Err(error(&unknown.to_string()).help(unknown.help())),
            }
        }
        if meanings.len() > 1 {
            return Err(error("this names different things in different modules")
                .help(format!("write {}", one_of(meanings))));
        }
        total.ok_or_else(|| match absent {
            Some(unknown) => error(&unknown.to_string()).help(unknown.help()),
            None => error("this case launches nothing that is counted")
                .help("launch a kernel from a module that has `source` or `code`"),
        })
    }
}
