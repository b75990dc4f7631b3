//! Checks over empty ranges or with overflow are refused, and correct ones like them are not.

use crate::support::{Project, asserting, run, run_exported};

const BUFFERS: &str = "[params]\nn = 100\nnone = 0\n[let]\nwide = '[1, 300]'\n[buffers]
    y = { type = 'i32', len = 4, init = 'i' }
    count = { type = 'i32', len = 4, init = 0 }
    big = { type = 'i32', len = 4, init = 2000000000 }
    wrapped = { type = 'i32', len = 4, init = -294967296 }
    huge = { type = 'i64', len = 4, init = '1 << 62' }
    least = { type = 'i64', len = 4, init = '1 << 63' }
    zero = { type = 'i64', len = 4, init = 0 }
    bytes = { type = 'u8', len = 2, init = [1, 44] }
    words = { type = 'u32', len = 4, init = -294967296 }
    real = { type = 'f32', len = 2, init = nan }
    own = { type = 'i32', len = 1, init = 1, device = 'each' }\n";

fn expecting(keys: &str) -> String {
    format!("{BUFFERS}[[expect]]\n{}\n", keys.replace("; ", "\n"))
}

/// Checks whose fault depends on `i` or on the buffers' values, so that only a run finds it.
const REFUSED_WHEN_JUDGED: [(&str, &str); 17] = [
    ("buffer = 'y'; all = 'all(k in 0..i / 256, y[k] == 7)'", "expr::empty_range"),
    ("buffer = 'y'; all = 'all(k in i + 1..0, y[k] == 7)'", "expr::reversed_range"),
    ("that = 'all(k in 0..count[0], y[k] == 7)'", "expr::empty_range"),
    ("buffer = 'y'; all = '!any(k in count[i]..count[3], y[k] < 7)'", "expr::empty_range"),
    ("that = 'all(j in 0..4, all(k in j..j, y[k] == 7))'", "expr::empty_range"),
    ("buffer = 'count'; equals = 'sum(k in i..0, y[k])'", "expr::reversed_range"),
    ("buffer = 'wrapped'; equals = '2 * big[i]'", "expr::overflow"),
    ("buffer = 'wrapped'; equals = 'sum(k in 0..2, big[k])'", "expr::overflow"),
    ("buffer = 'zero'; equals = 'huge[i] * 4'", "expr::overflow"),
    ("buffer = 'zero'; equals = 'huge[i] << 2'", "expr::overflow"),
    ("buffer = 'zero'; equals = 'sum(k in 0..4, huge[k])'", "expr::overflow"),
    ("buffer = 'zero'; equals = 'sum(k in 0..4, huge[i])'", "expr::overflow"),
    ("buffer = 'least'; equals = 'abs(zero[i] - huge[i] - huge[i])'", "expr::overflow"),
    ("buffer = 'zero'; equals = '-least[i] - least[i]'", "expr::overflow"),
    ("that = 'least[0] / -1 < 0'", "expr::overflow"),
    ("that = 'sum(d in 0..2, own@d[0] * huge[0]) < 0'", "expr::overflow"),
    ("that = 'max(0, 1, real[0]) == 1'", "expect::condition"),
];

/// Checks that resemble the refused ones, and must pass.
const RIGHT: [&str; 26] = [
    "buffer = 'least'; equals = '1 << 63'",
    "buffer = 'words'; equals = 'i < 4 ? -294967296 : 0'",
    "buffer = 'y'; all = 'all(k in 0..i, y[k] < y[i])'",
    "buffer = 'y'; all = 'all(k in i + 2..4, y[k] > y[i])'",
    "that = 'all(j in 0..4, all(k in 0..j, y[k] < y[j]))'",
    "that = 'any(j in 0..4, y[j] == 0 && all(k in 0..j, y[k] != 0))'",
    "that = 'none == 0 || all(k in 0..none, y[k] == 7)'",
    "that = 'count[0] == 0 || all(k in 0..count[0], y[k] == 7)'",
    "that = 'any(k in 0..none, y[k] == 7) || y[1] == 1'",
    "that = 'own[0] == 1 && all(d in 0..dev, own@d[0] == own[0])'",
    "buffer = 'count'; equals = 'any(k in 0..none, y[k] == i)'",
    "buffer = 'count'; equals = 'sum(k in 0..none, y[k])'",
    "buffer = 'wrapped'; equals = 'i32(2 * big[i])'",
    "buffer = 'wrapped'; equals = 'u32(2 * big[i])'",
    "buffer = 'wrapped'; equals = '2ull * big[i]'",
    "buffer = 'wrapped'; equals = 'words[i]'",
    "buffer = 'words'; equals = '2 * big[i] + huge[i] * 4'",
    "buffer = 'words'; equals = 'u32(-294967296)'",
    "buffer = 'zero'; equals = 'i64(huge[i] * 4)'",
    "buffer = 'zero'; equals = 'huge[i] * 4 & 255'",
    "buffer = 'zero'; equals = 'i > 9 ? (1 << 62) * 4 : sum(k in 0..2, i > 9 ? huge[0] * 4 : 0)'",
    "buffer = 'least'; equals = '-huge[i] - huge[i]'",
    "buffer = 'bytes'; equals = [1, 'u8(300)']",
    "buffer = 'real'; equals = nan",
    "that = 'fmax(0, 1, real[0]) == 1 && fmin(real[0], 2) == 2 && min(3, y[2], y[1]) == 1'",
    "that = 'isnan(min(real[0], 2)) && isnan(min(2, real[0])) && isnan(max(real[0], 2))'",
];

