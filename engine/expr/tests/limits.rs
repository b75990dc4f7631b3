//! No input may panic, overflow the stack or hang.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Runs `source` every way, and gives the code of its error.
fn outcome(world: &World, source: &str) -> Option<String> {
    let _ = (Template::parse(source, &origin(source)), BufferRef::parse(source, &origin(source)));
    let _ = world.eval(source);
    if let Ok(program) = parse(source).and_then(|expr| Program::predicate(&expr, world)) {
        program.operands(1, &world.views(&program));
    }
    world.ints(source, 70).err().map(|error| error.code.clone())
}

#[test]
fn the_deepest_nesting_fits_half_a_threads_stack_and_deeper_is_refused() {
    let forms = [
        ("(", ")"),
        ("-", ""),
        ("abs(", ")"),
        ("a[", "]"),
        ("i ? i : ", ""),
        ("", " + i"),
        ("", " && i"),
    ];
    let check = move || {
        let world = World::new().with("a", ElementType::I32, 70, "i");
        for (before, after) in forms {
            let nested = |depth| format!("{}i{}", before.repeat(depth), after.repeat(depth));
            assert_eq!(
                outcome(&world, &format!("({}) == 0", nested(125))),
                None,
                "{before}{after}"
            );
            assert_eq!(outcome(&world, &nested(50_000)).unwrap(), "hipscen::expr::too_deep");
        }
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn lets_and_ranges_cannot_expand_without_end() {
    let chain = |count, body: &str| {
        let link = |world: World, n: usize| {
            world.alias(&format!("x{n}"), &body.replace('x', &format!("x{}", n + 1)))
        };
        (0..count).fold(World::new(), link).alias(&format!("x{count}"), "1")
    };
    assert!(failure(chain(1000, "x").eval("x0")).starts_with("expr::too_deep"));
    assert!(failure(chain(20, "sum(k in 0..1, x)").eval("x0")).starts_with("expr::too_deep"));
    assert!(failure(chain(50, "x + x").eval("x0")).starts_with("expr::too_large"));
    for source in [
        "sum(k in 0..0ull - 1, k)",
        "sum(k in 0..1 << 30, sum(j in 0..1 << 30, j + k))",
        "any(k in 0..1 << 50, archs[k % 2] == '')",
    ] {
        assert!(failure(World::new().eval(source)).starts_with("expr::too_large"), "{source}");
    }
}

/// Expressions that parse, with operands of every kind in every place.
fn ill_typed() -> impl Strategy<Value = String> {
    const LEAVES: &[&str] = &[
        "i",
        "k",
        "0",
        "3",
        "(-1)",
        "(1 << 63)",
        "~0ull",
        "1.5f",
        "nan",
        "true",
        "a",
        "a.init",
        "a[i]",
        "a@1",
        "primes",
        "archs",
        "device",
        "'é'",
        "[]",
    ];
    const FORMS: &[&str] = &[
        "(X + Y)",
        "(X / Y)",
        "(X % Y)",
        "(X >> Y)",
        "(X == Y)",
        "(X < Y)",
        "(X && Y)",
        "(X || Y)",
        "(X ? Y : Z)",
        "(-X)",
        "(~X)",
        "X[Y]",
        "[X, Y]",
        "a@(X)[Y]",
        "len(X)",
        "bits(X)",
        "abs(X)",
        "f16(X)",
        "cdiv(X, Y)",
        "pow(X, Y)",
        "min(X, Y, Z)",
        "fma(X, Y, Z)",
        "popcount(X)",
        "sum(k in i8(X)..i8(Y) % 9, Z)",
        "all(k in 0..3, X)",
        "max(k in X..X + 2, Y)",
    ];
    prop::sample::select(LEAVES).prop_map(str::to_owned).prop_recursive(3, 16, 3, |inner| {
        (prop::sample::select(FORMS), [inner.clone(), inner.clone(), inner])
            .prop_map(|(form, [x, y, z])| form.replace('X', &x).replace('Y', &y).replace('Z', &z))
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_gives_a_value_or_a_diagnostic(
        source in prop_oneof![ill_typed(), "[0-9a-fikxE_.+'é@$(){}\\[\\] -]{0,10}"],
    ) {
        let code = outcome(&World::new().with("a", ElementType::U8, 9, "i"), &source);
        prop_assert_ne!(code.as_deref(), Some("hipscen::expr::internal"));
    }
}
