//! Tests of programs that run over many elements and read buffers.

use super::ElementType::{F16, F32, I32, U8};
use super::*;

#[test]
fn computes_any_window_at_any_alignment() {
    let world = World::new().with("a", F32, 10_000, "1.618f + i");
    let program = Program::elements(&parse("a[i] * a[i]").unwrap(), &world, F32).unwrap();
    let shifted = [&[0], &world.buffers[0].1[4 * 3001..]].concat();
    let mut out = vec![0; 1 + 4 * 6999];
    let view = View { first: 3001, bytes: &shifted[1..], ..View::default() };
    program.run(3001, &mut out[1..], &[view]).unwrap();
    let expected = (3001..10_000).flat_map(|i| (1.618 + i as f32).powi(2).to_le_bytes());
    assert!(out[1..].iter().copied().eq(expected));
}

#[test]
fn i_goes_beyond_32_bits() {
    let range = (1 << 31) - 2..(1 << 31) + 2;
    let expected: Vec<_> = range.clone().flat_map(|i| (i as f64 + 0.5).to_le_bytes()).collect();
    assert_eq!(World::new().bytes("i + 0.5", ElementType::F64, range), Ok(expected));
}

#[test]
fn inputs_say_how_each_buffer_is_read() {
    let world = World::new().with("a", I32, 4, "i").with("b", I32, 4, "i").alias("j", "i");
    let inputs = |source| {
        let program = Program::elements(&parse(source).unwrap(), &world, I32).unwrap();
        Vec::from_iter(program.inputs().iter().map(|it| (it.buffer, it.initial, it.aligned)))
    };
    assert_eq!(inputs("a[j] + a.init[i] + a.init[0]"), [(0, false, true), (0, true, false)]);
    assert_eq!(inputs("len(a) + (n == 8 ? b[i] : a[i] + b[0])"), [(1, false, true)]);
}

#[test]
fn an_error_gives_the_lowest_i() {
    let world = World::new().with("a", I32, 5000, "i");
    for (source, expected) in [
        (
            "1 / (i - 9000) + 1 / (i - 4100) + 1 / (i - 4099)",
            "expr::division_by_zero: division by zero in `1 / (i - 4099)`, at i = 4099",
        ),
        (
            "a[i]",
            "expr::out_of_range: index 5000 is out of range for `a`, whose length is 5000, at i = 5000",
        ),
        (
            "a[i - 1]",
            "expr::out_of_range: index -1 is out of range for `a`, whose length is 5000, at i = 0",
        ),
        (
            "primes[i]",
            "expr::out_of_range: index 4 is out of range for the array, whose length is 4, at i = 4",
        ),
        ("1 / (i - 7) + i / 2.0", "expr::conversion: `i64` cannot hold 0.5 exactly, at i = 1"),
        ("1 << i", "expr::shift: `1 << i` shifts by 64, at i = 64"),
        ("i < 3 ? 0 : 1 / 0", "expr::division_by_zero: division by zero in `1 / 0`, at i = 3"),
    ] {
        assert_eq!(failure(world.ints(source, 10_000)), expected);
    }
}

#[test]
fn conditions_guard_each_lane() {
    let world = World::new().with("a", I32, 3, "i + 1");
    assert_eq!(world.ints("i < len(a) ? a[i] : -1", 5).unwrap(), [1, 2, 3, -1, -1]);
    assert_eq!(world.ints("i != 2 && 6 / (i - 2) > 0", 5).unwrap(), [0, 0, 0, 1, 1]);
    assert_eq!(world.ints("i == 0 || a[i - 1] == 2", 4).unwrap(), [1, 0, 1, 0]);
    assert_eq!(world.ints("i < 9 ? primes[i % 4] : a[99] / 0", 5).unwrap(), [2, 3, 5, 7, 2]);
}

#[test]
fn a_guard_may_rule_out_a_device_without_changing_the_type() {
    let world = World::new().with("a", F32, 2, "i");
    assert_eq!(world.ints("(n < 0 ? a@(-1)[i] : 1) / 2 * 2", 2).unwrap(), [1, 1]);
    let absent = "plan::unknown_buffer: no `a@5`";
    assert_eq!(failure(world.ints("i > 0 ? a@5[i] : 0", 2)), format!("{absent}, at i = 1"));
    assert_eq!(failure(world.ints("a@5[i]", 2)), absent);
    assert_eq!(code(world.ints("a@i[0]", 2)), Code::ExprNotConstant);
}

