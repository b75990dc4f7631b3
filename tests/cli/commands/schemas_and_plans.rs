//! Output for other programs: plans, schemas, shell completions and man pages.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Outcome, Project, asserting, repository};

/// One step on each of two streams, of which the first has a name that is markup.
const TWO_LANES: &str = r#"buffers = { a = { type = "i32", len = 1 }, b = { type = "i32", len = 1 } }
steps = [{ fill = "a", value = 1, stream = "\"]<b>&" }, { copy = "a", to = "b", stream = "other" }]
expect = [{ buffer = "b", equals = 1 }]"#;

#[test]
fn a_plan_has_its_lanes_and_reasons_in_every_format() {
    let project = Project::with_spec(TWO_LANES);
    let plan = |format| project.hipscen(&["plan", "--format", format]).exits(0).stdout.clone();

    let json: Value = serde_json::from_str(&plan("json")).unwrap();
    let copy = &json["cases"][0]["plan"]["steps"][1];
    assert_eq!(
        (&json["cases"][0]["id"], &copy["lane"]),
        (&json!("spec"), &json!("stream 'other'"))
    );
    assert_eq!(copy["follows"], json!([{ "step": 0, "reasons": ["`a`"], "kept_by": "event" }]));

    let mermaid = plan("mermaid");
    assert!(
        mermaid.contains(r#"lane0["device 0, stream #39;#34;#93;#60;b#62;#38;#39;"]"#),
        "{mermaid}"
    );
    assert!(mermaid.ends_with("  step1 -->|\"a\"| step2\n"), "{mermaid}");

    let svg = plan("svg");
    assert!(svg.starts_with("<svg") && svg.contains("&lt;b&gt;&amp;"), "{svg}");
    assert_eq!((svg.matches("class='lane'").count(), svg.matches("class='edge'").count()), (2, 1));

    project.write("more.toml", asserting("", "true"));
    project.hipscen(&["plan", "--format=svg"]).exits(2).prints("2 were chosen");
    assert_eq!(serde_json::from_str::<Value>(&plan("json")).unwrap()["cases"][1]["id"], "spec");
}

#[test]
fn completions_and_man_pages_have_the_public_commands() {
    let project = Project::new();
    for shell in ["bash", "zsh", "fish"] {
        let outcome = project.hipscen(&["completions", shell]);
        assert!(!outcome.exits(0).prints("deny-skips").stdout.contains("wrapped-worker"));
    }
    project.hipscen(&["man", "man1"]).exits(0);
    assert!(project.read("man1/hipscen.1").contains(r"hipscen\-run(1)"));
    assert!(project.read("man1/hipscen-run.1").contains(r"\-\-bless"));
}

/// Asserts that the command succeeds if it `should`, and fails if not.
#[track_caller]
fn succeeds(command: &mut Command, should: bool) {
    let outcome = Outcome::of(command);
    assert_eq!(outcome.exit == Some(0), should, "{command:?}: {:.2000}", outcome.printed());
}

#[test]
#[ignore = "needs taplo"]
fn taplo_takes_the_shipped_files_and_refuses_a_misspelt_key() {
    let project = Project::new();
    let lint = |kind: &str, files: &[&str], should| {
        project.write("schema.json", &project.hipscen(&["schema", kind]).exits(0).stdout);
        let schema = format!("--schema=file://{}", project.path("schema.json").display());
        let mut taplo = Command::new("taplo");
        succeeds(
            taplo.current_dir(repository()).args(["lint", "--no-auto-config", &schema]).args(files),
            should,
        );
    };
    let (good, bad) = (project.path("good.toml"), project.path("bad.toml"));
    project.write("good.toml", "retries = 1\nbackend = 'auto'").write("bad.toml", "retrys = 1");
    for (kind, files) in [
        ("spec", &["specs/**/*.toml", "examples/*.toml", "benches/specs/*.toml"][..]),
        ("known", &["examples/ci/mi300.known.toml"]),
        ("fleet", &["examples/ci/lab.fleet.toml"]),
        ("configuration", &[good.to_str().unwrap()]),
    ] {
        lint(kind, files, true);
        lint(kind, &[bad.to_str().unwrap()], false);
    }
}

#[test]
#[ignore = "needs check-jsonschema"]
fn reports_fit_their_schema() {
    let project = Project::with_spec(&TWO_LANES.replace("equals = 1", "equals = 2"));
    project.write("invalid.toml", "oops").write("pass.toml", asserting("", "true"));
    project.run(&["--shard=1/1", "--artifacts=kept"]).exits(2);
    project.write("schema.json", &project.hipscen(&["schema", "report"]).stdout);
    project.write("wrong.json", project.read("report.json").replace("\"fail\"", "\"red\""));
    for (report, fits) in [(project.path("report.json"), true), (project.path("wrong.json"), false)]
    {
        let mut check = Command::new("check-jsonschema");
        succeeds(check.arg("--schemafile").arg(project.path("schema.json")).arg(report), fits);
    }
}
