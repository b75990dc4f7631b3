//! A random kernel that leaves one element unwritten must fail, and its twin, which writes the
//! element, must pass.
//!
//! The kernel combines each `x[i]` with a value `held[i]` by an operation (a "join") that gives
//! `x[i]` back only for some held values. So the verdict always depends on the unwritten element.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::support::{Project, on_stand_in};

const INTEGERS: [&str; 8] =
    ["int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "uint32_t", "int64_t", "uint64_t"];
const FLOATS: [&str; 2] = ["float", "double"];

/// An expression that combines a held value `h` with `v`, and an `h` for which it gives `v`.
type Join = (&'static str, &'static str);

const JOINS: [Join; 6] = [
    ("h < v ? h : v", "100"),
    ("h > v ? h : v", "0"),
    ("h + v", "0"),
    ("h != 0 ? v : 0", "1"),
    ("h == 0 ? v : 0", "0"),
    ("h >= 0 && h < 100 ? v : 0", "1"),
];
const INTEGER_JOINS: [Join; 3] = [("h | v", "0"), ("h & v", "-1"), ("h ^ v", "0")];
const FLOAT_JOINS: [Join; 3] = [("fmin(h, v)", "100"), ("fmax(h, v)", "0"), ("h * 0 + v", "1")];

/// Where the unwritten element is.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    /// In the buffer that is checked.
    Result,
    /// In a buffer that is then copied to the one that is checked.
    CopiedResult,
    /// In the buffer that is checked, which the kernel also reads, as an atomic does.
    Output,
    /// In a buffer that an earlier kernel should have filled.
    EarlierKernel,
    Shared,
    DynamicShared,
    Heap,
    Local,
    LocalArray,
    /// Just past the end of the buffer of held values.
    Guard,
}

use Place::*;

const IN_BUFFERS: [Place; 4] = [Result, CopiedResult, Output, EarlierKernel];
const ONLY_ON_THE_CPU: [Place; 6] = [Shared, DynamicShared, Heap, Local, LocalArray, Guard];

const CHECKS: [&str; 5] = [
    "buffer = 'y'\nequals = 'x[i]'",
    "buffer = 'y'\nequals = 'x[i]'\nunordered = true",
    "buffer = 'y'\nall = 'y[i] == x[i]'",
    "that = 'all(k in 0..len(x), y[k] == x[k])'",
    "that = 'sum(k in 0..len(x), f64(y[k] == x[k])) == len(x)'",
];
/// Almost any value meets these, so they depend only on a result that is not stored at all.
const LOOSE_CHECKS: [&str; 3] = [
    "buffer = 'y'\nall = 'y[i] != 0'",
    "buffer = 'y'\nall = 'y[i] != 77'",
    "that = '!any(k in 0..len(x), y[k] == x[k] + 1)'",
];

#[derive(Debug)]
struct Sample {
    kind: &'static str,
    join: Join,
    place: Place,
    check: &'static str,
    len: usize,
    hole: usize,
}

fn samples(places: Vec<Place>) -> impl Strategy<Value = Sample> {
    let kinds = select([&INTEGERS[..], &FLOATS, &FLOATS].concat());
    (kinds, select(places), 1..40usize).prop_flat_map(|(kind, place, len)| {
        let own = if FLOATS.contains(&kind) { FLOAT_JOINS } else { INTEGER_JOINS };
        // Guards hold no NaN, and a product with zero is the same for all other values.
        let is_fair = |(join, _): &Join| place != Guard || !join.starts_with("h * 0");
        let joins = Vec::from_iter(JOINS.into_iter().chain(own).filter(is_fair));
        let loose = if matches!(place, Result | CopiedResult) { &LOOSE_CHECKS[..] } else { &[] };
        (select(joins), select([&CHECKS, loose].concat()), 0..len)
            .prop_map(move |(join, check, hole)| Sample { kind, join, place, check, len, hole })
    })
}

