//! `seconds()`, and `--no-guards`.

use crate::support::{Project, all_end_as, all_pass, in_repository, launch, with_kernels};

const STEPS: &str = "
[buffers]
a = { type = 'i32', len = 4 }
b = { type = 'i32', len = 4, device = 1 }
[[steps]]
id = 'first'
fill = 'a'
value = 1
[[steps]]
id = 'pause'
wait = 'device'
[[steps]]
id = 'other'
fill = 'b'
value = 1
";

#[test]
fn a_time_that_cannot_be_taken_is_an_error_before_the_run() {
    let that = |condition: &str| format!("[[expect]]\nthat = \"{condition}\" #!");
    #[rustfmt::skip]
    all_end_as("invalid", STEPS, &[
        (&that("seconds('frist') > 0"), "plan::unknown_step: no step that runs in this case has the id `frist`"),
        (&that("seconds('other') > 0"), "plan::not_timed: `other` does not run on device 0"),
        (&that("seconds('pause') > 0"), "plan::not_timed: the host does `pause`"),
        (&(that("seconds('other') > 0") + "\ndevice = 1\nafter = 'first'"), "plan::not_timed: this is judged before `other`"),
        (&that("seconds(1) > 0"), "expr::type"),
        (&that("hits('k.hip', 0) > 0"), "expr::arguments: there is no line 0"),
        (&that("entered('k') == 0"), "plan::not_counted: this case counts nothing"),
        ("[[expect]]\nthat = true\nwhen = \"seconds('first') > 0\" #!", "expr::not_constant"),
        ("[[expect]]\nbuffer = 'a'\nequals = 1\nabs = \"seconds('first')\" #!", "expr::not_constant"),
    ]);
}

#[test]
fn a_time_is_a_number_in_any_check_of_values() {
    #[rustfmt::skip]
    all_pass(STEPS, &[
        "[[expect]]\nthat = \"seconds('first') >= 0\"\nafter = 'first'",
        "[[expect]]\nbuffer = 'b'\nall = \"b[i] + seconds('other') >= 1\"",
        "[[expect]]\ndevice = 'each'\nthat = \"seconds(dev == 0 ? 'first' : 'other') >= 0\"",
        "[[expect]]\ndevice = 'each'\nthat = \"dev == 0 || seconds('other') >= 0\"",
    ]);
}

/// However busy the machine is, a kernel that waits on the clock takes no less than its wait.
#[test]
fn a_repeated_step_takes_at_least_as_long_as_its_median_kernel_waits() {
    let spec = format!(
        "include = [{:?}]\nbuffers.a = {{ type = 'i32', len = 1, init = 0 }}\n\
         [[steps]]\nid = 'all'\n[[steps.steps]]\nid = 'turn'\nrepeat = 3\nlaunch = 'slow_add'\n\
         grid = 1\nblock = 1\nargs = ['a', 'a', 1, 'delay']\n\
         [[expect]]\nthat = \"seconds('turn') >= 0.01 && seconds('all') >= seconds('turn') + 0.02\"\n\
         [[expect]]\nthat = \"seconds('turn') < 0.005\"",
        in_repository("specs/_slow.toml")
    );
    for mode in ["streams", "graph"] {
        let outcome = Project::with_spec(&spec).run(&["--mode", mode]);
        outcome
            .is("fail")
            .says("expect::condition", "seconds('turn') is ")
            .points_at(&spec, "0.005");
        assert_eq!(outcome.diagnostics().len(), 1);
    }
}

#[test]
fn a_loop_of_repeats_is_timed_whole_and_its_iterations_never_overlap() {
    let spec = format!(
        "include = [{:?}]\nbuffers.a = {{ type = 'i32', len = 3, init = 0 }}\n\
         [[steps]]\nid = 'loop'\nfor = {{ k = '0..3' }}\nrepeat = 2\nlaunch = 'slow_add'\n\
         grid = 1\nblock = 1\nargs = ['a[k..k + 1]', 'a[k..k + 1]', 1, 'delay']\n\
         [[expect]]\nthat = \"seconds('loop') >= 0.03\"",
        in_repository("specs/_slow.toml")
    );
    let project = Project::with_spec(&spec);
    project.run(&[]).is("pass");
    assert_eq!(project.hipscen(&["plan"]).stdout.matches("timed turns").count(), 5);
}

#[test]
fn with_no_guards_a_buffer_has_no_poison_and_its_values_are_still_judged() {
    let rest = format!("[buffers.a]\ntype = 'i32'\nlen = 2\n{}", launch("put", "'a', 0, 7"));
    let project =
        Project::with_spec(&with_kernels(&(rest + "[[expect]]\nbuffer = 'a'\nequals = [7, 8]")));
    project.run(&[]).is("fail").says("expect::mismatch", "never written");
    let outcome = project.run(&["--no-guards"]);
    outcome.is("fail").says("expect::mismatch", "[1] expected 8");
    assert!(outcome.stdout.contains("With no guards or poison, overruns and unwritten"));
    assert!(!outcome.stdout.contains("never written") && !outcome.stderr.contains("never written"));
}
