//! Byte order marks, line endings, encodings and odd paths give the same result as plain UTF-8
//! files do, or a message that names the cause.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::thread::{CapabilitySet, remove_capability_from_bounding_set};

use crate::support::{Outcome, Project, asserting, launch, run};

const SPEC: &str = r#"# Größe
include = "parts/_sizes.toml"
matrix.extra = [0, 1]

[modules.m]
source = "kernels/k.hip"

[buffers]
a = { type = "i32", len = "n" }

[[steps]]
launch = "k"
grid = 1
block = "n"
args = ["a"]

[[steps]]
exec = ["sh", "-c", '''
echo one
printf 'two\r\n'
''']

[[expect]]
buffer = "a"
equals = """
3 * i + \
extra"""

[[expect]]
output = "stdout"
equals = """
one
two\r
"""
"#;

/// One file of each kind that hipscen reads as text. The spec's second case is a known failure.
const SUITE: [(&str, &str); 7] = [
    ("specs/a.toml", SPEC),
    ("specs/parts/_sizes.toml", "params.n = 4 # Größe\n"),
    (
        "specs/kernels/k.hip",
        "#include \"inc/k.h\"\n// Größe\n__global__ void k(int* a) {\n  a[threadIdx.x] = TRIPLE(threadIdx.x);\n}\n",
    ),
    ("specs/kernels/inc/k.h", "#pragma once\n/* Größe */\n#define TRIPLE(x) \\\n  (3 * (x))\n"),
    (
        "a.known.toml",
        "[[known]]\ncases = '*:extra=1'\noutcome = 'fail'\nreason = '''\nGröße\n'''\n",
    ),
    (
        "a.fleet.toml",
        "specs = 'specs'\n[pools.p]\nbackend = 'cpu'\nsetup = '''\nexport A=1\nexport B=2\n''' # Größe\n",
    ),
    ("hipscen.toml", "# Größe\nspecs = 'specs'\nknown = 'a.known.toml'\n"),
];

/// Writes [`SUITE`]. `save` turns a file's name and text into the bytes that are stored.
fn suite(save: impl Fn(&str, &str) -> Vec<u8>) -> Project {
    let project = Project::new();
    SUITE.iter().for_each(|(name, text)| _ = project.write(name, save(name, text)));
    project
}

fn dry_run(project: &Project) -> Outcome {
    project.hipscen(&["fleet", "run", "--dry-run"])
}

#[track_caller]
fn assert_runs_as_in_utf8(project: &Project) {
    assert_eq!(project.run(&[]).exits(0).statuses(), ["pass", "xfail"]);
    assert!(!dry_run(project).exits(0).prints("export A=1\nexport B=2\n").stdout.contains('\r'));
}

fn latin_1(text: &str) -> Vec<u8> {
    text.chars().map(|character| u8::try_from(character).unwrap()).collect()
}

fn utf_16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn a_byte_order_mark_crlf_and_latin_1_comments_change_nothing() {
    let ways: [fn(&str, &str) -> Vec<u8>; _] = [
        |_, text| text.into(),
        |_, text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |name, text| if name.ends_with(".toml") { text.trim_end().into() } else { latin_1(text) },
        |_, text| text.replace("inc/k.h", "inc\\k.h").into(),
    ];
    ways.into_iter().for_each(|save| assert_runs_as_in_utf8(&suite(save)));
}

#[test]
fn latin_1_in_a_literal_keeps_its_bytes() {
    let project = Project::with_spec(&format!(
        "modules.m.source = 'k.hip'\nbuffers.a = {{ type = 'u8', len = 4 }}\n{}\
         [[expect]]\nbuffer = 'a'\nequals = [0xe9, 0x31, 0xdf, 0]",
        launch("k", "'a'")
    ));
    let kernel = "__global__ void k(char* a) { for (int i = 0; i < 4; ++i) a[i] = \"é1ß\"[i]; }";
    project.write("k.hip", latin_1(kernel)).run(&[]).is("pass");
}

#[test]
fn no_break_spaces_curly_quotes_and_carriage_returns_are_named() {
    run("timeout =\u{a0}'1s'").is("invalid").prints("no-break");
    run("timeout = “1s”").is("invalid").prints("curly quotes");
    run("timeout = '1s'\rtags = []\r").is("invalid").prints("carriage return");
}

