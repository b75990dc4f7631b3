//! Runs or parses each fenced block of a page, in order, in a scratch project.
//!
//! A block's language decides how it is checked. Marks follow the language, as in
//! `toml file=short.toml status=fail`:
//!
//! - `file=NAME` saves the block under that name, for later blocks.
//! - `from=PATH` requires the block to be in that file of the repository.
//! - `status=STATUS` is how a spec's cases must end, if not with `pass`.
//! - `sketch` says that the block is not complete enough to run.

use super::commands::{check_arguments, command_lines, output_matches};
use super::page::{Block, Page};
use crate::support::{Outcome, Project, asserting, repository};

type Checked = Result<(), String>;

/// A TOML block with one of these top-level keys is not hipscen's, so it is only parsed.
const CARGO_AND_TAPLO_KEYS: [&str; 6] =
    ["package", "dependencies", "dev-dependencies", "test", "rule", "schema"];

/// One message for each block of the page that does not work.
pub fn problems(page: &Page) -> Vec<String> {
    let mut checker = PageChecker::new();
    let problem =
        |block: &Block| Some(format!("{}: {}", block.location, checker.check_block(block).err()?));
    page.blocks.iter().filter_map(problem).collect()
}

struct PageChecker {
    /// Holds the repository's `kernels` folder, and the files that earlier blocks saved.
    project: Project,
    /// The output of the last spec that ran, in which a later `text` block may be looked for.
    last_output: String,
}

impl PageChecker {
    fn new() -> Self {
        let project = Project::new();
        std::os::unix::fs::symlink(repository().join("kernels"), project.path("kernels")).unwrap();
        project.write("hipscen.toml", "backend = 'cpu'\njobs = 1");
        Self { project, last_output: String::new() }
    }

    fn check_block(&mut self, block: &Block) -> Checked {
        let is_known = |mark: &&String| {
            *mark == "sketch" || ["file=", "from=", "status="].iter().any(|it| mark.starts_with(it))
        };
        if let Some(mark) = block.marks.iter().find(|mark| !is_known(mark)) {
            return Err(format!("unknown mark `{mark}`"));
        }
        if let Some(name) = block.mark("file") {
            if name.starts_with("kernels/") {
                return Err("`kernels` is the repository's own: quote it with `from=`".to_owned());
            }
            self.project.write(name, &block.text);
        }
        if let Some(path) = block.mark("from") {
            let whole = std::fs::read_to_string(repository().join(path)).unwrap_or_default();
            require(whole.contains(&block.text), || format!("this is not in {path}"))?;
        }
        match &*block.language {
            "toml" => self.check_toml(block),
            "console" => self.check_console(&block.text),
            "json" => serde_json::from_str(&block.text)
                .map(|_: serde_json::Value| ())
                .map_err(|error| error.to_string()),
            "text" if block.text.starts_with("hipscen::") => {
                let is_shown =
                    output_matches(&format!("...\n{}...", block.text), &self.last_output);
                require(is_shown, || format!("the spec above prints:\n{}", self.last_output))
            }
            "sh" | "yaml" | "text" | "mermaid" => command_lines(&block.text)
                .iter()
                .try_for_each(|arguments| check_arguments(arguments)),
            "" => Err("name this block's language".to_owned()),
            language => require(!block.marks.is_empty(), || {
                format!("mark this {language} with `file=NAME`, `from=PATH` or `sketch`")
            }),
        }
    }

    /// Uses the block's keys to tell which kind of file it is, and has hipscen read it as that.
    fn check_toml(&mut self, block: &Block) -> Checked {
        let keys: toml::Table = block.text.parse().map_err(|error| format!("{error}"))?;
        let has_any = |names: &[&str]| names.iter().any(|name| keys.contains_key(*name));
        if has_any(&CARGO_AND_TAPLO_KEYS) {
            Ok(())
        } else if has_any(&["pools"]) {
            let arguments = ["fleet", "run", "example.fleet.toml", "--dry-run"];
            succeeds(&suite_with("example.fleet.toml", &block.text).hipscen(&arguments))
        } else if keys.get("known").and_then(|known| known.get(0)).is_some_and(|it| it.is_table()) {
            let arguments = ["specs", "--known", "example.known.toml"];
            succeeds(&suite_with("example.known.toml", &block.text).run(&arguments))
        } else if has_any(&["specs", "known", "backend", "retries", "jobs"]) {
            succeeds(&suite_with("hipscen.toml", &block.text).run(&["specs"]))
        } else {
            let name = block.mark("file").unwrap_or("specs/example.toml");
            self.project.write(name, &block.text);
            let is_whole = has_any(&["steps"]) && !block.marks.iter().any(|mark| mark == "sketch");
            match block.mark("status").or(is_whole.then_some("pass")) {
                Some(status) => self.run_spec(name, status),
                None => succeeds(&self.project.hipscen(&["list", name])),
            }
        }
    }

    fn run_spec(&mut self, spec: &str, status: &str) -> Checked {
        let outcome = self.project.run(&[spec]);
        self.last_output = printed(&outcome);
        let statuses = outcome.statuses();
        require(!statuses.is_empty() && statuses.iter().all(|own| *own == status), || {
            format!("each case must be `{status}`, unless `status=` says so:\n{}", self.last_output)
        })
    }

    /// Each `$ hipscen ...` must print the lines under it.
    fn check_console(&self, text: &str) -> Checked {
        require(text.starts_with("$ "), || "start with `$ hipscen`".to_owned())?;
        for command in text[2..].split("\n$ ") {
            let (line, shown) = command.split_once('\n').unwrap_or((command, ""));
            let [arguments] = &command_lines(line)[..] else {
                return Err(format!("only `hipscen` is run, so put `{line}` in an `sh` block"));
            };
            let arguments = Vec::from_iter(arguments.iter().map(String::as_str));
            let printed = printed(&self.project.hipscen(&arguments));
            require(output_matches(shown, &printed), || format!("`{line}` prints:\n{printed}"))?;
        }
        Ok(())
    }
}

/// A project with one passing spec, this file, and each known-failures file that the text names.
fn suite_with(name: &str, text: &str) -> Project {
    let project = Project::new();
    project.write("specs/one.toml", asserting("", "true")).write(name, text);
    for known in text.split(['"', '\'']).filter(|part| part.ends_with(".known.toml")) {
        project.write(known, "");
    }
    project
}

fn printed(outcome: &Outcome) -> String {
    [&*outcome.stdout, &outcome.stderr].concat()
}

fn succeeds(outcome: &Outcome) -> Checked {
    require(outcome.exit == Some(0), || printed(outcome))
}

fn require(holds: bool, message: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(message()) }
}
