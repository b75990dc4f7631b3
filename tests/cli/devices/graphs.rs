//! `mode = "graph"`, on the CPU device.

use crate::support::ending::MEMORY_FAULT;
use crate::support::{Project, launch, run, with_kernels};

fn as_graph(rest: &str) -> String {
    format!("mode = 'graph'\n{}", with_kernels(rest))
}

const COUNTS: &str = "[buffers.a]\ntype = 'i32'\nlen = 1\n";

#[test]
fn the_plan_names_each_graph_and_its_replays_and_the_flag_wins_over_the_spec() {
    let steps = format!("{}repeat = 3\n[[steps]]\nwait = 'device'\n", launch("count_calls", "'a'"));
    let rest = format!(
        "{COUNTS}{steps}{}[[expect]]\nbuffer = 'a'\nequals = 4",
        launch("count_calls", "'a'")
    );
    let project = Project::with_spec(&as_graph(&rest));
    project.run(&[]).is("pass");
    let plan = |arguments: &[&str]| project.hipscen(&[&["plan"], arguments].concat()).stdout;
    assert!(["graph 0 x 3", "host", "graph 1"].iter().all(|lane| plan(&[]).contains(lane)));
    assert!(!plan(&["--mode", "streams"]).contains("graph"));
}

#[test]
fn a_check_after_a_step_sees_the_values_at_that_step() {
    let count = |id: &str| format!("{}id = '{id}'\nrepeat = 2\n", launch("count_calls", "'a'"));
    let check =
        |id: &str, value| format!("[[expect]]\nbuffer = 'a'\nafter = '{id}'\nequals = {value}\n");
    let rest = [COUNTS.to_owned(), count("x"), count("y"), check("x", 2), check("y", 4)].concat();
    run(&as_graph(&rest)).is("pass");
}

#[test]
fn a_buffer_that_a_step_allocates_is_there_for_the_graph() {
    let life = format!(
        "[[steps]]\nalloc = 'a'\n{}id = 'x'\n[[steps]]\nfree = 'a'\n",
        launch("put", "'a', 0, 7")
    );
    run(&as_graph(&format!("{COUNTS}{life}[[expect]]\nbuffer = 'a'\nafter = 'x'\nequals = 7")))
        .is("pass");
}

#[test]
fn a_fault_in_a_graph_points_at_its_own_step() {
    let steps = [launch("say", "1"), launch("end_by", MEMORY_FAULT), launch("say", "2")].concat();
    let spec = as_graph(&format!("{steps}[[expect]]\nthat = true"));
    run(&spec).is("fail").says("device::fault", "`launch end_by`").points_at(&spec, "end_by");
}
