//! The HTML report, in a browser.

use std::process::Command;

use serde_json::{Value, json};

use super::formats::hostile;
use crate::support::Project;

/// Opens `report.html` in Chromium with `html_probe.js` added, and returns what that script saw.
fn probe(project: &Project, search: &str) -> Value {
    let script = format!(
        "<script type='module' id='probe' data-search='{search}'>{}</script>",
        include_str!("html_probe.js")
    );
    project.write("probed.html", project.read("report.html") + &script);
    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--disable-gpu", "--virtual-time-budget=20000", "--dump-dom"]);
    chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    // The page needs no network, and the browser gets none.
    chromium.args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]);
    chromium.args([
        "--disable-component-update",
        "--disable-quic",
        "--disable-sync",
        "--no-first-run",
    ]);
    chromium.arg(format!("--user-data-dir={}", project.path("profile").display()));
    let output = chromium.arg(project.path("probed.html")).output().unwrap();
    let page = String::from_utf8_lossy(&output.stdout);
    let seen = page.split_once("<output>").and_then(|(_, rest)| rest.split_once("</output>"));
    serde_json::from_str(
        seen.unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&output.stderr))).0,
    )
    .unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn hostile_text_is_shown_as_text() {
    let project = hostile();
    project.run(&["--html", "report.html", "--pool", "<img src=x>"]).exits(1);
    let seen = probe(&project, "onerror");
    let expected = json!({
        "title": "hipscen: Failed", "rows": 2, "failing": "1 to 1 of 1 cases", "found": "1 to 2 of 2 cases",
        "differing": "No case matches", "second": "1 to 2 of 2 cases",
        "images": 1, "drawn": true, "markupAsText": true, "rerun": true,
    });
    assert_eq!(seen, expected);
}

#[test]
#[ignore = "needs Chromium"]
fn fifty_thousand_results_can_be_paged_and_filtered() {
    let project = hostile();
    let mut report = project.run(&[]).report;
    let ([passed, failed], run) =
        ([0, 1].map(|at| report["cases"][at].clone()), report["runs"][0].clone());
    let with = |mut object: Value, more: Value| {
        object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        object
    };
    report["runs"] =
        (0..5).map(|pool| with(run.clone(), json!({ "pool": format!("pool {pool}") }))).collect();
    report["cases"] = (0..50_000)
        .map(|n| {
            with(
                if n % 100 == 3 { &failed } else { &passed }.clone(),
                json!({ "id": format!("case:{:05}", n / 5), "run": n % 5 }),
            )
        })
        .collect();
    project
        .write("big.json", report.to_string())
        .hipscen(&["report", "big.json", "--html", "report.html"])
        .exits(1);
    let seen = probe(&project, "case:0999");
    let expected = json!({
        "title": "hipscen: Failed", "rows": 200, "failing": "1 to 200 of 500 cases", "found": "1 to 10 of 10 cases",
        "differing": "1 to 200 of 500 cases", "second": "201 to 400 of 10000 cases",
        "images": 1, "drawn": true, "markupAsText": true, "rerun": true,
    });
    assert_eq!(seen, expected);
}
