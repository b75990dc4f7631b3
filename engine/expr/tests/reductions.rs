//! Tests of `sum`, `min`, `max`, `all` and `any` over ranges.

use super::ElementType::{F32, F64, I32};
use super::*;

#[test]
fn a_matrix_product_matches_a_loop() {
    let size = 48;
    let world = World::new().value("n", Value::Int(size as i64));
    let world =
        world.with("a", F32, size * size, "i / 7f").with("b", F32, size * size, "i % 5 - 1.3f");
    let product = |i: usize| {
        let term = |k| {
            f64::from((i / size * size + k) as f32 / 7.0)
                * f64::from(((k * size + i % size) % 5) as f32 - 1.3)
        };
        (0..size).map(term).fold(0.0, |sum, term| sum + term).to_le_bytes()
    };
    let source = "sum(k in 0..n, f64(a[i / n * n + k]) * b[k * n + i % n])";
    // The evaluator sums many elements in one way and a few in another. Both must round alike.
    for range in [0..size * size, 100..103] {
        let expected = range.clone().flat_map(product).collect();
        assert_eq!(world.bytes(source, F64, range), Ok(expected));
    }
}

#[test]
fn ranges_may_nest_and_depend_on_i() {
    let source = "sum(k in i / 2..i % 9 + i / 2 - 1, k * max(j in 0..k % 4 + 1, (i + j) % 5))";
    let inner = |i: i64, k: i64| (0..k % 4 + 1).map(|j| (i + j) % 5).max().unwrap();
    let outer = |i: i64| (i / 2..i % 9 + i / 2 - 1).map(|k| k * inner(i, k)).sum();
    assert_eq!(World::new().ints(source, 3000), Ok((0..3000).map(outer).collect()));
    let uneven = World::new().ints("sum(k in 0..(i == 3 ? 5000 : 1), k + i)", 5);
    assert_eq!(uneven.unwrap(), [0, 1, 2, 4999 * 2500 + 15_000, 4]);
}

#[test]
fn a_let_sees_the_variable_and_may_hold_a_range_of_its_own() {
    let world = World::new().alias("square", "k * k").alias("total", "sum(k in 0..4, square)");
    assert_eq!(world.eval("sum(k in 0..3, total + k)"), Ok(Value::Int(45)));
}

#[test]
fn a_range_over_devices_is_unrolled() {
    let world =
        World::new().with("a", F32, 3, "i").with("a@1", F32, 3, "10").with("a@2", F32, 3, "100");
    assert_eq!(world.ints("sum(d in 0..devices, a@d[i])", 3).unwrap(), [110, 111, 112]);
    assert_eq!(world.holds("sum(k in 0..3, sum(d in 0..devices, a@d[k])) == 333"), Ok(true));
    assert_eq!(world.holds("max(d in 0..devices, sum(k in 0..3, a@d[k])) == 300"), Ok(true));
    assert_eq!(world.holds("(sum(d in 0..0, a@d[0]) + 1) / 2 == 0.5"), Ok(true));
    assert_eq!(failure(world.ints("sum(d in 0..4, a@d[i])", 1)), "plan::unknown_buffer: no `a@3`");
    assert_eq!(code(world.ints("sum(d in 0..i, a@d[i])", 1)), Code::ExprNotConstant);
}

#[test]
fn all_and_any_stop_at_the_deciding_term() {
    let world = World::new().with("a", I32, 100, "i");
    assert_eq!(world.holds("any(k in 0..9999, a[k] == 99)"), Ok(true));
    assert_eq!(world.ints("all(k in 0..101, a[k] != i)", 100), Ok(vec![0; 100]));
    assert_eq!(
        failure(world.ints("all(k in 0..101, a[k] != i)", 200)),
        "expr::out_of_range: index 100 is out of range for `a`, whose length is 100, at i = 100, k = 100"
    );
}

#[test]
fn an_empty_range_evaluates_nothing() {
    let world = World::new();
    assert_eq!(world.ints("sum(k in 0..i, 6 / i)", 4).unwrap(), [0, 6, 6, 6]);
    assert_eq!(world.eval("all(k in 3..3, 1 / 0) && !any(k in 0..0, true)"), Ok(Value::Bool(true)));
    assert_eq!(code(world.eval("sum(k in 3..0, k)")), Code::ExprReversedRange);
    assert!(failure(world.ints("max(k in i..5, k)", 99)).ends_with("5..5 is empty, at i = 5"));
}

#[test]
fn sums_are_wide_and_a_nan_is_never_skipped() {
    let world = World::new().with("a", F32, 3, "i == 1 ? nan : 0");
    assert_eq!(world.eval("sum(k in 0..2, k == 0 ? 16777216f : 1f)"), Ok(Value::F64(16_777_217.0)));
    assert_eq!(world.holds("isnan(max(k in 0..3, a[k])) && isnan(min(k in 0..3, a[k]))"), Ok(true));
}
