//! Prints each case's steps and their order for `hipscen plan`: as text, Dot, Mermaid, SVG or JSON.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::io::Write as _;

use serde_json::{Value, json};

use super::plan_record::PlanRecord;
use super::record::VERSION;
use super::render::{one_line, printable, with_source};
use super::sources::Sources;
use super::svg::svg;
use super::{Reporter, print, print_diagnostic};
use crate::diagnostic::{Code, counted};
use crate::plan::PlanView;
use crate::supervisor::{CaseResult, Event};

#[derive(Clone, Copy, Debug)]
pub enum PlanFormat {
    Text,
    Dot,
    Mermaid,
    Svg,
    Json,
}

impl PlanFormat {
    pub fn holds_one_case(self) -> bool {
        matches!(self, Self::Mermaid | Self::Svg)
    }
}

/// Prints plans to stdout and diagnostics to stderr, so that the plans can be piped.
pub struct PlanPrinter {
    format: PlanFormat,
    /// The cases for the JSON format, which is printed at the end.
    cases: Vec<Value>,
}

impl PlanPrinter {
    pub fn new(format: PlanFormat) -> Self {
        Self { format, cases: Vec::new() }
    }

    fn show(&mut self, case: &CaseResult) -> Option<String> {
        let view = case.plan();
        Some(match self.format {
            PlanFormat::Text => {
                printable(&text(&one_line(&case.info.id), view?, Sources(&case.info.files)))
            }
            PlanFormat::Dot => dot(&case.info.id, view?),
            PlanFormat::Mermaid => mermaid(view?),
            PlanFormat::Svg => svg(&PlanRecord::of(case)?),
            PlanFormat::Json => {
                self.cases.push(json!({ "id": case.info.id, "plan": PlanRecord::of(case) }));
                return None;
            }
        })
    }
}

impl Reporter for PlanPrinter {
    fn observe(&mut self, event: &Event) {
        match event {
            Event::Problem(problem) => print_diagnostic(problem),
            Event::CaseFinished(case) => {
                let sources = Sources(&case.info.files);
                for finding in case.diagnostics.iter().filter(|d| d.code != Code::BackendUnusable) {
                    _ = anstream::stderr().write_all(with_source(finding, sources).as_bytes());
                }
                self.show(case).inspect(|text| print(text));
            }
            Event::Finished { .. } if matches!(self.format, PlanFormat::Json) => {
                print(&format!("{:#}\n", json!({ "version": VERSION, "cases": self.cases })));
            }
            Event::Started { .. } | Event::Finished { .. } => {}
        }
    }
}

/// The steps in each lane of each device. A lane is the host, a stream or a graph.
fn lanes(view: &PlanView) -> BTreeMap<(usize, &str), Vec<usize>> {
    let mut lanes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (number, step) in view.steps.iter().enumerate() {
        lanes.entry((step.device, step.lane.as_str())).or_default().push(number);
    }
    lanes
}

fn text(id: &str, view: &PlanView, sources: Sources) -> String {
    let lanes = lanes(view);
    let streams = lanes.values().filter(|steps| !view.steps[steps[0]].is_on_host).count();
    let edges = view.steps.iter().flat_map(|step| &step.follows);
    let waits = edges.filter(|edge| edge.kept_by.is_some()).count();
    let counts = [(view.steps.len(), "step"), (streams, "stream"), (waits, "wait")];
    let mut text =
        format!("{id}: {}\n", counts.map(|(count, noun)| counted(count, noun)).join(", "));
    let width = lanes.keys().map(|(_, lane)| lane.len()).max().unwrap_or(0).min(40);
    let mut places = HashMap::new();
    for (number, step) in (1..).zip(&view.steps) {
        let place = places.entry(&step.span).or_insert_with(|| sources.place(&step.span));
        let (device, lane, label) = (step.device, one_line(&step.lane), one_line(&step.label));
        _ = writeln!(text, "{number:>4}  device {device}  {lane:width$}  {label}  ({place})");
        for edge in &step.follows {
            let how = edge.kept_by.as_ref().map(|how| format!(", by {how}")).unwrap_or_default();
            let (earlier, reasons) = (edge.step + 1, edge.reasons.join(", "));
            _ = writeln!(text, "        follows {earlier}{how}: {reasons}");
        }
    }
    text
}

/// The plan for Graphviz. An edge that needs a wait is solid, and one that is implied is dashed.
fn dot(id: &str, view: &PlanView) -> String {
    let quoted = |text: &str| {
        let text = printable(text).replace('\\', "\\\\").replace('"', "\\\"");
        format!("\"{}\"", text.replace('&', "&amp;").replace('\n', "\\n"))
    };
    let mut dot = format!("digraph {0} {{\n  label = {0};\n  node [shape = box];\n", quoted(id));
    for (cluster, ((device, lane), steps)) in lanes(view).into_iter().enumerate() {
        let title = quoted(&format!("device {device}, {lane}"));
        _ = writeln!(dot, "  subgraph cluster_{cluster} {{\n    label = {title};");
        for step in steps {
            _ = writeln!(dot, "    {} [label = {}];", step + 1, quoted(&view.steps[step].label));
        }
        dot += "  }\n";
    }
    for (number, step) in (1..).zip(&view.steps) {
        for edge in &step.follows {
            let style = if edge.kept_by.is_some() { "solid" } else { "dashed" };
            let label = quoted(&edge.reasons.join(", ").replace('`', ""));
            let earlier = edge.step + 1;
            _ = writeln!(dot, "  {earlier} -> {number} [label = {label}, style = {style}];");
        }
    }
    dot + "}\n"
}

/// The plan for Mermaid. An edge that needs a wait is solid, and one that is implied is dotted.
fn mermaid(view: &PlanView) -> String {
    let quoted = |text: &str| {
        let is_plain = |c: char| c.is_alphanumeric() || " ,.".contains(c);
        let escape = |c| if is_plain(c) { String::from(c) } else { format!("#{};", u32::from(c)) };
        format!("\"{}\"", String::from_iter(one_line(text).chars().map(escape)))
    };
    let mut chart = "flowchart TB\n".to_owned();
    for (number, ((device, lane), steps)) in lanes(view).into_iter().enumerate() {
        let title = quoted(&format!("device {device}, {lane}"));
        _ = writeln!(chart, "  subgraph lane{number}[{title}]");
        for step in steps {
            _ = writeln!(chart, "    step{}[{}]", step + 1, quoted(&view.steps[step].label));
        }
        chart += "  end\n";
    }
    for (number, step) in (1..).zip(&view.steps) {
        for edge in &step.follows {
            let arrow = if edge.kept_by.is_some() { "-->" } else { "-.->" };
            let label = quoted(&edge.reasons.join(", ").replace('`', ""));
            _ = writeln!(chart, "  step{} {arrow}|{label}| step{number}", edge.step + 1);
        }
    }
    chart
}
