//! Every shipped spec can fail: each error in `tests/planted.toml` makes its spec fail.
//!
//! `on_cpu.rs` and `devices/hip.rs` show that the specs pass without these errors.

use std::collections::BTreeSet;
use std::fs;

use serde::Deserialize;
use walkdir::WalkDir;

use crate::support::{Project, on_stand_in, repository};

/// The least equipment that can run a spec.
#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum Needs {
    #[default]
    Cpu,
    StandIn,
    Clang,
    #[serde(rename = "stand-in+clang")]
    StandInAndClang,
    /// Only `tests/planted.py` tries these.
    Gpu,
}

/// An entry of `tests/planted.toml`, whose opening comment explains each key.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Plant {
    spec: String,
    file: Option<String>,
    from: String,
    to: String,
    #[serde(default)]
    set: Vec<String>,
    code: Option<String>,
    says: String,
    #[serde(default)]
    on: Needs,
}

fn read(file: &str) -> String {
    fs::read_to_string(repository().join(file)).unwrap()
}

fn plants() -> Vec<Plant> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Table {
        plants: Vec<Plant>,
    }
    toml::from_str::<Table>(&read("tests/planted.toml")).unwrap().plants
}

/// The files under `folder`, as paths from the repository's root.
fn files_in(folder: &str) -> impl Iterator<Item = String> {
    let entries = WalkDir::new(repository().join(folder)).into_iter().map(Result::unwrap);
    entries
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| entry.path().strip_prefix(repository()).unwrap().to_str().unwrap().to_owned())
}

impl Plant {
    fn spec_file(&self) -> String {
        format!("specs/{}.toml", self.spec)
    }

    fn file(&self) -> String {
        self.file.clone().unwrap_or_else(|| self.spec_file())
    }

    /// Copies the suite, with the error in it.
    fn copy_to(&self, project: &Project) {
        let planted = self.file();
        let is_in_kernel = planted.starts_with("kernels/");
        for file in files_in("specs").chain(files_in("kernels").filter(|_| is_in_kernel)) {
            let mut text = read(&file);
            if file == planted {
                text = text.replace(&self.from, &self.to);
            }
            if !is_in_kernel {
                // Point at the repository's own kernels, which other tests have put in the cache.
                let folder = repository().join(&file).with_file_name("");
                text = text.replace("\nsource = \"", &format!("\nsource = \"{}", folder.display()));
            }
            project.write(&file, text);
        }
    }

    /// Runs the planted case, which must fail as the table says.
    fn is_caught(&self, project: &Project, backend: &str, more: &[&str]) {
        // Shown if an assertion fails.
        println!("planting in {}", self.spec);
        self.copy_to(project);
        let spec = self.spec_file();
        let settings = self.set.iter().flat_map(|setting| ["--set", setting]);
        let arguments = Vec::from_iter(settings.chain([&*spec]).chain(more.iter().copied()));
        let outcome = project.run_on(backend, &arguments);
        outcome.is("fail").says(self.code.as_deref().unwrap_or("expect::mismatch"), &self.says);
        assert_eq!(outcome.cases().len(), 1, "`set` must leave one case");
    }
}

fn plants_for(needs: Needs) -> Vec<Plant> {
    let chosen = Vec::from_iter(plants().into_iter().filter(|plant| plant.on == needs));
    assert!(!chosen.is_empty());
    chosen
}

#[test]
fn every_spec_has_a_plant() {
    let is_spec = |file: &String| file.ends_with(".toml") && !file.contains("/_");
    let specs = BTreeSet::from_iter(files_in("specs").filter(is_spec));
    let planted = BTreeSet::from_iter(plants().iter().map(Plant::spec_file));
    let odd = Vec::from_iter(specs.symmetric_difference(&planted));
    assert!(odd.is_empty(), "only one of specs/ and tests/planted.toml has {odd:?}");
}

#[test]
fn every_plant_changes_one_place_and_no_expectation() {
    for plant in plants() {
        let (file, spec) = (plant.file(), &plant.spec);
        let text = read(&file);
        assert_eq!(text.matches(&plant.from).count(), 1, "{spec}: {:?} in {file}", plant.from);
        if file.ends_with(".toml") {
            // Compared as text, since a NaN does not equal itself.
            let expected =
                |text: &str| format!("{:?}", text.parse::<toml::Table>().unwrap().get("expect"));
            assert_eq!(expected(&text.replace(&plant.from, &plant.to)), expected(&text), "{spec}");
        }
    }
}

#[test]
fn planted_errors_are_caught_on_the_cpu() {
    for plant in plants_for(Needs::Cpu) {
        plant.is_caught(&Project::new(), "cpu", &[]);
    }
}

#[test]
fn planted_errors_are_caught_on_the_stand_in() {
    for plant in plants_for(Needs::StandIn) {
        plant.is_caught(&on_stand_in(), "hip", &[]);
    }
}

#[test]
#[ignore = "needs clang"]
fn planted_errors_are_caught_in_counts_and_profiles() {
    for plant in plants_for(Needs::Clang) {
        plant.is_caught(&Project::new(), "cpu", &[]);
    }
}

#[test]
#[ignore = "needs LLVM"]
fn planted_errors_are_caught_in_assembly() {
    for plant in plants_for(Needs::StandInAndClang) {
        let project = on_stand_in().env("HIPSCEN_HIPCC", "clang++-22");
        plant.is_caught(&project, "hip", &["--set", "hipcc=clang++-22"]);
    }
}
