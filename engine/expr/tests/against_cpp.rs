//! Tests that random formulas have the same type and bits in hipscen as when compiled as C++.

use std::process::Command;

use proptest::prelude::{Rng, RngExt};
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::*;

const FORMULAS: usize = 400;
const COUNT: usize = 100;

/// Forms that random formulas grow from. `I` stands for an integer formula, `F` for a float one,
/// `N` for either, `B` for a condition and `#` for a literal's digits. `{a|b}` is `a` here and `b`
/// in C++, where `<` and `>` mean braces. No form is undefined in C++, and many rely on precedence.
const INTEGERS: &[&str] = &[
    "(I + I * I)",
    "(I - I - I)",
    "(I & I ^ I | I)",
    "(I ^ I + I & I)",
    "(-I)",
    "(~I)",
    "(I + B)",
    "(I / (u8(I) + 1))",
    "(I % (u16(I) + 1))",
    "(I / (-2 - u8(I)))",
    "(I << (I & 63))",
    "(I + I >> u8(I) % 64)",
    "(i % 3 != 0 ? I / (i % 3) : I)",
    "(B ? I : B ? I : I)",
    "i8(I)",
    "i16(I)",
    "i32(I)",
    "i64(I)",
    "u8(I)",
    "u16(I)",
    "u32(I)",
    "u64(I)",
    "min(I, I)",
    "max(I, I)",
    "{abs|magnitude}(I)",
    "popcount(I)",
    "i32(fmax(-1e9, fmin(F, 1e9)))",
    "{sum(k in i % 3..i % 7 + 2,|sum(i % 3, i % 7 + 2, [&](I k) <return} k * I{)|;>)}",
];
const FLOATS: &[&str] = &[
    "(F + N * N)",
    "(N * F - N)",
    "(N - N - F)",
    "(N / (1 + {abs|magnitude}(F)))",
    "(-F)",
    "(B ? F : N)",
    "f32(N)",
    "f64(N)",
    "sqrt(N)",
    "floor(F)",
    "ceil(F)",
    "round(N)",
    "min(F, N)",
    "max(N, F)",
    "{fma|fused}(F, N, N)",
    "{sum(k in 0..i % 5,|sum(0, i % 5, [&](I k) <return} F / (k + 1){)|;>)}",
];
const CONDITIONS: &[&str] = &[
    "(N < N)",
    "(N <= N + N)",
    "(N > N)",
    "(N >= N)",
    "(N == N)",
    "(N != N)",
    "(N < N == B)",
    "(B || B && B)",
    "(N && N)",
    "(!N)",
    "isnan(F)",
    "isinf(F)",
    "(i == 7 || 9 / (i - 7) > I)",
    "{any(k in 0..i % 6,|any(0, i % 6, [&](I k) <return} k > N{)|;>)}",
];
const INTEGER_LEAVES: &[&str] =
    &["i", "i", "(i - 50)", "#{|ll}", "#ull", "(i * 0x1e3779b97f4a7c15{|ll})"];
const FLOAT_LEAVES: &[&str] = &["#.25f", "0.#", "#e-3f", "#e30f", "(i * 0.1f)", "(i - 49.5)"];
const CONDITION_LEAVES: &[&str] = &["true", "false", "(i % 2 == 0)", "(i > 30)"];

#[derive(Default)]
struct Formula {
    ours: String,
    cpp: String,
}

impl Formula {
    fn push(&mut self, both: &str) {
        self.ours.push_str(both);
        self.cpp.push_str(both);
    }

