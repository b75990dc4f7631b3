//! A check that a wrong kernel would meet is refused, by a run and by an exported program.

use crate::support::{Project, run_exported};

/// `x` holds 1 to 4, `a` holds 10 to 13, `count` is cleared, and `y` has no `init`.
fn spec(launches: &[(&str, &str)], check: &str) -> String {
    let code = "
        __global__ void clobber(float *y, float *x) { y[threadIdx.x] = x[threadIdx.x] = 0; }
        __global__ void square(float *y, float *x) { y[threadIdx.x] = x[threadIdx.x] * x[threadIdx.x]; }
        __global__ void twice(float *x) { x[threadIdx.x] *= 2; }
        __global__ void take(float *y, const float *x) { y[threadIdx.x] = x[threadIdx.x]; }
        __global__ void move(float *to, float *from) { to[threadIdx.x] += 1, from[threadIdx.x] -= 1; }
        __global__ void root(float *y, const float *x) { y[threadIdx.x] = sqrtf(-x[threadIdx.x]); }";
    let launch = |(kernel, arguments): &(&str, &str)| {
        format!("[[steps]]\nlaunch = '{kernel}'\ngrid = 1\nblock = 4\nargs = [{arguments}]\n")
    };
    format!(
        "[let]\nrow = 'i / 2'\n[modules.m]\ncode = '''{code}'''\n[buffers]
         x = {{ type = 'f32', len = 4, init = 'i + 1' }}
         a = {{ type = 'f32', len = 4, init = 'i + 10' }}
         count = {{ type = 'f32', len = 4, init = 0 }}
         nans = {{ type = 'f32', len = 4, init = nan }}
         y = {{ type = 'f32', len = 4 }}\n{}[[expect]]\n{check}",
        String::from_iter(launches.iter().map(launch))
    )
}

#[track_caller]
fn fails(spec: &str, code: &str) {
    let project = Project::with_spec(spec);
    project.run(&[]).is("fail").says(code, "");
    run_exported(&project, "spec.toml").exits(1);
}

#[track_caller]
fn passes(spec: &str) {
    let project = Project::with_spec(spec);
    project.run(&[]).is("pass");
    run_exported(&project, "spec.toml").exits(0);
}

#[test]
fn an_equals_cannot_read_the_element_that_it_judges() {
    let reads = [
        "max(x[i], 0)",
        "x[row * 2 + i % 2]",
        "i > 0 ? x[i - 1] : x[i]",
        "sum(k in 0..4, x[k] * 0 + x[i] / 4)",
    ];
    for read in reads {
        let spec = spec(&[("twice", "'x'")], &format!("buffer = 'x'\nequals = '{read}'"));
        let project = Project::with_spec(&spec);
        project.run(&[]).is("invalid").says("plan::checks_nothing", "the very element");
        project.hipscen(&["export"]).exits(2);
    }
    passes(&spec(&[("twice", "'x'")], "buffer = 'x[1..]'\nequals = 'x[i - 1] + 2 * x.init[0]'"));
    passes(&spec(&[("take", "'y', 'count'")], "buffer = 'y'\nequals = 'y[3 - i]'"));
}

#[test]
fn an_equals_cannot_read_what_its_own_buffer_has_just_saved() {
    let check = "buffer = 'y'\nequals = { file = '${tmp}/y.npy' }";
    let save = "[[steps]]\nsave = 'y'\nto = '${tmp}/y.npy'\n";
    let spec = spec(&[("take", "'y', 'x'"), ("take", "'y',  'x'")], check);
    let saved_last = spec.replace("[[expect]]", &format!("{save}[[expect]]"));
    Project::with_spec(&saved_last).run(&[]).is("invalid").says("plan::checks_nothing", "itself");
    let launched_again = spec.replace("['y', 'x']\n", &format!("['y', 'x']\n{save}"));
    Project::with_spec(&launched_again).run(&[]).is("pass");
}

