//! `--shard`, and merging the shards' reports.

use crate::support::{Outcome, Project, asserting};

fn suite() -> Project {
    let project = Project::new();
    project.write("a.toml", asserting("[matrix]\nn = [1, 2, 3, 4, 5]", "n > 0"));
    project.write("b.toml", asserting("[requires]\nbackend = 'gpu'", "true"));
    project.write("c.toml", asserting("", "true"));
    project
}

fn run_shard(project: &Project, shard: &str, name: &str, more: &[&str]) -> Outcome {
    project.hipscen(&[&["run", "--backend=cpu", "--shard", shard, "--json", name], more].concat())
}

#[test]
fn shards_are_disjoint_and_complete_however_the_specs_are_named() {
    let project = suite();
    let paths: [&[&str]; 3] = [&[], &["c.toml", "b.toml", "a.toml"], &["*.toml"]];
    let mut ids = Vec::new();
    for (shard, paths) in ["1/3", "2/3", "3/3"].into_iter().zip(paths) {
        let listed = project.hipscen(&[&["list", "--shard", shard], paths].concat()).stdout;
        assert!((2..=3).contains(&listed.lines().count()), "{listed}");
        ids.extend(listed.lines().map(str::to_owned));
    }
    ids.sort();
    assert_eq!(ids, Vec::from_iter(project.hipscen(&["list"]).stdout.lines()));
}

#[test]
fn one_shard_may_have_nothing_to_run_but_not_all() {
    let project = suite();
    for shard in ["6/9", "9/9"] {
        run_shard(&project, shard, "x.json", &["--junit=x.xml"]).exits(0);
        assert!(!project.read("x.xml").contains("<error"));
    }
    run_shard(&project, "0/9", "x.json", &[]).exits(2);
    assert!(!project.path("x.json").exists());
    run_shard(&project, "1/2", "x.json", &["--tag=none"]).exits(4);
    for name in ["1", "2"] {
        run_shard(&project, &format!("{name}/2"), name, &["b.toml"]).exits(0);
    }
    project.hipscen(&["report", "1", "2"]).exits(4);
}

#[test]
fn shard_auto_reads_the_schedulers_variables() {
    let project = suite().env("CI_NODE_INDEX", 2).env("CI_NODE_TOTAL", 3);
    run_shard(&project, "auto", "x.json", &[]).exits(0).prints("shard 2/3 of 7 cases");
}

#[test]
fn merging_finds_a_missing_repeated_or_foreign_shard() {
    let project = suite();
    for (name, devices) in [("1", "1"), ("2", "2"), ("3", "4")] {
        run_shard(&project, &format!("{name}/3"), name, &["--devices", devices]).exits(0);
    }
    run_shard(&project, "3/3", "foreign", &["a.toml"]).exits(0);
    let report = |arguments: &[&str]| project.hipscen(&[&["report"], arguments].concat());
    report(&["3", "1", "2"]).exits(0).prints("cpu: 6 pass, 1 skip");
    report(&["1", "3", "--json", "part", "--junit", "part.xml"]).exits(1).prints("lacks shard 2/3");
    assert!(project.read("part.xml").contains(r#"errors="1""#));
    report(&["part"]).exits(1);
    report(&["1", "2", "3", "none"]).exits(1).prints("there is no none").prints("6 pass");
    report(&["none"]).exits(2);
    report(&["part", "2"]).exits(0);
    report(&["1", "2", "2", "3"]).exits(1).prints("has shard 2/3 more than once").prints("6 pass");
    run_shard(&project, "3/3", "narrow", &["--warp-size", "32"]).exits(0);
    report(&["1", "2", "narrow"]).exits(1).prints("did not all choose the same cases");
    report(&["1", "2", "foreign"]).exits(1).prints("did not all choose the same cases");
}

#[test]
fn a_pool_has_each_case_once_and_keeps_the_worse_result() {
    let project = Project::with_spec(&asserting("", "devices == 2"));
    for (name, pool, devices) in [("a", "x", "2"), ("b", "x", "3"), ("c", "y", "2")] {
        project.hipscen(&[
            "run",
            "--backend=cpu",
            "--json",
            name,
            "--pool",
            pool,
            "--devices",
            devices,
        ]);
    }
    project.hipscen(&["report", "a", "c"]).exits(0).prints("x: 1 pass").prints("y: 1 pass");
    project.hipscen(&["report", "b", "a"]).exits(1).prints("x: 1 fail").prints("more than once");
}