    fn grow(&mut self, kind: char, depth: u32, rng: &mut impl Rng) {
        let forms = match (kind, depth > 0 && rng.random_ratio(4, 5)) {
            ('N', _) => &["I", "F"],
            ('I', true) => INTEGERS,
            ('F', true) => FLOATS,
            ('B', true) => CONDITIONS,
            ('I', false) => INTEGER_LEAVES,
            ('F', false) => FLOAT_LEAVES,
            _ => CONDITION_LEAVES,
        };
        let depth = if kind == 'N' { depth } else { depth.saturating_sub(1) };
        let mut form = forms[rng.random_range(0..forms.len())].chars();
        while let Some(c) = form.next() {
            match c {
                'I' | 'F' | 'N' | 'B' => self.grow(c, depth, rng),
                '#' => self.push(&rng.random_range(0..1000).to_string()),
                '{' => {
                    self.ours.extend(form.by_ref().take_while(|c| *c != '|'));
                    let cpp: String = form.by_ref().take_while(|c| *c != '}').collect();
                    self.cpp.push_str(&cpp.replace('<', "{").replace('>', "}"));
                }
                _ => self.push(c.encode_utf8(&mut [0; 4])),
            }
        }
    }
}

/// A formula for each pair of operators, so that every precedence is compared.
fn operator_pairs() -> impl Iterator<Item = Formula> {
    const OPERATORS: [&str; 18] = [
        "*", "/", "%", "+", "-", "<<", ">>", "<", "<=", ">", ">=", "==", "!=", "&", "^", "|", "&&",
        "||",
    ];
    let pairs = OPERATORS.into_iter().flat_map(|first| OPERATORS.map(|second| (first, second)));
    pairs.filter_map(|(first, second)| {
        // These operands keep every divisor above 0 and every shift within range.
        let last = if matches!(second, "/" | "%") { "(i % 3 + 1)" } else { "(i % 3)" };
        let text = format!("0ll + ((i / 12 - 2) {first} (i / 3 % 4 + 2) {second} {last})");
        let chained = parse(&text).is_err_and(|error| error.is(Code::ExprChainedComparison));
        (!chained).then(|| Formula { ours: text.clone(), cpp: text })
    })
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Compiles all formulas into one program, and returns its output: a line for each formula.
fn run_as_cpp(formulas: &[Formula]) -> String {
    let print =
        |formula: &Formula| format!("print({COUNT}, [](I i) {{ return {}; }});\n", formula.cpp);
    let prints: String = formulas.iter().map(print).collect();
    let folder = tempfile::tempdir().unwrap();
    let (source, program) = (folder.path().join("formulas.cpp"), folder.path().join("formulas"));
    std::fs::write(&source, format!("{}int main() {{\n{prints}}}", include_str!("reference.hpp")))
        .unwrap();
    let compiler = std::env::var_os("CXX").unwrap_or_else(|| "c++".into());
    let flags = ["-std=c++17", "-w", "-ffp-contract=off", "-fwrapv", "-o"];
    output(Command::new(compiler).args(flags).arg(&program).arg(&source));
    output(&mut Command::new(program))
}

#[test]
fn random_formulas_agree_with_cpp() {
    let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let mut formulas: Vec<_> = (0..FORMULAS).map(|_| Formula::default()).collect();
    for (formula, kind) in formulas.iter_mut().zip("IFIFB".chars().cycle()) {
        formula.grow(kind, 4, &mut rng);
    }
    formulas.extend(operator_pairs());
    let lines = run_as_cpp(&formulas);
    assert_eq!(lines.lines().count(), formulas.len());
    for (Formula { ours, .. }, line) in formulas.iter().zip(lines.lines()) {
        let mut words = line.split(' ');
        let element = ElementType::from_name(words.next().unwrap()).unwrap();
        // Values are compared as text, so that all NaNs are equal, but not 0.0 and -0.0.
        let shown = |value: Value| format!("{value:?}");
        let expected: Vec<_> =
            words.map(|bits| shown(element.decode(bits.parse().unwrap()))).collect();

        let bytes = World::new().bytes(ours, element, 0..COUNT).unwrap();
        let chunked = Vec::from_iter(element.each_in(&bytes).map(|it| shown(element.decode(it))));
        assert_eq!(chunked, expected, "{ours}");

        let i = rng.random_range(0..COUNT);
        let folded = World::new().value("i", Value::Int(i as i64)).eval(ours).unwrap();
        assert_eq!(shown(folded), expected[i], "{ours} at i = {i}");
    }
}
