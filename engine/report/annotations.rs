//! Prints GitHub Actions annotations, which show failures on the lines of their specs.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use super::print;
use super::record::{Finding, Report};
use super::render::printable;

/// GitHub shows no more annotations than this for one job.
const MAX_ANNOTATIONS: usize = 50;

/// While this lives, GitHub's runner ignores workflow commands, so that a case's output cannot
/// issue one. Dropping it turns them back on, and prints the annotations.
pub struct Annotations {
    token: String,
    lines: String,
}

impl Annotations {
    pub fn on_github() -> Option<Self> {
        std::env::var_os("GITHUB_ACTIONS").filter(|value| value == "true")?;
        let token = format!("hipscen-{:016x}", RandomState::new().hash_one(0));
        print(&format!("::stop-commands::{token}\n"));
        Some(Self { token, lines: String::new() })
    }

    pub fn add(&mut self, report: &Report) {
        let of_run = report.diagnostics.iter().map(|it| annotation(it, "hipscen", &it.message));
        let of_cases = report.failed_or_flaky().into_iter().filter_map(|case| {
            let title = format!("{}: {} on {}", case.status, case.id, case.pool);
            Some(annotation(case.reason()?, &title, &case.full_text()))
        });
        self.lines.extend(of_run.chain(of_cases).take(MAX_ANNOTATIONS));
    }
}

impl Drop for Annotations {
    fn drop(&mut self) {
        print(&format!("::{}::\n{}", self.token, self.lines));
    }
}

fn annotation(finding: &Finding, title: &str, text: &str) -> String {
    let data = |text: &str| printable(text).replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let place = finding.file.as_ref().zip(finding.line);
    let place =
        place.map(|(file, line)| format!("file={},line={line},", property(&in_workspace(file))));
    let kind = if finding.is_error() { "error" } else { "warning" };
    format!("::{kind} {}title={}::{}\n", place.unwrap_or_default(), property(title), data(text))
}

/// The path of `file` from the repository's root, as GitHub wants it, or `file` if it is outside.
fn in_workspace(file: &str) -> String {
    let inside = || {
        let workspace = Path::new(&std::env::var_os("GITHUB_WORKSPACE")?).canonicalize().ok()?;
        let file = Path::new(file).canonicalize().ok()?;
        Some(file.strip_prefix(workspace).ok()?.to_str()?.to_owned())
    };
    inside().unwrap_or_else(|| file.to_owned())
}
