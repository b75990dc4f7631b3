//! The contents of JSON, JUnit, HTML and Markdown reports, and `hipscen report`.

use serde_json::{Value, json};

use crate::support::{HOSTILE, Project, asserting, launch, shell, with_kernels};

const EVERY_FORM: [&str; 6] =
    ["--junit", "report.xml", "--html", "report.html", "--markdown", "report.md"];

/// Two cases. The second has [`HOSTILE`] in its id, prints it with invalid UTF-8, and fails.
pub fn hostile() -> Project {
    let text = toml::Value::from(HOSTILE);
    let print = shell(r#"printf '%s \377\000 ``` ##[error]x\n' "$TEXT"; [ "$TEXT" = plain ]"#);
    let tables = format!(
        "description = {text}\ntags = [{text}]\n[matrix]\nv = ['plain', {text}]\n[env]\nTEXT = '${{v}}'\n"
    );
    let buffers = format!(
        "[buffers]\na = {{ type = 'i32', len = 1 }}\n[[steps]]\nfill = 'a'\nvalue = 1\nstream = {text}\n"
    );
    Project::with_spec(&(tables + &buffers + &print))
}

fn is_printable(text: &str) -> bool {
    !text
        .contains(|c: char| c.is_control() && !"\n\t".contains(c) || "\u{202e}\u{ffff}".contains(c))
}

#[test]
fn the_json_names_the_backend_runtime_and_compiler() {
    let project = Project::with_spec(&asserting(&with_kernels(&launch("say", "1")), "true"));
    let run = &project.run(&["--no-guards"]).is("pass").report["runs"][0].clone();
    assert_eq!([&run["pool"], &run["backend"], &run["devices"][0]["arch"]], ["cpu"; 3]);
    assert_eq!(
        (&run["runtime"], &run["no_guards"]),
        (&env!("CARGO_PKG_VERSION").into(), &true.into())
    );
    let compiler = run["compilers"][0].as_str().unwrap();
    assert!(
        compiler.contains(|c: char| c.is_ascii_digit()) && compiler.contains(' '),
        "{compiler}"
    );
}

#[test]
fn hostile_text_is_escaped_in_every_format() {
    let project = hostile();
    let outcome = project.run(&EVERY_FORM);
    assert_eq!(outcome.exits(1).statuses(), ["pass", "fail"]);
    assert_eq!(outcome.cases()[1]["id"], format!("spec:v={HOSTILE}"));
    let [xml, html, markdown] =
        ["xml", "html", "md"].map(|form| project.read(&format!("report.{form}")));
    let overview = project.hipscen(&["report", "report.json"]).stdout;
    assert!(
        [&xml, &html, &markdown, &outcome.stdout, &overview].iter().all(|text| is_printable(text))
    );
    assert!(
        !xml.contains("<img") && !html.contains("<img") && html.matches("</script>").count() == 2
    );
    let mut fence = None;
    for line in markdown.lines() {
        match fence {
            Some(open) => fence = Some(open).filter(|open| !line.trim_start().starts_with(open)),
            None if line.ends_with("```text") => fence = line.strip_suffix("text"),
            None => assert!(
                !line.contains("<img") || line.starts_with("### fail: `` spec:v="),
                "{line}"
            ),
        }
    }
    assert_eq!(fence, None);
}

#[test]
fn a_failures_command_reruns_just_that_case() {
    let project = hostile();
    project.write("z.toml", asserting("[params]\nother = 1", "true"));
    let rerun = project.run(&["--warp-size", "32", "--set", "other=2"]).cases()[1]["rerun"]
        .as_str()
        .unwrap()
        .to_owned();
    project.tool("bash", &["-c", &format!("{rerun} --json again.json")]).exits(1);
    let cases = project.json("again.json")["cases"].as_array().unwrap().clone();
    assert_eq!((cases.len(), cases[0]["rerun"].as_str()), (1, Some(&*rerun)));
    assert!(rerun.contains("--warp-size=32") && !project.path("pwned").exists());
}

#[test]
fn github_gets_annotations_and_no_commands_from_a_case() {
    let project = hostile();
    let workspace = project.path("").parent().unwrap().display().to_string();
    let folder = project.path("").file_name().unwrap().display().to_string();
    let printed =
        project.env("GITHUB_ACTIONS", true).env("GITHUB_WORKSPACE", workspace).run(&[]).stdout;
    let token = printed.lines().next().unwrap().strip_prefix("::stop-commands::").unwrap();
    let commands = printed.split_once(&format!("\n::{token}::\n")).unwrap().1;
    let start = format!("::error file={folder}/spec.toml,line=");
    assert!(commands.starts_with(&start) && commands.lines().count() == 1, "{commands}");
    assert!(
        commands.contains("title=fail%3A spec%3Av=") && commands.contains("%250A"),
        "{commands}"
    );
}

#[test]
fn drafted_known_failures_excuse_just_the_failures_that_they_are_from() {
    let project = hostile();
    project.write("crash.toml", shell("kill -ABRT $PPID")).write("invalid.toml", "x");
    project.run(&[]).exits(2);
    let draft = project.hipscen(&["report", "report.json", "--draft-known"]);
    project.write("draft.known.toml", &draft.exits(0).stdout);
    let outcome = project.run(&["--known", "draft.known.toml"]);
    assert_eq!(outcome.statuses(), ["xfail", "invalid", "pass", "xfail"], "{}", draft.stdout);
}

#[test]
fn a_baseline_shows_what_has_changed() {
    let project = Project::with_spec(&asserting("[matrix]\nn = [1, 2, 3, 4]", "n != 1"));
    project.hipscen(&["run", "--backend=cpu", "--json=old.json"]);
    project.write("spec.toml", asserting("[matrix]\nn = [1, 2, 3, 5]", "n != 2")).run(&[]);
    project.hipscen(&["report", "report.json", "--baseline", "old.json"]).exits(1).prints(
        "Changes on cpu\n  Newly failing (1)\n    spec:n=2: pass -> fail (expect::condition)\n  \
         Fixed (1)\n    spec:n=1: fail (expect::condition) -> pass\n  \
         Added (1)\n    spec:n=5: absent -> pass\n  Removed (1)\n    spec:n=4: pass -> absent\n",
    );
}

#[test]
fn a_killed_runs_finished_cases_are_recovered() {
    let kill_main = shell("kill -KILL $(cut -d' ' -f4 /proc/$PPID/stat)") + "when = 'n == 2'\n";
    let wait = shell(
        "until [ $(grep -c '^..case' '${here}/report.json.journal') = 2 ]; do sleep 0.01; done",
    );
    let project = Project::with_spec(&asserting(
        &format!("[matrix]\nn = [0, 1, 2, 3]\n{wait}when = 'n == 2'\n{kill_main}"),
        "n == 0",
    ))
    .env_path("TMPDIR", "");
    assert_eq!(project.run(&["--jobs", "1"]).exit, None);
    project
        .write("report.json.journal", project.read("report.json.journal") + r#"{"case":[2,{"id"#);
    project.hipscen(&["report", "report.json"]).exits(1).prints("1 pass, 2 cancelled, 1 fail");
}

#[test]
fn report_refuses_other_files_and_never_replaces_its_input() {
    let project = Project::with_spec(&asserting("[matrix]\nn = [1, 2]", "n == 1"));
    project.hipscen(&["run", "--backend=cpu", "--json=old.json"]).exits(1);
    let written = project.read("old.json");
    project
        .hipscen(&[&["report", "old.json"], &EVERY_FORM[..]].concat())
        .exits(1)
        .prints("cpu: 1 pass, 1 fail");
    project
        .hipscen(&["report", "old.json", "--json", "./old.json"])
        .exits(2)
        .prints("it is also read");
    assert_eq!(project.read("old.json"), written);
    let changed = |change: fn(&mut Value)| {
        let mut report = project.json("old.json");
        change(&mut report);
        report.to_string()
    };
    for (text, complaint) in [
        (String::new(), "not a hipscen report"),
        (r#"{"version": 2}"#.to_owned(), "of version 2"),
        (changed(|report| report["cases"][0]["run"] = 7.into()), "of no run"),
        (changed(|it| it["runs"][0]["shard"] = json!({ "index": 0, "count": 0 })), "out of range"),
        (changed(|it| (it["runs"], it["cases"]) = (json!([]), json!([]))), "it has no run"),
    ] {
        project
            .write("bad.json", text)
            .hipscen(&["report", "old.json", "bad.json"])
            .exits(2)
            .prints(complaint);
    }
}

#[test]
fn an_edited_report_cannot_hide_a_failure() {
    let project = Project::with_spec(&asserting("[matrix]\nn = [1, 2]", "n == 1"));
    project.hipscen(&["run", "--backend=cpu", "--json=old.json"]).exits(1);
    let read_after = |change: fn(&mut Value)| {
        let mut report = project.json("old.json");
        change(&mut report);
        project.write("new.json", report.to_string()).hipscen(&["report", "new.json"])
    };
    read_after(|it| it["cases"][1]["status"] = "pass".into()).exits(1).prints("1 pass, 1 fail");
    read_after(|it| _ = it["cases"].as_array_mut().unwrap().pop())
        .exits(1)
        .prints("has only 1 of its 2 cases");
    // A later release's code has the exit code of its family.
    read_after(|it| it["cases"][1]["diagnostics"][0]["code"] = "hipscen::backend::new".into())
        .exits(3);
}

#[test]
fn the_command_that_reruns_a_case_keeps_a_backend_that_was_not_usable() {
    let project =
        Project::with_spec(&asserting("", "true")).env("HIPSCEN_HIP_LIBRARY", "/absent.so");
    project.hipscen(&["run", "--backend=hip", "--json=run.json"]).exits(3);
    assert_eq!(
        project.json("run.json")["cases"][0]["rerun"],
        "hipscen run spec.toml --backend=hip"
    );
}

#[test]
fn a_failure_keeps_its_output_and_its_buffers() {
    let tables = "[matrix]\nn = [0, 1]\n[buffers]\na = { type = 'i32', len = 3, init = 'i' }\n";
    let project = Project::with_spec(&format!(
        "{tables}{}[[expect]]\nbuffer = 'a'\nequals = 'i + n'",
        shell("echo said")
    ));
    let outcome = project.run(&["--artifacts", "kept"]);
    assert_eq!(project.path("kept").read_dir().unwrap().count(), 1);
    let folder = outcome.cases()[1]["artifacts"].as_str().unwrap();
    assert_eq!(project.read(&format!("{folder}/stdout.txt")), "said\n");
    for (kind, values) in [("actual", [0, 1, 2]), ("expected", [1, 2, 3])] {
        let file = std::fs::File::open(project.path(&format!("{folder}/a.{kind}.npy"))).unwrap();
        assert_eq!(npyz::NpyFile::new(file).unwrap().into_vec::<i32>().unwrap(), values);
    }
}

#[test]
#[ignore = "needs junitparser"]
fn a_junit_reader_finds_each_status() {
    let project = hostile();
    project
        .write("skip.toml", asserting("[requires]\nbackend = 'gpu'", "true"))
        .write("z.toml", "x");
    project.run(&EVERY_FORM).exits(2);
    let script = "import junitparser as j\nfor s in j.JUnitXml.fromfile('report.xml'):\n  \
                  print(s.name, s.tests, s.failures, s.errors, s.skipped, [[type(r).__name__ for r in c.result] for c in s])";
    assert_eq!(
        project.tool("python3", &["-c", script]).exits(0).stdout,
        "cpu 4 1 1 1 [['Skipped'], [], ['Failure'], ['Error']]\n"
    );
}
