//! What is done with each kind of fenced block.

use super::commands::{command_lines, parse, shows};
use super::page::{Block, Page};
use crate::support::{Outcome, Project, asserting, repository};

type Verdict = Result<(), String>;

/// Top-level keys of Cargo's and taplo's files.
const OTHER_TOOLS: [&str; 6] =
    ["package", "dependencies", "dev-dependencies", "test", "rule", "schema"];

/// What is wrong with the page's blocks. They are taken in order, as a reader would.
pub fn faults(page: &Page) -> Vec<String> {
    let mut reader = Reader::new();
    let fault = |block: &Block| Some(format!("{}: {}", block.place, reader.follow(block).err()?));
    page.blocks.iter().filter_map(fault).collect()
}

struct Reader {
    /// It has the repository's `kernels`, and the files that the page has shown.
    project: Project,
    /// By the last whole spec.
    printed: String,
}

impl Reader {
    fn new() -> Self {
        let project = Project::new();
        std::os::unix::fs::symlink(repository().join("kernels"), project.path("kernels")).unwrap();
        project.write("hipscen.toml", "backend = 'cpu'\njobs = 1");
        Self { project, printed: String::new() }
    }

    fn follow(&mut self, block: &Block) -> Verdict {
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
            "toml" => self.toml(block),
            "console" => self.session(&block.text),
            "json" => serde_json::from_str(&block.text)
                .map(|_: serde_json::Value| ())
                .map_err(|error| error.to_string()),
            "text" if block.text.starts_with("hipscen::") => {
                let is_shown = shows(&format!("...\n{}...", block.text), &self.printed);
                require(is_shown, || format!("the spec above prints:\n{}", self.printed))
            }
            "sh" | "yaml" | "text" | "mermaid" => {
                command_lines(&block.text).iter().try_for_each(|arguments| parse(arguments))
            }
            "" => Err("name this block's language".to_owned()),
            language => require(!block.marks.is_empty(), || {
                format!("mark this {language} with `file=NAME`, `from=PATH` or `sketch`")
            }),
        }
    }

    fn toml(&mut self, block: &Block) -> Verdict {
        let keys: toml::Table = block.text.parse().map_err(|error| format!("{error}"))?;
        let has_any = |names: &[&str]| names.iter().any(|name| keys.contains_key(*name));
        if has_any(&OTHER_TOOLS) {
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
                Some(status) => self.run(name, status),
                None => succeeds(&self.project.hipscen(&["list", name])),
            }
        }
    }

    fn run(&mut self, spec: &str, status: &str) -> Verdict {
        let outcome = self.project.run(&[spec]);
        self.printed = printed(&outcome);
        let statuses = outcome.statuses();
        require(!statuses.is_empty() && statuses.iter().all(|own| *own == status), || {
            format!("each case must be `{status}`, unless `status=` says so:\n{}", self.printed)
        })
    }

    /// Each `$ hipscen ...` must print the lines under it.
    fn session(&self, text: &str) -> Verdict {
        require(text.starts_with("$ "), || "start with `$ hipscen`".to_owned())?;
        for turn in text[2..].split("\n$ ") {
            let (line, shown) = turn.split_once('\n').unwrap_or((turn, ""));
            let [arguments] = &command_lines(line)[..] else {
                return Err(format!("only `hipscen` is run, so put `{line}` in an `sh` block"));
            };
            let arguments = Vec::from_iter(arguments.iter().map(String::as_str));
            let printed = printed(&self.project.hipscen(&arguments));
            require(shows(shown, &printed), || format!("`{line}` prints:\n{printed}"))?;
        }
        Ok(())
    }
}

/// A suite of one spec and this file, and the files of known failures that it names.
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

fn succeeds(outcome: &Outcome) -> Verdict {
    require(outcome.exit == Some(0), || printed(outcome))
}

fn require(holds: bool, fault: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(fault()) }
}
