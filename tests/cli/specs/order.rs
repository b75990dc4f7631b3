//! Which steps follow which, as `hipscen plan` shows it.

use super::steps::{buffers_and_module, expand_pushes};
use crate::support::{Project, launch};

/// Plans the steps, and returns their order and the warnings. `look('a');` is a launch that reads.
///
/// The order has a word for each step, which lists the steps that it follows. In `- 1 1,2` the
/// first follows none, and the third follows the other two.
fn follows(top: &str, steps: &str) -> (String, String) {
    let steps = steps.replace("look(", "launch = 'look', grid = 1, block = 1, args = [");
    let spec = format!(
        "{top}\n{}\n{}[[expect]]\nthat = true",
        expand_pushes(&steps),
        buffers_and_module()
    );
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
fn inferred_order_has_only_the_edges_that_are_needed() {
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

/// `keep` stores a pointer to `a`, and `follow` writes through it. A copy of `a` must wait.
#[test]
fn a_pointer_that_a_kernel_keeps_orders_its_users() {
    let plain = "
        struct Node { long long count; int *to; };
        template <class T> __global__ void keep(T *holder, int *to) { *(int **)holder = to; }
        template <class T> __global__ void follow(const T *holder) { **(int **)holder = 7; }";
    let in_variable = "__device__ int *kept;
        template <class T> __global__ void keep(T *, int *to) { kept = to; }
        template <class T> __global__ void follow(const T *) { *kept = 7; }";
    let rows = [
        (plain, "unsigned long long", "type = 'u64', len = 1", true),
        (plain, "long long", "type = 'i64', len = 1", true),
        (plain, "char", "type = 'u8', len = 8", true),
        (plain, "Node", "type = 'f64', len = 2", true),
        (plain, "void", "type = 'u8', len = 8", true),
        (
            plain,
            "Node",
            "len = 1, fields = { count = { type = 'i64' }, to = { type = 'u64' } }",
            true,
        ),
        (in_variable, "float", "type = 'f32', len = 2", true),
        (plain, "float", "type = 'f32', len = 2", false),
    ];
    for (code, kind, holder, is_ordered) in rows {
        let spec = format!(
            "[modules.m]\ncode = '''{code}'''\n[buffers]\nholder = {{ {holder} }}\n\
             moved = {{ {holder} }}\na = {{ type = 'i32', len = 1, init = 1 }}\n\
             b = {{ type = 'i32', len = 1 }}\n{}[[steps]]\ncopy = 'holder'\nto = 'moved'\n{}\
             [[steps]]\ncopy = 'a'\nto = 'b'\n[[expect]]\nbuffer = 'b'\nequals = 7",
            launch(&format!("keep<{kind}>"), "'holder', 'a'"),
            launch(&format!("follow<{kind}>"), "'moved'"),
        );
        let outcome = Project::with_spec(&spec).hipscen(&["plan"]);
        let (_, last_step) = outcome.exits(0).stdout.split_once("copy a to b").unwrap();
        assert_eq!(last_step.contains("follows 3"), is_ordered, "{kind}: {}", outcome.stdout);
    }
}

#[test]
fn steps_that_the_host_does_on_one_buffer_keep_file_order_in_either_mode() {
    let spec = "order = 'explicit'
        [buffers]\nh = { type = 'i64', len = 100_000, memory = 'host' }
        [[steps]]\nfill = 'h'\nvalue = 1\ndevice = 1
        [[steps]]\nfill = 'h'\nvalue = 2\ndevice = 0
        [[expect]]\nbuffer = 'h'\nequals = 2";
    let project = Project::with_spec(spec);
    project.hipscen(&["plan"]).exits(0).prints("follows 1");
    project.run(&[]).is("pass");
}