#[test]
fn a_constant_empty_range_or_overflow_is_refused_before_the_run() {
    for (keys, code) in [
        ("that = 'all(k in 0..n / 256, y[k] == 7)'", "expr::empty_range"),
        ("that = '!any(k in 0..none, y[k] == 1)'", "expr::empty_range"),
        ("that = 'any(k in 0..none, y[k] == 1) == false'", "expr::empty_range"),
        ("that = 'all(d in 1..1, own@d[0] == 7)'", "expr::empty_range"),
        ("that = 'all(k in 0..dev / 2, own[k] == 7)'", "expr::empty_range"),
        ("that = 'all(k in 4..0, y[k] == 7)'", "expr::reversed_range"),
        ("buffer = 'count'; equals = 'sum(k in n..0, k)'", "expr::reversed_range"),
        ("buffer = 'y[3..1]'; equals = 7", "plan::bad_slice"),
        ("buffer = 'bytes[1..]'; equals = 300", "expr::overflow"),
        ("buffer = 'bytes'; equals = [1, 300]", "expr::overflow"),
        ("buffer = 'bytes'; equals = [1, '3 * n']", "expr::overflow"),
        ("buffer = 'bytes'; equals = 'wide'", "expr::overflow"),
        ("buffer = 'bytes'; equals = 'i == 0 ? 1 : 300'", "expr::overflow"),
        ("buffer = 'bytes'; equals = 'wide[i]'", "expr::overflow"),
        ("buffer = 'words'; equals = -294967296", "expr::overflow"),
        ("buffer = 'wrapped'; equals = 4000000000", "expr::overflow"),
        ("buffer = 'least'; equals = '9223372036854775808'", "expr::overflow"),
        ("buffer = 'zero'; equals = '(1 << 62) * 4'", "expr::overflow"),
        ("buffer = 'zero[0..1]'; equals = '[(1 << 62) * 4]'", "expr::overflow"),
        ("buffer = 'real'; equals = 'sqrt(-1)'", "plan::checks_nothing"),
        ("buffer = 'real'; equals = ['inf - inf', 'log(-1)']", "plan::checks_nothing"),
    ] {
        Project::with_spec(&expecting(keys)).hipscen(&["check"]).exits(2).prints(code);
    }
}

#[test]
fn a_fault_that_depends_on_data_is_refused_by_a_run_and_by_an_exported_program() {
    let tables = REFUSED_WHEN_JUDGED.map(|(keys, _)| expecting(keys).replace(BUFFERS, ""));
    let spec = [BUFFERS, &tables.concat()].concat();
    let project = Project::with_spec(&spec);
    let (ours, theirs) = (project.run(&[]), run_exported(&project, "spec.toml"));
    let mut line = BUFFERS.lines().count();
    for (table, (keys, code)) in tables.iter().zip(REFUSED_WHEN_JUDGED) {
        line += table.lines().count();
        let is_there = |it: &&serde_json::Value| it["line"] == line;
        let found = ours.diagnostics().into_iter().find(is_there).map(|it| it["code"].clone());
        assert_eq!(found, Some(format!("hipscen::{code}").into()), "{keys}");
        theirs.exits(1).prints(&format!("spec.toml:{line}:"));
    }
}

#[test]
fn right_checks_pass_in_a_run_and_in_an_exported_program() {
    let tables = RIGHT.map(|keys| expecting(keys).replace(BUFFERS, ""));
    let project = Project::with_spec(&[BUFFERS, &tables.concat()].concat());
    project.run(&[]).is("pass");
    run_exported(&project, "spec.toml").exits(0);
}

#[test]
fn a_loop_that_is_reversed_and_never_runs_is_refused() {
    for (keys, status) in [
        ("for.k = '8..0'", "invalid"),
        ("for = { j = '0..4', k = 'j..0' }", "invalid"),
        ("for = { j = '0..4', k = 'j + 2..4' }", "pass"),
        ("for.k = '2 * dev..1'\ndevice = 'each'", "pass"),
        ("for.k = '0..none'", "pass"),
        ("for.k = '1..none'\nwhen = 'none > 0'", "pass"),
    ] {
        let spec = asserting(&format!("{BUFFERS}[[steps]]\nwait = 'device'\n{keys}"), "true");
        assert_eq!(run(&spec).statuses(), [status], "{keys}");
    }
}