/// A spec whose first case writes every element, and whose second leaves out the one at `hole`.
fn spec(&Sample { kind, join: (join, neutral), place, check, len, hole }: &Sample) -> String {
    let through = |declaration: &str, element: &str| {
        format!(
            "{declaration} if (i != hole) {element} = {neutral}; T h = {element}; y[i] = {join};"
        )
    };
    let body = match place {
        Result | CopiedResult => "if (i != hole) y[i] = x[i];".to_owned(),
        Output => through("", "y[i]"),
        EarlierKernel | Guard => format!("T h = held[i]; y[i] = {join};"),
        Shared => through("__shared__ T s[40];", "s[i]"),
        DynamicShared => through("extern __shared__ T s[];", "s[i]"),
        Heap => through("T *p = new T;", "*p") + " delete p;",
        Local => through("T own;", "own"),
        LocalArray => through("T own[40];", "own[i]"),
    };
    let datum = if matches!(place, Result | CopiedResult) { "" } else { "const T v = x[i];" };
    let launch = |kernel, arguments| {
        let shared = if place == DynamicShared { 8 * len } else { 0 };
        format!(
            "[[steps]]\nlaunch = '{kernel}'\ngrid = 1\nblock = {len}\nshared = {shared}\n\
             args = [{arguments}, 'has_hole ? {hole} : -1']\n"
        )
    };
    let (held, steps) = match place {
        EarlierKernel => (
            format!("len = {len}"),
            launch("prepare", "'held'") + &launch("join", "'y', 'x', 'held'"),
        ),
        CopiedResult => (
            format!("len = {len}"),
            launch("join", "'held', 'x', 'null'") + "[[steps]]\ncopy = 'held'\nto = 'y'\n",
        ),
        _ => (
            format!("len = '{len} - has_hole', init = '{neutral}'"),
            launch("join", "'y', 'x', 'held'"),
        ),
    };
    format!(
        "[matrix]\nhas_hole = [0, 1]\n[modules.m]\ncode = '''\n#include <stdint.h>\ntypedef {kind} T;
         __global__ void prepare(T *held, int hole) {{
           if (int(threadIdx.x) != hole) held[threadIdx.x] = {neutral};
         }}
         __global__ void join(T *y, const T *x, const T *held, int hole) {{
           const int i = threadIdx.x; {datum} {body}
         }}'''
         [buffers]
         x = {{ type = '{kind}', len = {len}, init = 'i + 5' }}
         y = {{ type = '{kind}', len = {len} }}
         held = {{ type = '{kind}', {held} }}
         {steps}[[expect]]\n{check}\n"
    )
}

/// Tries `usual_samples` samples, or as many as `HIPSCEN_SAMPLES` says.
fn assert_holds(project: fn() -> Project, backend: &str, places: &[Place], usual_samples: u32) {
    let cases = std::env::var("HIPSCEN_SAMPLES").map_or(usual_samples, |it| it.parse().unwrap());
    let config =
        Config { cases, max_shrink_iters: 0, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&samples(places.to_vec()), |sample| {
        let (project, spec) = (project(), spec(&sample));
        let outcome = project.write("spec.toml", &spec).run_on(backend, &[]);
        prop_assert_eq!(outcome.statuses(), ["pass", "fail"], "{}\n{}", spec, outcome.stdout);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn no_pass_depends_on_unwritten_memory_on_the_cpu() {
    assert_holds(Project::new, "cpu", &[&IN_BUFFERS[..], &ONLY_ON_THE_CPU].concat(), 60);
}

#[test]
fn no_pass_depends_on_an_unwritten_buffer_on_hip() {
    assert_holds(on_stand_in, "hip", &IN_BUFFERS, 20);
}

#[test]
#[ignore = "needs a GPU"]
fn no_pass_depends_on_an_unwritten_buffer_needs_gpu() {
    assert_holds(Project::new, "gpu", &IN_BUFFERS, 60);
}