#[test]
fn reading_poison_fails_unless_guarded() {
    let mut world = World::new().with("a", F32, 8, "i");
    world.buffers[0].1[20..24].copy_from_slice(&POISON.to_le_bytes()[..4]);
    let never = "expect::never_written: `a[5]` was never written";
    assert_eq!(failure(world.ints("isnan(a[i])", 8)), format!("{never}, at i = 5"));
    assert_eq!(failure(world.ints("bits(a[7 - i])", 8)), format!("{never}, at i = 2"));
    assert_eq!(failure(world.holds("sum(k in 0..8, a[k]) != 0")), format!("{never}, at k = 5"));
    assert_eq!(world.ints("i == 5 ? 0 : a[i]", 8).unwrap(), [0, 1, 2, 3, 4, 0, 6, 7]);
}

#[test]
fn a_view_that_is_too_short_is_an_error() {
    let world = World::new().with("a", U8, 4, "i");
    let program = Program::elements(&parse("a[i]").unwrap(), &world, U8).unwrap();
    let result =
        program.run(0, &mut [0; 4], &[View { first: 0, bytes: &[0; 3], ..View::default() }]);
    assert!(failure(result).starts_with("expr::internal: `a[3]`"));
}

#[test]
fn bits_of_an_element_are_those_in_memory() {
    let mut world = World::new().with("h", F16, 2, "1");
    world.buffers[0].1[2..].copy_from_slice(&0x7c01_u16.to_le_bytes());
    assert_eq!(world.ints("bits(h[i])", 2).unwrap(), [0x3c00, 0x7c01]);
    assert_eq!(world.ints("bits(f32(h[i]))", 1).unwrap(), [0x3f80_0000]);
}

#[test]
fn a_number_is_not_a_condition() {
    let error = failure(World::new().holds("n - 1"));
    assert_eq!(error, "expr::type: `n - 1` is a number, not a condition");
}

#[test]
fn operands_explain_a_failure() {
    let world = World::new().with("a", I32, 8, "i == 5 ? 0 : i").with("a@1", I32, 8, "9");
    let world = world.alias("total", "sum(k in 0..n, a[k])");
    for (source, expected) in [
        ("a[i - 1] <= a[i]", "a[i - 1] = 4, a[i] = 0"),
        ("n == 8 && a[i] + 1 == -6", "a[i] + 1 = 1, a[i] = 0"),
        ("devices == 4 || backend != 'cpu'", "devices = 3, backend = 'cpu'"),
        ("total == 2 * n", "total = 23, 2 * n = 16, n = 8"),
        ("all(k in 1..n, a[k] > i / 9)", "k = 5, a[k] = 0, i / 9 = 0"),
        ("all(d in 0..2, a@d[0] == 0)", "d = 1, a@d[0] = 9"),
        ("all(r in 0..2, all(c in 0..4, a[r * 4 + c] != 6))", "r = 1, c = 2, a[r * 4 + c] = 6"),
    ] {
        let program = Program::predicate(&parse(source).unwrap(), &world).unwrap();
        let operands = program.operands(5, &world.views(&program));
        let shown: Vec<_> =
            operands.iter().map(|(text, value)| format!("{text} = {value}")).collect();
        assert_eq!(shown.join(", "), expected);
    }
}

#[test]
fn a_written_nan_is_told_from_a_computed_one() {
    let listed = Value::Array([1.0, f64::NAN].map(Value::F64).into());
    let world = World::new().alias("missing", "f32(nan)").value("listed", listed);
    let mentions_nan =
        |source| Program::elements(&parse(source).unwrap(), &world, F32).unwrap().mentions_nan();
    assert!(["i > 0 ? nan : 1", "missing + i", "listed[i]"].into_iter().all(mentions_nan));
    assert!(!["sqrt(-1) + i", "[inf - inf][i]"].into_iter().any(mentions_nan));
}
