//! A plan as a report keeps it.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::sources::Sources;
use crate::plan::OutlineEdge;
use crate::supervisor::CaseResult;

#[derive(Clone, Serialize, Deserialize)]
pub struct PlanRecord {
    /// In the order of submission, which is how they refer to each other.
    pub steps: Vec<Step>,
    /// How many more follow them.
    pub omitted: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Step {
    pub label: String,
    pub device: usize,
    pub lane: String,
    pub file: String,
    pub line: usize,
    /// Whether a diagnostic points at it.
    pub blamed: bool,
    pub follows: Vec<OutlineEdge>,
}

impl PlanRecord {
    pub fn of(case: &CaseResult) -> Option<Self> {
        let (outline, mut lines) = (case.plan()?, HashMap::new());
        let places = case.diagnostics.iter().flat_map(|finding| {
            finding.span.iter().chain(finding.related.iter().map(|related| &related.span))
        });
        let places = Vec::from_iter(places);
        let steps = outline.steps.iter().map(|step| Step {
            label: step.label.clone(),
            device: step.device,
            lane: step.lane.clone(),
            file: step.span.file.to_string_lossy().into_owned(),
            line: *lines
                .entry(&step.span)
                .or_insert_with(|| Sources(&case.info.files).line(&step.span)),
            blamed: places.contains(&&step.span),
            follows: step.follows.clone(),
        });
        Some(Self { steps: steps.collect(), omitted: outline.omitted })
    }
}
