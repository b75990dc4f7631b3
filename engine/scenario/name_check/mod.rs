//! Finds misspelt names from a spec's text, with nothing evaluated on a device.
//!
//! Resolving a case sees only what runs on this machine. This pass sees every entry, so a typo
//! under a false `when`, or in a case that is skipped, is an error everywhere.

mod entries;
mod fields;
mod labels;
mod names;

use std::collections::HashSet;

use self::labels::Labels;
use super::machine::Machine;
use crate::diagnostic::{Diagnostic, Findings};
use crate::spec::{Case, Constants, Formula, Loop, Spec, with_inner_steps};

/// The spec's misspelt names. `machine` gives only the property names, which all machines share.
pub fn misspellings(spec: &Spec, case: &Case, machine: &Machine) -> Vec<Diagnostic> {
    let mut checker = NameChecker::new(spec, &case.constants, machine);
    // `[env]` is set only in the case's own process, so here `env()` may give other text.
    checker.can_substitute = spec.env.is_empty() || !case.mentions("env(");
    checker.whole_spec();
    checker.errors.into_vec()
}

/// The misspelt names in the `when` of a known failure, which belongs to no spec.
pub fn misspellings_in(when: &Formula, machine: &Machine) -> Vec<Diagnostic> {
    let (spec, constants) = Default::default();
    let mut checker = NameChecker::new(&spec, &constants, machine);
    checker.formulas([when]);
    checker.errors.into_vec()
}

struct NameChecker<'a> {
    spec: &'a Spec,
    constants: &'a Constants,
    machine: &'a Machine,
    ids: Labels<'a>,
    streams: Labels<'a>,
    /// The variables of the `for` loops around the key that is being checked.
    loops: Vec<(&'a str, &'a Loop)>,
    /// Whether the key that is being checked may use `i`, the index of an element.
    has_position: bool,
    is_in_when: bool,
    /// Whether to check the text that a `${}` produces. It is off in an entry that this case's
    /// params may leave out, where that text can be a placeholder.
    can_substitute: bool,
    /// The `[let]` entries whose `${}` have already been checked.
    seen_lets: HashSet<&'a str>,
    errors: Findings,
}

impl<'a> NameChecker<'a> {
    fn new(spec: &'a Spec, constants: &'a Constants, machine: &'a Machine) -> Self {
        let steps = with_inner_steps(&spec.steps);
        Self {
            spec,
            constants,
            machine,
            ids: steps.iter().filter_map(|step| step.id.as_ref()).collect(),
            streams: steps.iter().filter_map(|step| step.stream.as_ref()).collect(),
            loops: Vec::new(),
            has_position: false,
            is_in_when: false,
            can_substitute: true,
            seen_lets: HashSet::new(),
            errors: Findings::default(),
        }
    }
}