#[test]
fn a_check_cannot_trust_an_input_that_the_kernel_overwrote() {
    let checks = [
        "buffer = 'y'\nequals = 'x[i] * x[i]'",
        "buffer = 'y'\nall = 'abs(y[i] - x[i] * x[i]) < 1e-3'",
        "that = 'y[1] == x[1] * x[1]'",
    ];
    for check in checks {
        fails(&spec(&[("clobber", "'y', 'x'")], check), "expect::input_changed");
        passes(&spec(&[("square", "'y', 'x'")], check));
    }
    let with_part = format!("{}\n[[expect]]\nbuffer = 'x[0..1]'\nall = 'x[i] >= 0'", checks[0]);
    fails(&spec(&[("clobber", "'y', 'x'")], &with_part), "expect::input_changed");
    let through_another = [("clobber", "'a', 'x'"), ("take", "'y', 'a'")];
    fails(&spec(&through_another, checks[0]), "expect::input_changed");
    fails(
        &spec(&[("clobber", "'y', 'x'")], "buffer = 'x'\nequals = 'x[3 - i]'"),
        "expect::input_changed",
    );
}

#[test]
fn a_check_may_read_a_buffer_that_is_meant_to_change() {
    let rows: [(&[_], _); 6] = [
        // The buffer that is read has a step whose job is to change it, or is a reference result.
        (&[("twice", "'x'"), ("take", "'y', 'x'")], "buffer = 'y'\nequals = 'x[i]'"),
        (&[("square", "'y', 'x'"), ("square", "'a', 'x'")], "buffer = 'y'\nequals = 'a[i]'"),
        // The buffer starts as zeros, has a check of its own, or is one of several in a condition.
        (&[("move", "'count', 'x'")], "buffer = 'x'\nequals = 'i + 1 - count[i]'"),
        (
            &[("clobber", "'y', 'x'")],
            "buffer = 'y'\nequals = 'x[i]'\n[[expect]]\nbuffer = 'x'\nequals = 0",
        ),
        (
            &[("clobber", "'y', 'x'")],
            "buffer = 'y'\nequals = 'x[i]'\n[[expect]]\nthat = 'all(k in 0..4, x[k] < x.init[k])'",
        ),
        (&[("move", "'a', 'x'")], "buffer = 'a'\nall = 'a[i] + x[i] == 11 + 2 * i'"),
    ];
    rows.into_iter().for_each(|(launches, check)| passes(&spec(launches, check)));
}

#[test]
fn a_reference_that_is_all_nan_fails_unless_it_names_nan() {
    let with =
        |reference| spec(&[("root", "'y', 'x'")], &format!("buffer = 'y'\nequals = '{reference}'"));
    fails(&with("log(-x[i])"), "expect::nan_reference");
    ["nan", "x[i] > 0 ? nan : 0", "nans[i] + 1"].map(with).iter().for_each(|spec| passes(spec));
}

#[test]
fn a_file_of_nans_is_no_reference() {
    let check = "buffer = 'y'\nequals = { file = 'nans.bin' }";
    let project = Project::with_spec(&spec(&[("root", "'y', 'x'")], check));
    project.write("nans.bin", f32::NAN.to_le_bytes().repeat(4));
    project.run(&[]).is("invalid").says("plan::checks_nothing", "NaN");
}

#[test]
fn a_tolerance_must_reject_all_zeros() {
    let with = |tolerance| {
        spec(&[("take", "'y', 'x'")], &format!("buffer = 'y'\nequals = 'x[i]'\n{tolerance}"))
    };
    for wide in
        ["abs = 4", "rel = 1", "rel_rms = 1", "ulp = 2_000_000_000", "abs = 4\nunordered = true"]
    {
        fails(&with(wide), "expect::loose_tolerance");
    }
    let masked = with("abs = 100").replace("'i + 1'", "'i > 0 ? i : -inf'");
    fails(&masked, "expect::loose_tolerance");
    ["abs = 3.9", "abs = 4\nrel_rms = 0.9"].map(with).iter().for_each(|spec| passes(spec));
    passes(&spec(&[("take", "'y', 'count'")], "buffer = 'y'\nequals = 0\nabs = 1"));
}
