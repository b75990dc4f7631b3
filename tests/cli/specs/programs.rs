//! `exec`, `save`, and expectations on files.

use crate::support::ending::{EXIT, MEMORY_FAULT};
use crate::support::{
    Project, all_end_as, all_pass, in_repository, is_gone, launch, run, time_out_at, with_kernels,
};

const BUFFER: &str = "[buffers]\na = { type = 'u8', init = [104, 105, 10] }";

/// Expands `sh(text);` to an `exec` key that runs `text` in a shell.
fn expand_scripts(spec: &str) -> String {
    spec.replace("sh(", "exec = ['sh', '-c', '''").replace(");", "''']")
}

#[track_caller]
fn end_as(status: &str, rows: &[(&str, &str)]) {
    let specs: Vec<String> = rows.iter().map(|(spec, _)| expand_scripts(spec)).collect();
    let rows: Vec<_> = specs.iter().zip(rows).map(|(spec, (_, says))| (&**spec, *says)).collect();
    all_end_as(status, BUFFER, &rows);
}

#[test]
fn exec_and_save_get_their_arguments_environment_files_and_output() {
    #[rustfmt::skip]
    let rows = [
        ("{ exec = ['printf', '%s|', 'a b', '$HOME', '*', 3] }", "output = 'stdout', equals = 'a b|$HOME|*|3|'"),
        ("{ sh(echo $A$HOME && exit 3);, env = { A = '${1 + 1}', HOME = false }, exit = 3 }", r#"output = 'stdout', equals = "2\n""#),
        ("{ sh(touch $TMPDIR/mine); }", "file = '${tmp}/mine'"),
        ("{ sh(cat && touch made); }", "file = '${tmp}/made'"),
        ("{ sh(echo 1 && echo 2 >&2 && echo 3); }, { wait = 'device' }, { sh(echo 4 >&2); }", r#"output = 'both', equals = "1\n2\n3\n4\n""#),
        ("{ sh(echo 1 && echo 2 >&2); }", r#"output = 'stderr', equals = "2\n""#),
        // Opening /dev/stderr again must not truncate the text that was already captured.
        ("{ sh(echo 1 >&2 && echo 2 >/dev/stderr); }", r#"output = 'stderr', equals = "1\n2\n""#),
        ("{ sh(yes | head -n 100000); }", "output = 'stdout', lines = { y = 100000 }"),
        ("{ sh(echo ${k});, for = { k = '0..2' }, id = 'x' }, { wait = 'device' }, { sh(echo 2); }", r#"output = 'stdout', equals = "0\n1\n", after = 'x'"#),
        ("{ sh(sleep 600 & echo $CUDA_VISIBLE_DEVICES); }", r#"output = 'stdout', equals = "-1\n""#),
        ("{ fill = 'a[..1]', value = 72 }, { save = 'a', to = '${tmp}/d/a' }, { sh(cat d/a); }", r#"output = 'stdout', equals = "Hi\n""#),
        ("{ save = 'a[1..2]', to = '${tmp}/a', id = 'x' }, { sh(rm a); }", "file = '${tmp}/a', equals = 'i', after = 'x'"),
        ("{ save = 'a', to = '${tmp}/a.npy' }", "file = '${tmp}/a.npy', in_order = ['NUMPY', '|u1', '(3,)', 'hi']"),
        ("{ sh(printf 'hi\\n' >made); }", "buffer = 'a', equals = { file = '${tmp}/made', offset = 0 }"),
    ];
    let specs = rows.map(|(steps, check)| {
        expand_scripts(&format!("steps = [{steps}]\nexpect = [{{ {check} }}]"))
    });
    all_pass(BUFFER, &specs.each_ref().map(String::as_str));
}

#[test]
fn a_program_or_a_file_that_is_wrong_fails_at_its_line() {
    #[rustfmt::skip]
    end_as("fail", &[
        ("\nsteps = [{ sh(exit 3); }] #!", "expect::exit: `sh` must exit with 0, but exited with 3"),
        ("steps = [{ wait = 'device' },\n{ exec = ['true'], exit = 1 }] #!", "expect::exit"),
        ("\nsteps = [{ sh(kill -9 $$);, exit = 137 }] #!", "expect::exit: `sh` must exit with 137, but was killed by SIGKILL"),
        ("\nsteps = [{ exec = ['./no such program'] }] #!", "run::exec"),
        ("steps = [{ save = 'a', to = '${tmp}' }] #!\nexpect = [{ that = true }]", "run::save"),
        ("\nexpect = [{ file = 'missing' }] #!", "expect::file"),
        ("\nexpect = [{ file = '${tmp}', absent = ['x'] }] #!", "expect::file"),
        ("steps = [{ wait = 'device', id = 'x' }, { sh(touch f); }]\nexpect = [{ file = '${tmp}/f', after = 'x' }] #!", "expect::file"),
    ]);
}

#[test]
fn faulty_programs_and_saves_are_refused() {
    #[rustfmt::skip]
    end_as("invalid", &[
        ("\nsteps = [{ exec = 'ls -l' }] #!", "spec::value"),
        ("\nsteps = [{ exec = ['true'], exit = 256 }] #!", "spec::value"),
        ("\nsteps = [{ error = 'assert', steps = [{ exec = ['true'] }] }] #!", "spec::misplaced_key"),
        ("steps = [{ save = 'a', to = 'x' }]", "plan::checks_nothing"),
        ("\nsteps = [{ save = 'a', to = 'x', device = 'each' }, { exec = ['true'] }] #!", "spec::value: several"),
        ("steps = [{ free = 'a' },\n{ save = 'a', to = 'x' }, { exec = ['true'] }] #!", "plan::lifetime"),
        ("steps = [{ exec = ['true'], id = 'x' }, { exec = ['true'] }]\nexpect = [{ file = 'f', after = 'x' }] #!", "plan::unknown_step"),
    ]);
}

#[test]
fn a_file_is_still_judged_after_a_fault() {
    let step = launch("end_by", MEMORY_FAULT) + "id = 'x'\nerror = 'memory_fault'\n";
    let outcome = run(&with_kernels(&format!("{step}[[expect]]\nfile = 'missing'\nafter = 'x'")));
    outcome.is("fail").says("expect::file", "missing");
}

#[test]
fn a_failed_search_shows_where_it_stood_and_the_nearest_line() {
    let spec = "steps = [{ exec = ['printf', 'start\\nother\\nsum is 41\\n'] }]
        expect = [{ output = 'stdout', in_order = ['start', 'sum is 42'] }]";
    run(spec)
        .is("fail")
        .says("expect::text", "the search stood on line 1, \"start\"")
        .says("expect::text", "the nearest is line 3, \"sum is 41\"");
}

#[test]
fn no_process_outlives_its_case() {
    let crash = launch("end_by", EXIT);
    for (then, rest, status) in [
        ("true", "", "pass"),
        ("false", "", "fail"),
        ("sleep 600", "", "timeout"),
        ("true", &*crash, "crash"),
    ] {
        let script = format!(
            "(setsid sh -c 'echo $$ >left && exec sleep 600' &)
            until test -s left; do sleep 0.01; done; cp left '${{here}}' && {then}"
        );
        let step = expand_scripts(&format!("[[steps]]\nsh({script});\n{rest}"));
        let project = Project::with_spec(&with_kernels(&step));
        let left = || std::fs::read_to_string(project.path("left")).unwrap_or_default();
        let outcome = if status == "timeout" {
            time_out_at(3, |_| !left().is_empty(), |limit| project.run(&["--timeout", limit]))
        } else {
            project.run(&[])
        };
        outcome.is(status);
        assert!(!left().is_empty() && is_gone(left().trim()), "{status}");
    }
}

#[test]
fn check_and_plan_run_no_program_and_say_so() {
    let project =
        Project::with_spec("steps = [{ exec = ['touch', '${here}/ran', '${tmp}/a.bin'] }]");
    project.write(
        "later.toml",
        "include = ['spec.toml']\nbuffers.a = { type = 'u8', init = { file = '${tmp}/a.bin' } }",
    );
    for command in ["check", "plan"] {
        for (spec, words) in [("spec.toml", "unchecked: `exec touch`"), ("later.toml", "may make")]
        {
            let outcome = project.hipscen(&[command, "--backend", "cpu", spec]);
            let said = outcome.printed();
            assert!(said.contains(words), "{said}");
        }
    }
    assert!(!project.path("ran").exists());
    project.run(&[]).is("pass");
    assert!(project.path("ran").exists());
}

#[test]
#[ignore = "needs NumPy"]
fn numpy_makes_the_inputs_and_reads_each_type_that_is_saved() {
    let project = Project::with_spec(
        "matrix.T = [{ name = 'bool', as = 'bool' }, { name = 'i8', as = 'int8' },
            { name = 'u16', as = 'uint16' }, { name = 'i64', as = 'int64' },
            { name = 'f16', as = 'float16' }, { name = 'f64', as = 'float64' }]
        buffers.a = { type = '${T}', init = [0, 1, 1, 0] }
        steps = [{ save = 'a[1..]', to = '${tmp}/a.npy' }, { exec = ['python3', '-c',
            'import numpy; a = numpy.load(\"a.npy\"); print(a.dtype, a.astype(int))'] }]
        expect = [{ output = 'stdout', lines = { '${T.as} [1 1 0]' = 1 } }]",
    );
    project.run(&["spec.toml", &in_repository("examples/numpy")]).is("pass");
}

#[test]
fn a_reference_file_is_read_when_its_check_is_due() {
    let expecting = |last: u8| {
        run(&format!(
            "buffers = {{ a = {{ type = 'u8', init = [97] }}, same = {{ type = 'u8', init = [97] }}, b = {{ type = 'u8', init = [{last}] }} }}
            steps = [
              {{ exec = ['sh', '-c', 'printf x > r.bin'] }},
              {{ exec = ['rm', 'r.bin'] }},
              {{ save = 'a', to = '${{tmp}}/r.bin', id = 'saved' }},
              {{ exec = ['sh', '-c', 'printf b > r.bin'] }},
            ]
            expect = [
              {{ buffer = 'same', equals = {{ file = '${{tmp}}/r.bin' }}, after = 'saved' }},
              {{ buffer = 'b', equals = {{ file = '${{tmp}}/r.bin' }} }},
            ]"
        ))
    };
    expecting(b'b').is("pass");
    expecting(b'x').is("fail").says("expect::mismatch", "expected 98, got 120");
}