#[test]
fn a_diagnostic_keeps_its_line_in_a_windows_file() {
    let spec = format!("\u{feff}description = '''\n\n'''\n{}", asserting("", "1 == 2"));
    Project::with_spec(&spec.replace('\n', "\r\n")).run(&[]).is("fail").points_at(&spec, "1 == 2");
}

#[test]
fn a_pattern_of_several_lines_is_found_from_a_windows_file() {
    let spec =
        "[[steps]]\nexec = ['printf', 'a\\nb']\n[[expect]]\noutput = 'stdout'\nabsent = '''a\nb'''";
    Project::with_spec(&spec.replace('\n', "\r\n"))
        .run(&[])
        .is("fail")
        .says("expect::text", "absent");
}

#[test]
fn another_encoding_is_named_in_each_kind_of_file() {
    for (file, text) in SUITE {
        let marked = format!("\u{feff}{text}");
        let mut ways = vec![
            (utf_16(&marked, u16::to_le_bytes), "it is UTF-16"),
            (utf_16(text, u16::to_be_bytes), "it is UTF-16"),
        ];
        ways.extend(file.ends_with(".toml").then(|| (latin_1(text), "is not UTF-8")));
        for (bytes, cause) in ways {
            let project =
                suite(|name, text| if name == file { bytes.clone() } else { text.into() });
            let outcome = if file.contains("fleet") { dry_run(&project) } else { project.run(&[]) };
            assert_ne!(outcome.exit, Some(0), "{file}");
            outcome.prints(cause).prints(file.rsplit('/').next().unwrap());
        }
    }
}

#[test]
fn another_encoding_satisfies_no_check_for_absence_or_failure() {
    let project = Project::with_spec("[[expect]]\nfile = 'log'\nabsent = '{{^}}error'");
    project.write("log", "\u{feff}error").run(&[]).is("fail").says("expect::text", "absent");
    project.write("log", utf_16("\u{feff}error", u16::to_le_bytes));
    project.run(&[]).is("fail").says("expect::file", "UTF-16");

    project.write("k.h", utf_16("\u{feff}int x;", u16::to_le_bytes));
    for code in ["source = 'k.h'", "code = '#include \"k.h\"'"] {
        let spec = format!("[modules.m]\n{code}\n[[expect]]\nbuild = 'm'\nfails = true");
        assert_ne!(project.write("spec.toml", spec).run(&[]).prints("UTF-16").exit, Some(0));
    }
}

#[test]
fn a_backslash_in_a_path_is_named() {
    let data = |path: &str| format!("buffers.a = {{ type = 'u8', init.file = {path} }}");
    for tables in [
        r"include = 'parts\_a.toml'".to_owned(),
        r#"include = "parts\_a.toml""#.to_owned(),
        r#"include = "C:\Users\_a.toml""#.to_owned(),
        format!("modules.m.source = 'kernels\\k.hip'\n{}", launch("k", "")),
        format!("modules.m = {{ code = '', include_dirs = '..\\inc' }}\n{}", launch("k", "")),
        data(r"'data\a.npy'"),
        data(r#""data\table.npy""#),
    ] {
        Project::with_spec(&asserting(&tables, "true")).run(&[]).is("invalid").prints("backslash");
    }
    let project = Project::with_spec("[[expect]]\nfile = 'out\\log'");
    project.run(&[]).is("fail").prints("backslash");
    project.run(&["specs\\a.toml"]).exits(2).prints("backslash");
    project
        .write("hipscen.toml", r"known = 'ci\a.known.toml'")
        .run(&[])
        .exits(2)
        .prints("backslash");
}

#[test]
fn spaces_and_any_letters_may_be_in_every_path() {
    let folder = "Meine Läufe (2)/试验 #1";
    let project = Project::new();
    for (name, text) in SUITE {
        let rename = |text: &str| text.replace("inc/", "in cé/").replace("k.hip", "mój k.hip");
        project.write(&format!("{folder}/{}", rename(name)), rename(text));
    }
    let inside = project.path(folder).display().to_string();
    let project = project.env("TMPDIR", &inside).env("HIPSCEN_CACHE_DIR", format!("{inside}/.c é"));
    assert_eq!(project.run(&[folder]).exits(0).statuses(), ["pass", "xfail"]);
}

#[test]
fn a_checkout_and_a_cache_may_be_read_only() {
    let project = suite(|_, text| text.into());
    let cache = project.path("cache");
    let project = project.env("HIPSCEN_CACHE_DIR", cache.display());
    project.write("cache/kernels/.keep", "");
    project.write(
        "save.toml",
        asserting(
            "buffers.a = { type = 'u8', init = [1] }\n[[steps]]\nsave = 'a'\nto = 'a.npy'",
            "true",
        ),
    );
    let chmod = |mode| Command::new("chmod").args(["-R", mode]).arg(project.path("")).status();
    assert!(chmod("a-w").unwrap().success());
    let run = |arguments: &[&str]| {
        let mut command = project.command(&[&["run", "--backend", "cpu"], arguments].concat());
        // Root ignores file modes until it drops this capability. For other users the call fails,
        // and is not needed.
        let obey_modes =
            || Ok(_ = remove_capability_from_bounding_set(CapabilitySet::DAC_OVERRIDE));
        // SAFETY: the hook makes one system call, and neither allocates nor locks after the fork.
        Outcome::of(unsafe { command.pre_exec(obey_modes) })
    };
    let [whole, saving, reporting] = [&[][..], &["save.toml"], &["--json", "r.json"]].map(run);
    assert_eq!(cache.metadata().unwrap().permissions().mode() & 0o222, 0);
    assert!(chmod("u+w").unwrap().success());
    whole.exits(0).prints("1 passed");
    assert_eq!(cache.join("kernels").read_dir().unwrap().count(), 1);
    for refused in [saving, reporting] {
        assert_ne!(refused.prints("Permission denied").exit, Some(0));
    }
}

/// A `.npy` file of this format version.
fn npy(version: u8, header: &str, data: &[u8]) -> Vec<u8> {
    let length = &header.len().to_le_bytes()[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], length, header.as_bytes(), data].concat()
}

