//! Tests of constant expressions: their values and their errors.

use super::Value::{Bool, F32, F64, Int, Uint};
use super::*;

#[track_caller]
fn check(cases: &[(&str, Value)]) {
    for (source, expected) in cases {
        assert_eq!(World::new().eval(source).as_ref(), Ok(expected), "{source}");
    }
}

#[test]
fn literals_have_the_types_and_values_of_c() {
    check(&[
        ("1_000", Int(1000)),
        ("0xff + 0b11", Int(258)),
        ("0x1e+1", Int(31)),
        ("4MiB", Int(4 << 20)),
        ("1ull", Uint(1)),
        ("0xffff_ffff_ffff_ffff", Uint(u64::MAX)),
        ("1e-3", F64(1e-3)),
        ("1.e+2 + .5 + 2.", F64(102.5)),
        ("1.618f", F32(1.618)),
        ("1.f + 2e1f", F32(21.0)),
        ("-inf", F64(f64::NEG_INFINITY)),
        ("isnan(nan)", Bool(true)),
        ("\"it's\"", text("it's")),
    ]);
}

#[test]
fn arithmetic_is_that_of_c_in_64_bits() {
    check(&[
        ("1 + 2 * 3 << 1 | 1", Int(15)),
        ("-7 / 2", Int(-3)),
        ("-7 % 2", Int(-1)),
        ("65536 * 65536", Int(1 << 32)),
        ("u32(65536 * 65536 + 1)", Int(1)),
        ("(1 << 63) / -1", Int(i64::MIN)),
        ("-1 < 0ull", Bool(false)),
        ("-8 >> 1ull", Int(-4)),
        ("true + true", Int(2)),
        ("16777217 + 0f", F32(16_777_216.0)),
        ("0.5f + 0.25", F64(0.75)),
        ("true ? 1 : 2.5f", F32(1.0)),
        ("n > 9 ? 1 : n > 7 ? 2 : 3", Int(2)),
    ]);
}

#[test]
fn built_in_functions_and_casts_give_their_values() {
    check(&[
        (
            "[cdiv(7, 2), cdiv(8, 2), cdiv(-7, 2), cdiv(-7, -2), cdiv(7, -2)]",
            Value::Array([4, 4, -3, 4, -3].map(Int).into()),
        ),
        ("min(3, 1, 2) + max(1, 2.5)", F64(3.5)),
        ("fmax(nan, 1) + fmin(1, nan)", F64(2.0)),
        ("pow(2, 10)", F64(1024.0)),
        ("sqrt(4f)", F32(2.0)),
        ("round(-2.5)", F64(-3.0)),
        ("popcount(u32(-1))", Int(32)),
        ("bits(1f)", Int(0x3f80_0000)),
        ("bits(f16(1))", Int(0x3c00)),
        ("bits(i8(-1))", Int(0xff)),
        ("bits(-0.0)", Uint(1 << 63)),
        ("i8(200) + i32(-2.9)", Int(-58)),
        ("u8(1e9) + i32(nan)", Int(255)),
        ("version('6.2')", Int(version_number([6, 2, 0]))),
        ("version('6.10') > version('6.2.41134')", Bool(true)),
        ("env('CARGO_PKG_NAME')", text(env!("CARGO_PKG_NAME"))),
        ("env('HIPSCEN_NEVER_SET')", text("")),
    ]);
}

#[test]
fn transcendental_functions_agree_with_their_definitions() {
    let x = 0.7_f64;
    let expected = [x.exp(), x.ln(), x.log2(), x.sin(), x.cos(), x.tanh(), 0.677_801_193_837_418_5];
    for (name, expected) in ["exp", "log", "log2", "sin", "cos", "tanh", "erf"].iter().zip(expected)
    {
        let error = |argument| format!("abs({name}({argument}) - {expected})");
        let source = format!("{} < 1e-15 && {} < 2e-7", error("0.7"), error("0.7f"));
        assert_eq!(World::new().eval(&source), Ok(Bool(true)), "{source}");
    }
}

#[test]
fn text_arrays_and_tables_can_be_indexed_and_compared() {
    check(&[
        ("backend == 'cpu' ? 'host' : 'gpu'", text("host")),
        ("device.warp_size / 2", Int(32)),
        ("device == 'Big GPU'", Bool(true)),
        ("primes[len(primes) - 1]", Int(7)),
        ("[1, 2.5][0]", Int(1)),
        ("any(k in 0..len(archs), archs[k] == backend)", Bool(true)),
        ("any(k in 0..4, primes[k] == 5) ? 'yes' : 'no'", text("yes")),
    ]);
}

