//! Finds the `hipscen` commands in a block, and compares their output with the manual's.

use regex::Regex;

use crate::support::Project;

/// The arguments of each `hipscen`, or `cargo run --`, that a script or a CI file starts.
pub fn command_lines(script: &str) -> Vec<Vec<String>> {
    let is_operator = |word: &String| {
        word.starts_with(['|', '>', '<', '&', ';']) || word.starts_with("2>") || word == "do"
    };
    let is_prefix = |word: &&String| ["$", "-", "run:"].contains(&&***word) || word.contains('=');
    let mut found = Vec::new();
    for line in script.replace("\\\n", " ").lines() {
        let line = line.replace("cargo run -- ", "hipscen ");
        // A line of output may have unmatched quotes, but a `hipscen` command may not.
        let Some(words) = shlex::split(&line) else {
            assert!(!line.trim_start_matches([' ', '$']).starts_with("hipscen "), "quotes: {line}");
            continue;
        };
        for command in words.split(is_operator) {
            let mut words = command.iter().skip_while(is_prefix);
            if words.next().is_some_and(|program| program == "hipscen") {
                found.push(words.cloned().collect());
            }
        }
    }
    found
}

/// Checks that hipscen accepts the arguments. It runs in an empty folder, so it does no real work.
pub fn check_arguments(arguments: &[String]) -> Result<(), String> {
    let relative = arguments.iter().map(|word| word.trim_start_matches('/'));
    // `--watch` would never end, so `--help` takes its place.
    let words =
        Vec::from_iter(relative.map(|word| if word == "--watch" { "--help" } else { word }));
    // hipscen looks for a wrapper's program, which this machine may lack, so a link provides it.
    let project = Project::new().env("PATH", ".");
    if let Some([_, wrapper]) = words.windows(2).find(|pair| pair[0] == "--wrapper") {
        let program = project.path(wrapper.split(' ').next().unwrap());
        std::os::unix::fs::symlink(which::which("false").unwrap(), program).unwrap();
    }
    let outcome = project.hipscen(&words);
    let is_refused = outcome.stderr.starts_with("error:") || outcome.stderr.contains("Usage:");
    if is_refused {
        Err(format!("hipscen {}\n{}", words.join(" "), outcome.stderr))
    } else {
        Ok(())
    }
}

/// Whether `shown` is all of `printed`, apart from times and blank lines. `...` matches any text.
pub fn output_matches(shown: &str, printed: &str) -> bool {
    let time = Regex::new(r" *\d+\.\d+s\b").unwrap();
    let normalise = |text: &str| {
        let lines = Vec::from_iter(text.lines().map(str::trim_end).filter(|line| !line.is_empty()));
        time.replace_all(&lines.join("\n"), " TIME").into_owned()
    };
    let shown = normalise(shown);
    let pattern = Vec::from_iter(shown.split("...").map(regex::escape)).join("(?s:.*)");
    Regex::new(&format!("^{pattern}$")).unwrap().is_match(&normalise(printed))
}
