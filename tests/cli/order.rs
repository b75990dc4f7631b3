//! Which steps follow which, as `hipscen plan` shows it.

use crate::steps::{spelt_out, world};
use crate::support::Project;

/// For each step in the order of submission, those that it follows: `- 1 1,2`.
fn follows(top: &str, steps: &str) -> (String, String) {
    let steps = steps.replace("look(", "launch = 'look', grid = 1, block = 1, args = [");
    let spec = format!("{top}\n{}\n{}[[expect]]\nthat = true", spelt_out(&steps), world());
    let outcome = Project::with_spec(&spec).hipscen(&["plan"]);
    let mut earlier: Vec<Vec<&str>> = Vec::new();
    for line in outcome.exits(0).stdout.lines().skip(1) {
        match line.trim().strip_prefix("follows ") {
            Some(rest) => earlier.last_mut().unwrap().extend(rest.split([',', ':']).next()),
            None => earlier.push(Vec::new()),
        }
    }
    let show = |steps: &Vec<&str>| if steps.is_empty() { "-".to_owned() } else { steps.join(",") };
    (earlier.iter().map(show).collect::<Vec<_>>().join(" "), outcome.stderr.clone())
}

#[test]
fn inferred_order_joins_only_what_must_be() {
    #[rustfmt::skip]
    let rows = [
        ("{ push('a', 1); }, { push('b', 1); }, { push('a', 1); }", "- - 1"),
        ("{ push('a[..2]', 1); }, { push('a[2..]', 1); }, { push('a[1..3]', 1); }", "- - 1,2"),
        ("{ look('a'); repeat = 2 }, { push('a', 1); }", "- - 1,2"),
        ("{ look('a'); stream = 's', repeat = 2 }, { look('b'); stream = 's' }", "- 1 -"),
        ("{ look('own'); id = 'x' }, { look('a'); after = 'x' }", "- - 1,2"),
        ("{ look('own'); }, { wait = 'device' }, { look('own'); }", "- - 1 3 -"),
        ("{ look('a'); }, { look('b'); error = 'invalid_launch' }, { look('a'); }", "- 1 2"),
        // The copies of a launch may wait for each other, whatever the loop around them reads.
        ("{ push('a', 1); device = 'each', repeat = 2 }", "- - 1,2 1,2"),
        ("{ push('a', 1); repeat = 'len(own)' }", "- - 1,2 1,2"),
        ("{ device = 'each', repeat = 'dev + 1', steps = [{ push('a', 1); }] }", "- - 1,2"),
    ];
    for (steps, expected) in rows {
        assert_eq!(follows("", steps), (expected.to_owned(), String::new()), "{steps}");
    }
}

#[test]
fn explicit_order_adds_nothing_and_warns_of_races() {
    #[rustfmt::skip]
    let rows = [
        ("{ push('a', 1); }, { look('a'); }", "- -", true),
        ("{ push('a', 1); id = 'x' }, { look('a'); after = 'x' }", "- 1", false),
        ("{ push('a', 1); stream = 's' }, { look('a'); stream = 't' }", "- -", true),
        ("{ push('a', 1); stream = 's' }, { wait = 's' }, { look('a'); }", "- 1 2", false),
    ];
    for (steps, expected, races) in rows {
        let (order, warnings) = follows("order = 'explicit'", steps);
        assert_eq!((&*order, warnings.contains("plan::unordered")), (expected, races), "{steps}");
    }
}
