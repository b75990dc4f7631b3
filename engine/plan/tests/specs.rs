//! Generates random specs over a few small buffers, so that their steps overlap often.

use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;

pub const DEVICES: usize = 3;
const LEN: usize = 8;

const PREAMBLE: &str = r#"
[modules]
pure.code = ""
counting.code = ""

[buffers]
first = { type = "u64", len = 8, init = 1 }
second = { type = "u64", len = 8, init = 2, device = 1 }
own = { type = "u64", len = 8, init = 3, device = "each" }
pinned = { type = "u64", len = 8, init = 4, memory = "pinned" }
pageable = { type = "u64", len = 8, init = 5, memory = "host" }

[[expect]]
that = "true"
"#;

/// A kernel can use all of these but the last, which is pageable.
const BUFFERS: &[&str] = &["first", "second", "own@0", "own@1", "own@2", "pinned", "pageable"];

/// A spec with these steps, where step `n` has the id `s{n}`.
pub fn spec(steps: &[impl AsRef<str>]) -> String {
    let steps = steps.iter().enumerate();
    steps.fold(PREAMBLE.to_owned(), |text, (number, step)| {
        format!("{text}\n[[steps]]\nid = 's{number}'\n{}\n", step.as_ref())
    })
}

fn slice(names: &'static [&'static str], len: usize) -> impl Strategy<Value = String> {
    (select(names), 0..=LEN - len)
        .prop_map(move |(name, start)| format!("{name}[{start}..{}]", start + len))
}

fn launch(out: String, input: String, module: &str) -> String {
    format!("launch = 'k'\nmodule = '{module}'\ngrid = 1\nblock = 1\nargs = ['{out}', '{input}']")
}

fn step(len: usize) -> impl Strategy<Value = String> {
    let (any, reachable) = (|| slice(BUFFERS, len), || slice(&BUFFERS[..BUFFERS.len() - 1], len));
    let module = || select(&["pure", "pure", "counting"][..]);
    let name = |slice: &str| slice.split('[').next().map(str::to_owned);
    let copy = (any(), any()).prop_filter("one buffer", move |(from, to)| name(from) != name(to));
    let work = prop_oneof![
        (any(), 0..100).prop_map(|(slice, value)| format!("fill = '{slice}'\nvalue = {value}")),
        copy.prop_map(|(from, to)| format!("copy = '{from}'\nto = '{to}'")),
        (reachable(), reachable(), module()).prop_map(|(out, input, m)| launch(out, input, m)),
        // The copies of an `each` launch may race, so these write only their own device's memory.
        (slice(&["own"], len), slice(&["own", "first", "pinned"], len), module())
            .prop_map(|(out, input, module)| launch(out, input, module)),
    ];
    let streams = ["", "", "", "", "stream = 'a'", "stream = 'b'", "stream = 'null'"];
    prop_oneof![
        12 => (work, select(streams.to_vec())).prop_map(|(work, stream)| format!("{work}\n{stream}")),
        1 => select(&["0", "1", "'each'"][..]).prop_map(|at| format!("wait = 'device'\ndevice = {at}")),
        1 => Just("wait = 'null'".to_owned()),
    ]
}

fn step_or_repeat() -> impl Strategy<Value = String> {
    let any = || (1..=LEN).prop_flat_map(step);
    let group = (proptest::collection::vec(any(), 1..4), 1..4).prop_map(|(steps, turns)| {
        let inline = |step: &String| format!("{{ {} }}", step.trim().replace('\n', ", "));
        format!(
            "repeat = {turns}\nsteps = [{}]",
            Vec::from_iter(steps.iter().map(inline)).join(", ")
        )
    });
    prop_oneof![8 => any(), 1 => group]
}

/// A spec in which some steps repeat, some have an `after`, and some are followed by a check.
pub fn any_spec() -> impl Strategy<Value = String> {
    let extras = (weighted(0.15, 0..100usize), weighted(0.1, slice(BUFFERS, 3)));
    let steps = proptest::collection::vec((step_or_repeat(), extras), 1..30);
    steps.prop_map(|steps| {
        let steps = steps.into_iter().enumerate().map(|(number, (mut step, (after, checked)))| {
            if let Some(earlier) = after.filter(|_| number > 0) {
                step += &format!("\nafter = 's{}'", earlier % number);
            }
            if let Some(slice) = checked {
                step +=
                    &format!("\n[[expect]]\nbuffer = '{slice}'\nequals = 0\nafter = 's{number}'");
            }
            step
        });
        spec(&steps.collect::<Vec<_>>())
    })
}
