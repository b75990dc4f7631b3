//! Snapshots, and `--bless`.

use crate::support::Project;

const NPY_HEADER_BYTES: usize = 128;

/// A spec whose kernel runs `body`, and whose buffer `y` is compared with a snapshot. `element` is
/// the type's name in a spec and in C++. `more` goes at the end.
fn project(element: (&str, &str), body: &str, more: &str) -> Project {
    let (ours, theirs) = element;
    Project::with_spec(&format!(
        "params = {{ k = 1, threads = 4 }}
        modules.m.code = '__global__ void f({theirs} *y, int k) {{ int i = threadIdx.x; {body} }}'
        buffers.y = {{ type = '{ours}', len = 4 }}
        [[steps]]
        launch = 'f'
        grid = 1
        block = 'threads'
        args = ['y', 'k']
        [[expect]]
        buffer = 'y'
        equals = {{ snapshot = 'gold/y.npy' }}
        {more}"
    ))
}

/// A project whose kernel writes `k`, `k + 1` and so on.
fn counting(more: &str) -> Project {
    project(("u8", "unsigned char"), "y[i] = i + k;", more)
}

/// The snapshot's data, if there is one.
fn recorded(project: &Project) -> Option<Vec<u8>> {
    Some(std::fs::read(project.path("gold/y.npy")).ok()?.split_off(NPY_HEADER_BYTES))
}

#[test]
fn a_snapshot_is_recorded_checked_and_recorded_again() {
    let project = counting("");
    project.run(&[]).is("fail").says("expect::no_snapshot", "--bless");
    project.run(&["--bless"]).is("pass").prints("y.npy: it is new").prints("Recorded 1 snapshot.");
    assert_eq!(recorded(&project).unwrap(), [1, 2, 3, 4]);
    project.run(&[]).is("pass");
    assert!(project.run(&["--bless"]).is("pass").diagnostics().is_empty());

    project.run(&["--set=k=2"]).is("fail").says("expect::mismatch", "4 of 4");
    assert_eq!(recorded(&project).unwrap(), [1, 2, 3, 4]);
    project.run(&["--set=k=2", "--bless"]).is("pass").says("run::recorded", "differs in 4 of 4");
    assert_eq!(recorded(&project).unwrap(), [2, 3, 4, 5]);
}

#[test]
fn a_result_within_its_tolerance_leaves_the_file_alone() {
    let project = counting("abs = 1");
    project.run(&["--bless"]).is("pass");
    project.run(&["--bless", "--set=k=2"]).is("pass");
    assert_eq!(recorded(&project).unwrap(), [1, 2, 3, 4]);
}

#[test]
fn nothing_is_recorded_that_was_never_written() {
    for (element, body, threads) in [
        (("u8", "unsigned char"), "y[i] = i + k;", "--set=threads=3"),
        (("f32", "float"), "y[i] = i + k;", "--set=threads=3"),
        (("i32", "int"), "y[i] += k;", "--set=threads=4"),
        (("i32", "int"), "y[i] = y[i] > 0;", "--set=threads=4"),
        (("f32", "float"), "y[i] = -y[i];", "--set=threads=4"),
        (("f64", "double"), "y[i] = fmax(y[i], 0.0);", "--set=threads=4"),
    ] {
        let project = project(element, body, "");
        project.run(&["--bless", threads]).is("fail").says("expect::not_recorded", "y.npy");
        assert_eq!(recorded(&project), None, "{element:?}");
    }
}

#[test]
fn nothing_is_recorded_from_a_case_that_goes_wrong() {
    let overrun = counting("");
    overrun.run(&["--bless", "--set=threads=5"]).is("fail").says("expect::overrun", "y");
    let other_check = counting("[[expect]]\nthat = 'y[0] == 9'");
    other_check.run(&["--bless"]).is("fail");
    let known = counting("");
    known.write("k.known.toml", "[[known]]\ncases = '*'\noutcome = 'fail'\nreason = 'broken'");
    known.run(&["--bless", "--known=k.known.toml"]).is("xpass");
    let fault = counting(
        "after = 'early'\n[[steps]]\nid = 'early'\nfill = 'y'\nvalue = 1\n\
         [[steps]]\nlaunch = 'f'\ngrid = 1\nblock = 1\nargs = ['null', 0]\nerror = 'memory_fault'",
    );
    fault.run(&["--bless"]).is("fail").says("expect::not_recorded", "fault");
    for project in [overrun, other_check, known, fault] {
        assert_eq!(recorded(&project), None);
    }
}

#[test]
fn cases_that_disagree_on_one_file_do_not_both_pass() {
    let project = counting("");
    project.write(
        "spec.toml",
        project.read("spec.toml").replace("{ k = 1,", "{") + "[matrix]\nk = [1, 2]",
    );
    let outcome = project.run(&["--bless", "--jobs=1"]);
    assert_eq!(outcome.says("expect::not_recorded", "spec:k=1").statuses(), ["pass", "fail"]);
    assert_eq!(recorded(&project).unwrap(), [1, 2, 3, 4]);
}

#[test]
fn bless_writes_no_file_but_an_npy_snapshot() {
    let with = |from: &str, to: &str| {
        let project = counting("");
        project.write("spec.toml", project.read("spec.toml").replace(from, to));
        project.run(&["--bless"])
    };
    with("snapshot", "file").is("invalid").says("plan::data_file", "y.npy");
    with("gold/y.npy", "spec.toml").is("invalid").says("spec::value", ".npy");
    with("len = 4", "init = { snapshot = 'y.npy' }")
        .is("invalid")
        .says("spec::value", "only `equals`");
    counting("").run(&["--bless", "--no-guards"]).exits(2);
}

#[test]
fn checks_of_one_case_that_disagree_on_one_file_record_nothing() {
    let project = counting(
        "[buffers.z]\ntype = 'u8'\ninit = [9, 9, 9, 9]\n\
         [[expect]]\nbuffer = 'z'\nequals = { snapshot = 'gold/../gold/y.npy' }",
    );
    project.write("spec.toml", project.read("spec.toml").replace("buffers.y", "[buffers]\ny"));
    project.run(&["--bless"]).is("fail").says("expect::not_recorded", "another check");
    assert_eq!(recorded(&project), None);
}