/// A spec whose buffer is read from `file`, and must hold 0 to 23.
fn reading(file: &str) -> String {
    format!(
        "buffers.a = {{ type = 'i32', len = 24, init.file = '{file}' }}\n\
         [[expect]]\nbuffer = 'a'\nequals = 'i'\n"
    )
}

#[test]
fn npy_is_read_in_every_version_byte_order_and_memory_order() {
    let matrix = "matrix = { v = [1, 2, 3], o = ['<', '>', '='], f = ['False', 'True'] }\n";
    let project = Project::with_spec(&(matrix.to_owned() + &reading("${v}${o}${f}.npy")));
    let by_columns = Vec::from_iter((0..24).map(|at| at % 2 * 12 + at / 2 % 3 * 4 + at / 6));
    for (version, shape) in [(1, "(2L, 3L, 4L)"), (2, "(2, 3, 4)"), (3, "(2,3,4,)")] {
        for order in ['<', '>', '='] {
            for (fortran, values) in [("False", &Vec::from_iter(0..24)), ("True", &by_columns)] {
                let store = if order == '>' { i32::to_be_bytes } else { i32::to_le_bytes };
                let data = Vec::from_iter(values.iter().copied().flat_map(store));
                let header = format!(
                    "{{'shape': {shape}, \"descr\": '{order}i4', 'fortran_order': {fortran}, }}   \n"
                );
                project
                    .write(&format!("{version}{order}{fortran}.npy"), npy(version, &header, &data));
            }
        }
    }
    assert_eq!(project.run(&[]).is("pass").cases().len(), 18);
}

#[test]
fn a_data_file_of_another_kind_is_named() {
    let holding = |descr: &str, bytes| {
        let header = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': (24,), }}\n");
        npy(1, &header, &vec![0; bytes])
    };
    for (file, bytes, cause) in [
        ("a.npy", holding("'<i8'", 192), "it holds '<i8', and the buffer i32"),
        ("a.npy", holding("'|O'", 9), "it holds '|O'"),
        ("a.npy", holding("[('x', '<i4')]", 96), "it holds structs"),
        ("a.npy", holding("'<i4'", 97), "promises 96 bytes of data, and 97 follow"),
        ("a.npy", b"version https://git-lfs.github.com/spec/v1\n".to_vec(), "git lfs pull"),
        ("a.npy", Vec::new(), "does not start as a .npy"),
        ("a.npz", b"PK\x03\x04".repeat(24), "numpy.load(path)[name]"),
        ("a.CSV", b"1,2\n".repeat(24), "numpy.loadtxt(path, delimiter=',')"),
    ] {
        let project = Project::with_spec(&reading(file));
        project.write(file, bytes).run(&[]).is("invalid").says("plan::data_file", cause);
    }
}
