//! A misspelt name is an error on every machine, whether or not its entry or its case runs.

use crate::support::{Project, asserting, run};

const TABLES: &str = "params = { n = 4, wanted = 'CUDA', only = 'any' }
    matrix.mode = ['fast', 'slow']
    matrix.T = [{ name = 'float', type = 'f32' }]
    let = { on = 'backend', is_quick = \"mode == 'quick'\", twice = '2 * k', sized = '${nn}' }
    modules.m.code = '__global__ void k() {}'
    buffers.y = { type = 'i32', len = 4, init = 1 }
    buffers.p = { len = 1, fields.mass = { type = 'f32', init = 1 } }
    [[steps]]\nfill = 'y'\nvalue = 1\nstream = 'upload'\nid = 'first'
    [[expect]]\nthat = true\n";

/// Two specs in which `entry` does not run on the CPU: its own `when` leaves it out of the first,
/// and the second is skipped whole. `; ` in `entry` stands for a new line.
fn not_run(entry: &str) -> [String; 2] {
    let entry = entry.replace("; ", "\n");
    [
        format!("{TABLES}{entry}\nwhen = \"backend == 'hip'\""),
        format!("requires.backend = 'hip'\n{TABLES}{entry}"),
    ]
}

/// A spec with a check that has this `when`.
fn when(condition: &str) -> String {
    format!("{TABLES}[[expect]]\nthat = true\nwhen = \"{condition}\"")
}

#[test]
fn a_misspelt_name_is_an_error_in_an_entry_that_does_not_run() {
    for (entry, code, name) in [
        ("[[expect]]; buffer = 'yy'; equals = 1", "plan::unknown_buffer", "yy"),
        ("[[expect]]; buffer = 'y[0..m]'; equals = 1", "expr::unknown_name", "`m`"),
        ("[[expect]]; buffer = 'y${n}'; equals = 1", "plan::unknown_buffer", "y4"),
        ("[[expect]]; buffer = 'p.mas'; equals = 1", "expr::unknown_field", "mas"),
        ("[[expect]]; buffer = 'y'; equals = 'x[i]'", "expr::unknown_name", "`x`"),
        ("[[expect]]; buffer = 'y'; equals = 'twice'", "expr::unknown_name", "`k`"),
        ("[[expect]]; that = 'sized > 0'", "expr::unknown_name", "nn"),
        ("[[expect]]; that = 'y[i] > 0'", "expr::unknown_name", "`i`"),
        ("[[expect]]; that = 'sqr(2) > 0'", "expr::unknown_function", "sqr"),
        ("[[expect]]; that = 'device.warpsize > 0'", "expr::unknown_field", "warpsize"),
        ("[[expect]]; that = 'T.size > 0'", "expr::unknown_field", "size"),
        ("[[expect]]; that = \"seconds('frist') > 0\"", "plan::unknown_step", "frist"),
        ("[[expect]]; that = true; after = 'frist'", "plan::unknown_step", "frist"),
        ("[[expect]]; build = 'mm'; fails = true", "plan::unknown_module", "mm"),
        ("[[steps]]; launch = 'k'; grid = 1; block = 1; args = ['yy']", "expr::unknown_name", "yy"),
        ("[[steps]]; steps = [{ copy = 'y', to = 'z' }]", "plan::unknown_buffer", "`z`"),
        ("[[steps]]; exec = ['echo', '${nn}']", "expr::unknown_name", "nn"),
        ("[[steps]]; wait = 'uplaod'", "plan::unknown_stream", "uplaod"),
        ("[[steps]]; call = 'hipF'; args = [\"stream('up')\"]", "plan::unknown_stream", "`up`"),
        ("[[steps]]; free = 'y'; error = '${mode}'", "spec::value", "unknown error"),
        ("[[steps]]; free = 'y'; error = 'hipErrorInvalidVlaue'", "spec::value", "Vlaue"),
        ("[[steps]]; free = 'y'; error = ['success', 'CUDA_ERROR_OOM']", "spec::value", "OOM"),
    ] {
        not_run(entry).iter().for_each(|spec| _ = run(spec).is("invalid").says(code, name));
    }
}

#[test]
fn a_correct_name_is_accepted_in_an_entry_that_does_not_run() {
    let entries = "[[steps]]; for.k = '0..2'; fill = 'y[k..]'; value = 'twice'; stream = 's${k}'
        [[steps]]; stream = 't${j}'; steps = [{ for.j = [1], fill = 'y', value = 1 }]
        [[steps]]; wait = 's1'; after = 'first'; error = 'hipErrorNotReady'
        [[expect]]; buffer = 'y@dev'; all = 'sum(k in 0..i, twice) < p.mass.init[0] + pi'
        [[expect]]; that = 'device.supports.flags && device.flags + runtime.version > 0'
        [[expect]]; buffer = '${only}'; equals = 1; when = \"only != 'any'\"
        [[expect]]; file = '${tmp}/${T.type}'";
    run(&not_run(entries)[1]).is("skip");
}

#[test]
fn compared_text_must_be_a_value_that_the_name_can_have() {
    for (condition, text) in [
        ("backend == 'CPU'", "`backend` is never 'CPU'"),
        ("'gpu' != on", "`backend` is never 'gpu'"),
        ("backend == wanted", "`backend` is never 'CUDA'"),
        ("only == 'all' || backend == only", "`backend` is never 'any'"),
        ("mode != backend", "`backend` is never 'fast'"),
        ("false && mode == 'fsat'", "`mode` is never 'fsat'"),
        ("is_quick", "`mode` is never 'quick'"),
        ("'${mode}' == 'fsat'", "`mode` is never 'fsat'"),
        ("T == 'flaot'", "`T` is never 'flaot'"),
        ("T.type == 'f23'", "`T.type` is never 'f23'"),
    ] {
        run(&when(condition)).is("invalid").says("expr::unknown_value", text);
    }
    run(&when("only == 'any' || backend == only || T == 'float' || on != 'offload-host'"))
        .is("pass");
    let skipped = "[requires]\nbackend = 'hip'\nwhen = \"backend != 'hpi'\"";
    run(&asserting(skipped, "true")).is("invalid");
    let looped = "[[steps]]\nwait = 'device'\nfor.way = ['up', 'down']\nwhen = \"way == 'dwon'\"";
    run(&asserting(looped, "true")).is("invalid").says("expr::unknown_value", "dwon");
    let looped = "[[steps]]\nwait = 'device'\nfor.on = ['cpu', 'amd']\nwhen = 'backend == on'";
    run(&asserting(looped, "true")).is("invalid").says("expr::unknown_value", "amd");
}

#[test]
fn a_pinned_axis_keeps_its_other_values() {
    let project = Project::with_spec(&when("mode == 'fast'"));
    project.run(&["--set", "mode=slow"]).is("pass");
    project.run(&["--set", "mode=careful"]).is("pass");
    project.run(&["--set", "mode=fsat"]).is("invalid").prints("did you mean `fast`");
    Project::with_spec(&when("mode == 'fsat'")).run(&["--set", "mode=slow"]).is("invalid");
}

#[test]
fn a_tag_or_a_filter_that_matches_nothing_is_named() {
    let project = Project::new();
    project.write("a.toml", asserting("tags = 'smoke'", "true"));
    project.write("b.toml", asserting("tags = 'slow'", "false"));
    project.run(&["--tag=smoke", "--tag=slwo"]).exits(2).prints("`--tag slwo`").prints("`slow`?");
    project.run(&["--filter=a", "--filter=c*"]).exits(2).prints("`--filter c*` matches no case");
    project.hipscen(&["list", "--tag=smoke", "--tag=slwo"]).exits(2);
    project.run(&["--tag=slwo"]).exits(4).prints("`--tag slwo` matches no case");
    project.run(&["--tag=slwo", "--allow-empty"]).exits(0).prints("`--tag slwo` matches no case");
    project.run(&["--tag=smoke", "--tag=slow", "--filter=a"]).is("pass");
    project.run(&["--tag=smoke", "--filter=a", "--filter=b"]).is("pass");
}
