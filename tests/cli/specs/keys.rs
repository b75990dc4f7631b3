//! A spec's top-level keys, names, modules, buffers, fragments and requirements.

use crate::support::{Project, all_end_as, all_pass};

const TRUE: &str = "[[expect]]\nthat = true";

#[test]
fn faulty_keys_and_names_are_refused_at_their_lines() {
    #[rustfmt::skip]
    all_end_as("invalid", TRUE, &[
        ("\nversion = 2 #!\nnovelty = 1", "spec::version: this file needs format version 2"),
        ("\ntimout = '1s' #!\norder = 'file' #!", "spec::unknown_key\nspec::value: unknown order"),
        ("\ntimeout = 5 #!", "spec::value: `5` is not a timeout"),
        ("tags = ['${backend}'] #!\ntimeout = '${devices}s' #!", "spec::name: `backend`\nspec::name: `devices`"),
        ("[env]\nA = '${device.name}' #!", "spec::name: `device` is not known here"),
        ("[env]\nA = true #!", "spec::value"),
        ("[params]\na = '${b}'\nb = '${no}' #!\nc = '${1 / 0}' #!", "expr::unknown_name\nexpr::"),
        ("[params]\na = '${b}'\nb = '${a}' #!", "spec::name: `a` is not known here"),
        ("[params]\nout = '${tmp}/x' #!", "spec::name: `tmp` is not known here"),
        ("params.n = 1\nlet.n = 2 #!\nlet.dev = 3 #!", "spec::name: `n` is declared\nspec::name: `dev`"),
        ("[matrix]\nn = [] #!\nT = [{ size = 4 }] #!", "spec::value: the axis\nspec::value: a table"),
        ("[matrix]\nn = [1,\n1] #!", "spec::value: the axis `n` has the value 1 twice"),
        ("let = { a = 'b', b = 'a' }\n[[expect]]\nthat = 'a'", "expr::cycle"),
        ("\ninclude = 'missing.toml' #!", "spec::unreadable"),
        ("[modules.m]\ncode = ''\nsource = 'k.hip' #!", "spec::misplaced_key"),
        ("[modules.m]\nsource = 'missing.hip' #!", "spec::unreadable"),
        ("[modules.m]\ncode = ''\ninclude_dirs = ['missing'] #!", "spec::unreadable"),
        ("[modules.m]\ncode = ''\noptions.hpi = [] #!", "spec::unknown_key"),
        ("[steps] #!\nwait = 'device'", "spec::value: `steps` is a list of tables"),
    ]);
}

#[test]
fn faulty_buffers_are_refused_at_their_lines() {
    #[rustfmt::skip]
    let rows = [
        ("type = 'flaot', len = 1", "spec::value: unknown type"),
        ("type = 'u8'", "spec::missing_key"),
        ("type = 'u8', init = 'i'", "spec::missing_key"),
        ("type = 'u8', len = -1", "spec::value"),
        ("type = 'u8', len = 1.5", "spec::value"),
        ("type = 'u64', len = '1 << 62'", "spec::limit"),
        ("type = 'u8', len = 3, init = [1, 2]", "plan::length"),
        ("type = 'u8', len = 1, init = 0.5", "plan::conversion"),
        ("type = 'f16', len = 1, init = 1e9", "plan::conversion"),
        ("type = 'u8', init = { bits = [256] }", "plan::conversion"),
        ("type = 'u8', len = 1, init = { random = [5, 5] }", "plan::conversion"),
        ("type = 'u8', init = { bits = [1], seed = 1 }", "spec::misplaced_key"),
        ("type = 'u8', init = { file = 'missing.npy' }", "plan::data_file"),
        ("type = 'u8', len = 1, init = 'a.init[i]'", "plan::cycle"),
        ("type = 'u8', len = 1, device = 2", "plan::no_device"),
        ("type = 'u8', len = 1, device = 'dev'", "spec::name"),
        ("type = 'u8', len = 1, guard = 0.5", "spec::value"),
    ];
    let specs = rows.map(|(keys, _)| format!("[buffers]\na = {{ {keys} }} #!"));
    let rows: Vec<_> = specs.iter().zip(rows).map(|(spec, (_, says))| (&**spec, says)).collect();
    all_end_as("invalid", TRUE, &rows);
}

#[test]
fn params_lets_env_and_buffers_have_their_declared_values() {
    #[rustfmt::skip]
    all_pass("[[expect]]\nthat = 'ok'", &[
        "version = 1\ntimeout = '500000000000y'\nlet.ok = true",
        "params = { a = '${b}${b}', b = '${c}', c = 1.0 }\nlet.ok = \"a == '1.01.0'\"",
        "params = { pi = 3, tmp = 4, min = 5 }\nlet.ok = 'min(pi + tmp, min) == 5'",
        "matrix.T = [{ name = 'w', bytes = 4 }]\nlet.ok = 'T.bytes == 4'",
        "env = { SET = '${1 + 1}', PATH = false }\nlet.ok = \"env('SET') == '2' && env('PATH') == ''\"",
        "env.DIR = '${tmp}'\nlet.ok = \"env('DIR') == tmp && tmp != here\"",
        "params.v = [3, 4]\nbuffers.a = { type = 'size_t', init = 'v' }\nlet.ok = 'len(a) + a[1] == 6'",
        "buffers.a = { type = 'unsigned int', len = '1KiB', init = -1 }\nlet.ok = 'a[1023] == 0xffffffff'",
        "buffers.a = { type = 'f16', init = { bits = [0x3c00] }, memory = 'pinned' }\nlet.ok = 'a[0] == 1'",
        "buffers.a = { type = 'u8', len = 0, guard = false }\nlet.ok = 'len(a) == 0'",
        "buffers.a = { type = 'i8', len = 'dev + 1', init = 'twice', device = 'each' }\n\
         let = { twice = '2 * i', ok = 'a[dev] == 2 * dev && len(a@1) == 2' }",
        "buffers.a = { type = 'i8', len = 2, init = 'b.init[i] + 1' }\n\
         buffers.b = { type = 'i8', init = [5, 6], memory = 'host' }\nlet.ok = 'a[1] == 7'",
    ]);
}

