//! Tests that no expression can cause a panic, a stack overflow or a hang.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::fuzz::FuzzTarget;

/// Parses and evaluates `source` in every way. Returns the error code of a run over 70 elements.
fn outcome(world: &World, source: &str) -> Option<Code> {
    let _ = (Template::parse(source, &origin(source)), BufferRef::parse(source, &origin(source)));
    let _ = world.eval(source);
    if let Ok(program) = parse(source).and_then(|expr| Program::predicate(&expr, world)) {
        program.operands(1, &world.views(&program));
    }
    world.ints(source, 70).err().map(|error| error.code)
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
            let deepest = format!("({}) == 0", nested(125));
            assert_eq!(outcome(&world, &deepest), None, "{before}{after}");
            assert_eq!(outcome(&world, &nested(50_000)).unwrap(), Code::ExprTooDeep);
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
    assert_eq!(code(chain(1000, "x").eval("x0")), Code::ExprTooDeep);
    assert_eq!(code(chain(20, "sum(k in 0..1, x)").eval("x0")), Code::ExprTooDeep);
    assert_eq!(code(chain(50, "x + x").eval("x0")), Code::ExprTooLarge);
    for source in [
        "sum(k in 0..0ull - 1, k)",
        "sum(k in 0..1 << 30, sum(j in 0..1 << 30, j + k))",
        "any(k in 0..1 << 50, archs[k % 2] == '')",
    ] {
        assert_eq!(code(World::new().eval(source)), Code::ExprTooLarge, "{source}");
    }
}

/// Expressions that parse, with operands of every kind in every place.
fn ill_typed() -> impl Strategy<Value = String> {
    const LEAVES: &str = "i; k; 0; 3; (-1); (1 << 63); ~0ull; 1.5f; nan; true; a; a.init; a[i]; \
        a@1; primes; archs; device; 'é'; []";
    const FORMS: &str = "(X + Y); (X / Y); (X % Y); (X >> Y); (X == Y); (X < Y); (X && Y); \
        (X || Y); (X ? Y : Z); (-X); (~X); X[Y]; [X, Y]; a@(X)[Y]; len(X); \
        bits(X); abs(X); f16(X); cdiv(X, Y); pow(X, Y); min(X, Y, Z); \
        fma(X, Y, Z); popcount(X); sum(k in i8(X)..i8(Y) % 9, Z); \
        all(k in 0..3, X); max(k in X..X + 2, Y)";
    let one_of = |all: &'static str| prop::sample::select(Vec::from_iter(all.split("; ")));
    one_of(LEAVES).prop_map(str::to_owned).prop_recursive(3, 16, 3, move |inner| {
        (one_of(FORMS), [inner.clone(), inner.clone(), inner])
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
        prop_assert_ne!(code, Some(Code::ExprInternal));
    }
}

#[test]
fn fuzz_expression() {
    let seeds = [
        "1.618f + i * 2 - cdiv(n, 3) % 0x1f",
        "i < 4 && !(a[i] >> 1 & 1) || i == 7 ? -a.init[i] : ~0ull / 3u",
        "sum(k in 0..n, f64(x[k]) * a[(i + k) % len(a)])",
        "max(d in 0..devices, a@(d % 2)[i]) + all(k in 0..i, any(j in 0..k, j < twice))",
        "fma(x[i], 2.5e-3, pow(abs(x[0]), 0.5)) + isnan(f16(nan)) + min(i, 3, n)",
        "popcount(bits(x[i])) ^ u8(i << 3) | i32(bf16(1e3))",
        "archs[1] == backend && device.warp_size >= 32 && device.name != 'é'",
        "primes[i % 4] + [1, 2.5, true][2] + len(primes)",
        "a@(devices - 2)[2..n]",
        "0..n / 2",
        "x${n + 1}$${y}${archs}${device}",
    ];
    #[rustfmt::skip]
    let words = vec![
        "0", "1", "(-1)", "63", "64", "(1 << 63)", "9223372036854775807", "~0ull", "0x1p-1074", "1e308",
        "-0.0", "1.5f", "nan", "inf", "true", "i", "k", "a", "a[i]", "x[i]", "a@1", "primes", "device",
        "'é'", "[]", "itself", " + ", " - ", " * ", " / ", " % ", " << ", " >> ", " == ", " && ", "!",
        "-", "~", "i ? i : ", "..", ".", "@", ",", "${", "}", "sum", "all", "i8", "u64", "f16", "bool",
        "bits", "len", "cdiv", "abs", "floor", "sqrt", "pow", "seconds", "version", "",
    ];
    let world =
        World::new().with("a", ElementType::U8, 9, "i").with("a@1", ElementType::U8, 9, "7");
    let world = world.with("x", ElementType::F32, 9, "i / 3f");
    let world = world.alias("twice", "2 * i").alias("itself", "itself");
    let short_range = regex::Regex::new(r"in [0-9i]\.\.([0-9ikn]|devices),").unwrap();
    let read = move |bytes: &[u8]| {
        let source = &*String::from_utf8_lossy(bytes);
        let origin = &origin(source);
        _ = Template::parse(source, origin).and_then(|template| template.render(&world));
        _ = (BufferRef::parse(source, origin), Sequence::parse(source, origin));
        // Only short ranges are run, since a long one may rightly last until a case's timeout.
        let ranges = source.matches("..").count();
        let is_short = ranges <= 4 && short_range.find_iter(source).count() == ranges;
        let outcome = parse(source).and_then(|expr| {
            _ = (expr.references(), expr.eval(&world));
            let program = Program::elements(&expr, &world, ElementType::F64)?;
            if is_short {
                program.operands(1, &world.views(&program));
                program.run(0, &mut [0; 9 * 8], &world.views(&program))?;
            }
            Ok(())
        });
        outcome.map_err(|error| {
            assert_ne!(error.code, Code::ExprInternal);
            assert!(source.get(error.span.clone().unwrap().range).is_some(), "a span is astray");
            error.message.clone()
        })
    };
    let seeds = seeds.map(Vec::from).to_vec();
    FuzzTarget { seeds, words, inputs: 3000, memory: 256 << 20, read }.fuzz();
}