#[test]
fn a_branch_not_taken_may_fail_but_not_be_misspelt() {
    check(&[
        ("n == 8 ? 1 : 1 / 0", Int(1)),
        ("len(archs) > 2 && archs[2] == 'x'", Bool(false)),
        ("true || primes[9]", Bool(true)),
        ("backend == 'cpu' || version(backend) > 0", Bool(true)),
    ]);
    let misspelt = World::new().eval("true || devcies");
    assert_eq!(failure(misspelt), "expr::unknown_name: unknown name `devcies`");
}

#[test]
fn a_users_name_wins_over_a_constant_and_leaves_functions_alone() {
    let world = World::new().value("pi", Int(3)).value("bits", Int(4));
    assert_eq!(world.eval("pi + bits + bits(u8(1))"), Ok(Int(8)));
}

#[test]
fn errors_point_at_their_cause() {
    let world = World::new().with("a", ElementType::I32, 4, "i").alias("x", "y").alias("y", "x");
    for (source, code, place, help) in [
        ("1 + devcies", Code::ExprUnknownName, "devcies", "did you mean `devices`?"),
        ("sqtr(2)", Code::ExprUnknownFunction, "sqtr", "did you mean `sqrt`?"),
        ("summ(k in 0..1, k)", Code::ExprUnknownFunction, "summ", "did you mean `sum`?"),
        ("device.warpsize", Code::ExprUnknownField, "warpsize", "did you mean `warp_size`?"),
        ("i + 1", Code::ExprUnknownName, "i", "element's index"),
        ("1 + a[0]", Code::ExprNotConstant, "1 + a[0]", "expectation"),
        ("a + 1", Code::ExprType, "a", "a[0]"),
        ("1 + 2 / (n - 8)", Code::ExprDivisionByZero, "2 / (n - 8)", "guard"),
        ("1.0 / 0", Code::ExprDivisionByZero, "1.0 / 0", "guard"),
        ("1 << 64", Code::ExprShift, "1 << 64", "63"),
        ("primes[4]", Code::ExprOutOfRange, "primes[4]", "index"),
        ("a[-1]", Code::ExprOutOfRange, "a[-1]", "index"),
        ("1 && 1 < n < 3", Code::ExprChainedComparison, "1 < n < 3", "&&"),
        ("n == n == n", Code::ExprChainedComparison, "n == n == n", "&&"),
        ("n % 1.5", Code::ExprType, "1.5", "i64(1.5)"),
        ("backend == 1", Code::ExprType, "backend", "text"),
        ("backend < 'z'", Code::ExprType, "backend", "=="),
        ("version(6.2)", Code::ExprType, "6.2", "quotes"),
        ("version('6.x')", Code::ExprArguments, "'6.x'", "numbers"),
        ("pow(2)", Code::ExprArguments, "pow(2)", "pow(a, b)"),
        ("sum(1, 2)", Code::ExprArguments, "sum", "k in"),
        ("sum(n in 0..2, 1)", Code::ExprNameClash, "n", "another name"),
        ("min(k in 2..2, k)", Code::ExprEmptyRange, "min(k in 2..2, k)", "range"),
        ("x", Code::ExprCycle, "x", "define"),
        ("n = 8", Code::ExprSyntax, "=", "=="),
        ("n é", Code::ExprSyntax, "é", "remove"),
        ("n n", Code::ExprSyntax, "n", "operator"),
        ("(n", Code::ExprSyntax, "(n", "close"),
        ("'open", Code::ExprSyntax, "'open", "close"),
        ("2 * 4MB", Code::ExprNumber, "4MB", "MiB"),
        ("010", Code::ExprNumber, "010", "zero"),
        ("5u", Code::ExprNumber, "5u", "u32"),
        ("1e39f", Code::ExprNumber, "1e39f", "inf"),
        ("18446744073709551616", Code::ExprNumber, "18446744073709551616", "float"),
        ("seconds('a')", Code::ExprNotConstant, "seconds('a')", "expectation"),
        ("entered('f')", Code::ExprNotConstant, "entered('f')", "expectation"),
        ("hits('a.hip', 1)", Code::ExprNotConstant, "hits('a.hip', 1)", "expectation"),
    ] {
        let error = world.eval(source).unwrap_err();
        assert_eq!(error.code, code, "{source}");
        assert_eq!(&source[error.span.clone().unwrap().range], place, "{source}");
        assert!(error.help.as_ref().unwrap().contains(help), "{source}: {:?}", error.help);
    }
}
