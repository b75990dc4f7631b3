//! A plan as a JSON report stores it. The doc comments are descriptions in the report's schema.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::sources::Sources;
use crate::plan::EdgeView;
use crate::supervisor::CaseResult;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct PlanRecord {
    /// The steps, in the order of submission.
    pub steps: Vec<Step>,
    /// How many more steps follow these.
    pub omitted: usize,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    /// What the step does.
    pub label: String,
    /// The step's logical device.
    pub device: usize,
    /// Where the step runs: the host, a stream or a graph.
    pub lane: String,
    /// The file that the step is written in.
    pub file: String,
    /// The step's line in that file.
    pub line: usize,
    /// Whether a diagnostic points at the step.
    pub blamed: bool,
    /// The steps that must come before this one.
    pub follows: Vec<Edge>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Edge {
    /// The earlier step, as an index into the plan's steps.
    pub step: usize,
    /// Why that step must come first.
    pub reasons: Vec<String>,
    /// "event" or "host wait", or null where the order is already implied.
    pub kept_by: Option<String>,
}

impl PlanRecord {
    pub fn of(case: &CaseResult) -> Option<Self> {
        let (view, mut lines) = (case.plan()?, HashMap::new());
        let places = case.diagnostics.iter().flat_map(|finding| {
            finding.span.iter().chain(finding.related.iter().map(|related| &related.span))
        });
        let places = Vec::from_iter(places);
        let edge = |EdgeView { step, reasons, kept_by }| Edge { step, reasons, kept_by };
        let steps = view.steps.iter().map(|step| Step {
            label: step.label.clone(),
            device: step.device,
            lane: step.lane.clone(),
            file: step.span.file.to_string_lossy().into_owned(),
            line: *lines
                .entry(&step.span)
                .or_insert_with(|| Sources(&case.info.files).line(&step.span)),
            blamed: places.contains(&&step.span),
            follows: step.follows.iter().cloned().map(edge).collect(),
        });
        Some(Self { steps: steps.collect(), omitted: view.omitted })
    }
}
