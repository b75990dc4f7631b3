//! The timeline that `--trace` writes.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Project, repository, time_out_at};

struct Trace(Vec<Value>);

impl Trace {
    fn of(project: &Project) -> Self {
        Self(project.json("trace.json")["traceEvents"].as_array().unwrap().clone())
    }

    /// `X` is a slice, and `s` and `f` are the start and the end of an arrow.
    fn events(&self, phase: &str) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(move |event| event["ph"] == phase)
    }

    /// The slice that holds this end of an arrow.
    fn under(&self, end: &Value) -> &Value {
        let time = end["ts"].as_f64().unwrap();
        let holds = |slice: &&Value| extent(slice)[0] < time && time < extent(slice)[1];
        self.events("X").filter(|slice| slice["tid"] == end["tid"]).find(holds).unwrap()
    }

    /// Slices on one track may contain each other, but viewers cannot draw a partial overlap.
    fn assert_nested(&self) {
        for (one, other) in self.events("X").flat_map(|a| self.events("X").map(move |b| (a, b))) {
            let ([start, end], [later, last]) = (extent(one), extent(other));
            let crosses = start < later && later < end && end < last;
            assert!(one["tid"] != other["tid"] || !crosses, "{one} and {other}");
        }
    }
}

/// A slice's start and end.
fn extent(slice: &Value) -> [f64; 2] {
    let start = slice["ts"].as_f64().unwrap();
    [start, start + slice["dur"].as_f64().unwrap()]
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[test]
fn cases_that_run_at_once_each_have_their_stages_steps_and_arrows() {
    let (project, spec) = (Project::new(), repository().join("specs/streams/fork_join.toml"));
    let flags = ["--trace", "trace.json", "--jobs", "3", "--isolate"];
    let outcome = project.run(&[&flags[..], &[spec.to_str().unwrap()]].concat());
    let trace = Trace::of(&project);
    trace.assert_nested();
    for case in outcome.is("pass").cases() {
        let is_own = |slice: &&Value| slice["args"]["case"] == case["id"];
        let names: Vec<&str> =
            trace.events("X").filter(is_own).map(|it| text(&it["name"])).collect();
        for stage in [text(&case["id"]), "planning", "compiling", "setting up", "checking"] {
            assert!(names.iter().any(|name| name.starts_with(stage)), "{stage}: {names:?}");
        }
        let steps = trace.events("X").filter(is_own).filter(|slice| slice["cat"] == "step");
        assert!(BTreeSet::from_iter(steps.map(|step| step["tid"].as_u64())).len() >= 3);
    }
    // Three cases, each with three branches to fork to and to join.
    assert!(trace.events("s").count() >= 18);
    for tail in trace.events("s") {
        let head = trace.events("f").find(|head| head["id"] == tail["id"]).unwrap();
        let (from, to) = (trace.under(tail), trace.under(head));
        assert_eq!(from["args"]["case"], to["args"]["case"]);
        assert!(text(&to["args"]["source"]).contains("fork_join.toml:"), "{to}");
        let wait = format!("{}: {}", text(&from["name"]), text(&tail["name"]));
        assert!(to["args"]["after"].as_array().unwrap().contains(&wait.into()), "{to}");
    }
}

#[test]
fn a_case_that_times_out_shows_where_and_its_name_stays_text() {
    let project = Project::new();
    project.write("a\"}]\\<b>.toml", "[[steps]]\nexec = ['sleep', '600']");
    let run = |limit: &str| project.run(&["--trace", "trace.json", "--timeout", limit]);
    let outcome = time_out_at(1, |outcome| outcome.printed().contains("while running"), run);
    let (id, trace) = (&outcome.is("timeout").cases()[0]["id"], Trace::of(&project));
    trace.assert_nested();
    let whole = trace.events("X").find(|slice| slice["name"] == *id).unwrap();
    assert_eq!(whole["args"]["status"], "timeout");
    assert!(trace.events("X").any(|slice| text(&slice["name"]).starts_with("running")));
}

#[test]
fn a_trace_that_cannot_be_written_stops_the_run_before_it_starts() {
    let outcome = Project::with_spec("").run(&["--trace", "spec.toml"]);
    assert!(outcome.exits(2).stderr.contains("--trace") && outcome.stdout.is_empty());
}