#[test]
fn params_and_lets_that_double_at_each_level_are_refused() {
    let levels = |table: &str, last: &str, joint: &str, count: usize| {
        let level = |n: usize| format!("x{n} = '${{x{0}}}{joint}${{x{0}}}'\n", n + 1);
        let levels: String = (0..count).map(level).collect();
        format!("description = '${{x0}}'\n[{table}]\n{levels}x{count} = '{last}'")
    };
    let (text, work) = (levels("params", "text", "", 60), levels("let", "1", "*", 30));
    all_end_as("invalid", TRUE, &[(&text, "spec::limit"), (&work, "spec::name")]);
}

#[test]
fn fragments_merge_first_and_once() {
    let project = Project::with_spec(
        "include = ['parts/_${which}.toml', 'parts/_base.toml']
         params = { which = 'more', value = 7, derived = '${inherited}' }
         steps = [{ fill = 'a[1..]', value = 'value' }]
         expect = [{ buffer = 'a', equals = [1, 7] }]",
    );
    project.write("parts/_more.toml", "include = '_base.toml'").write("parts/data.bin", [9, 0, 0]);
    project.write(
        "parts/_base.toml",
        "params = { value = 1, inherited = 2 }
         buffers.a = { type = 'u8', init = { file = 'data.bin', offset = 1 } }
         steps = [{ fill = 'a', value = 1, id = 'once' }]
         expect = [{ that = 'value == 7' }]",
    );
    assert_eq!(project.run(&[]).is("pass").cases().len(), 1);
    project.run(&["--set", "value=8"]).is("fail").says("expect::condition", "");
    project.write("parts/_more.toml", "include = '../spec.toml'");
    project.run(&[]).is("invalid").says("spec::include", "cycle");
}

#[test]
fn axes_make_cases_and_can_be_pinned() {
    let project = Project::with_spec(
        "matrix = { T = [{ name = 'w' }, { name = 'h' }], n = [2, 1] }\nexpect = [{ that = true }]",
    );
    let list = |more: &[&str]| project.hipscen(&[&["list"], more].concat());
    assert_eq!(list(&[]).stdout, "spec:T=w,n=2\nspec:T=w,n=1\nspec:T=h,n=2\nspec:T=h,n=1\n");
    assert_eq!(list(&["--set", "T=h", "--set", "n=4KiB"]).stdout, "spec:T=h,n=4096\n");
    for setting in ["T=other", "n=text", "unknown=1"] {
        list(&["--set", setting]).exits(2);
    }
}

#[test]
fn unmet_requirements_skip_and_wrong_ones_are_invalid() {
    #[rustfmt::skip]
    all_end_as("skip", TRUE, &[
        ("\nrequires.backend = ['hip', 'cuda'] #!", "skip::backend"),
        ("\nrequires.arch = 'gfx9*' #!", "skip::arch"),
        ("\nrequires.features = ['generic_targets'] #!", "skip::feature"),
        ("\nrequires.tools = ['no-such-tool'] #!", "skip::tool"),
        ("\nrequires.tools = ['c++ >= 9999'] #!", "skip::tool: needs `c++` 9999 or later"),
        ("\nrequires.when = 'device.warp_size > 1000' #!", "skip::when"),
    ]);
    #[rustfmt::skip]
    all_end_as("invalid", TRUE, &[
        ("requires.arch = 'gfx*'\nrequires.backend = 'hpi' #!", "spec::value: unknown backend"),
        ("\nrequires.features = ['prnitf'] #!", "spec::value: unknown feature"),
        ("\nrequires.tools = ['clang > 3'] #!", "spec::value"),
        ("\nrequires.devices = 0 #!", "spec::value"),
        ("\nrequires.arch = [] #!", "spec::value"),
        ("\nrequires.when = 'device.wrap_size' #!", "expr::"),
    ]);
    let spec =
        "requires = { devices = 3, arch = 'c*', features = ['peer_access'], tools = 'c++ >= 1' }
                expect = [{ that = 'devices == 3' }]";
    Project::with_spec(spec).run(&[]).is("pass");
    Project::with_spec(spec).run(&["--devices", "2"]).is("skip").says("skip::devices", "needs 3");
    Project::with_spec(spec).run(&["--devices", "1"]).is("skip").says("skip::feature", "peer");
}
