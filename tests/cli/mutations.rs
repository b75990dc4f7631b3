//! Damaged specs get a verdict, never a panic.

use crate::support::Project;

const SEED: u64 = 0x5eed;
const MUTANTS: usize = 500;

const SPEC: &str = r#"version = 1
description = "é ${n} $${x}"
tags = ["t${n}"]
timeout = "${n}0s"
order = "inferred"
include = ["_part.toml"]
params = { n = 4, name = "s${n}", list = [1, 2.5] }
matrix = { T = [{ name = "w", type = "i32" }] }
let = { next = "(dev + 1) % devices", half = "${n} / 2" }
requires = { devices = 2, arch = ["c*"], features = ["kernels"], when = "device.warp_size > 0" }
modules.m = { code = '''int x;''', defines = { N = "${n}" }, options = { all = ["-O1"] } }
[buffers]
a = { type = "${T.type}", len = "n", init = "i * 2 + dev", device = "each" }
b = { type = "i32", len = 4, init = { random = [0, 9], seed = 1 }, memory = "pinned" }
c = { type = "f16", init = { bits = [0x3c00, 1] }, guard = false }
d = { type = "f64", init = "list" }
[[steps]]
for = { k = "0..half", j = [1, 2] }
id = "g"
steps = [{ copy = "a[0..k]", to = "a@next[2..2 + k]", stream = "${name}", repeat = "dev + 1" }]
[[steps]]
fill = "b[1..]"
value = "min(n, 3)"
after = ["g"]
when = "backend != 'hip'"
[[steps]]
wait = "s4"
[[steps]]
free = "c"
error = ["success", "invalid_value"]
[[expect]]
buffer = "a"
equals = "sum(k in 0..n, a.init[k]) > 1 ? f32(b[i]) : 1e3"
abs = 0.5
after = "g"
[[expect]]
output = "stdout"
lines = { "x ${dev}" = 1 }
in_order = ["a{{b+}}"]
"#;

#[rustfmt::skip]
const INTRUDERS: &[&str] = &[
    "0", "-1", "1e308", "nan", "9223372036854775807", "18446744073709551615", "true", "[]", "{}",
    "\"\"", "\"each\"", "1979-05-27", "${", "${n}", "}", "é", "\\u0000", "@", "..", "i", "",
];

/// `SPEC` with a few of its words replaced, by its own other words or by `INTRUDERS`.
fn mutant(random: &mut impl FnMut(usize) -> usize) -> String {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let characters: Vec<char> = SPEC.chars().collect();
    let pieces = characters.chunk_by(|one, next| is_word(*one) && is_word(*next));
    let mut pieces: Vec<String> = pieces.map(String::from_iter).collect();
    let words: Vec<usize> =
        (0..pieces.len()).filter(|&at| pieces[at].starts_with(is_word)).collect();
    for _ in 0..=random(2) {
        let at = if random(8) == 0 { random(pieces.len()) } else { words[random(words.len())] };
        pieces[at] = match random(2) {
            0 => INTRUDERS[random(INTRUDERS.len())].to_owned(),
            _ => pieces[words[random(words.len())]].clone(),
        };
    }
    pieces.concat()
}

#[test]
fn mutated_specs_are_planned_or_refused() {
    let project = Project::with_spec(SPEC);
    project.write("_part.toml", "params.inherited = 1");
    project.hipscen(&["check"]).exits(0);

    let mut state = SEED;
    let mut random = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    for number in 0..MUTANTS {
        project.write(&format!("{number}.toml"), mutant(&mut random));
    }
    let outcome = project.hipscen(&["check"]);
    let said = format!("{}{}", outcome.exits(2).stdout, outcome.stderr);
    assert!(said.contains("hipscen::plan::"), "no mutant got as far as planning");
    for sign in ["panicked", "hipscen::run::"] {
        let context = |at: usize| said[at..].lines().take(12).collect::<Vec<_>>().join("\n");
        assert_eq!(said.find(sign).map(context), None);
    }
}
