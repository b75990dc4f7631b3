//! Buffers of structs and of pointers, structs by value, and modules' variables.

use crate::support::{Project, all_end_as, all_pass, launch, repository};

fn common() -> String {
    let source = repository().join("tests/cli/specs/structs.hip");
    format!(
        "[modules.m]\nsource = '{}'\n\
         [buffers.a]\ntype = 'i32'\ninit = [1, 2]\n\
         [buffers.pairs]\nlen = 2\nfields = {{ key = {{ type = 'i32' }}, value = {{ type = 'f32' }} }}\n\
         [[expect]]\nthat = true",
        source.display()
    )
}

fn expect(buffer: &str, equals: &str) -> String {
    format!("[[expect]]\nbuffer = '{buffer}'\nequals = {equals}\n")
}

#[test]
fn members_pointers_and_variables_arrive_where_the_kernel_looks() {
    let spread = launch("spread", "'pairs[1..]', ['i32(-3)', '0.5f']");
    let twin = "[buffers.twin]\nlen = 2\nfields = { k = { type = 'i32' }, v = { type = 'f32' } }\n";
    let counter =
        "buffers.counter = { type = 'i32', symbol = 'counter', len = 1, device = 'each' }\n";
    let fill =
        |buffer: &str, value: i32| format!("[[steps]]\nfill = '{buffer}'\nvalue = {value}\n");
    #[rustfmt::skip]
    all_pass(&common(), &[
        &(fill("pairs", 0) + &spread + &expect("pairs.key", "[0, -3]") + &expect("pairs.value[1..]", "0.5")),
        &format!("{twin}{spread}[[steps]]\ncopy = 'pairs[1..]'\nto = 'twin[..1]'\n{}", expect("twin.k[..1]", "-3")),
        &(launch("unwrap", "'a', ['i32(1)', 'i32(0)', 'i64(0)'], [-2, 3]") + &expect("a", "[-5, 2]")),
        &format!("[buffers.p]\ntype = 'ptr'\ninit = ['a[1..]', 'null']\n{}{}", launch("bump", "'p'"), expect("a", "[1, 3]")),
        &format!("[buffers.p]\nlen = 1\nfields.to = {{ type = 'ptr', init = 'a' }}\n{}{}", launch("bump", "'p'"), expect("a", "2")),
        &format!("{}{}{}{}", counter.replace("buffers.counter =", "[buffers]\ncounter ="), fill("counter@1", 20),
            launch("count", "") + "device = 'each'\n", expect("counter", "'dev == 1 ? 21 : 8'")),
        &format!("[buffers.limit]\ntype = 'i32'\nsymbol = 'limit'\nlen = 1\n{}", expect("limit", "9")),
    ]);
}

#[test]
fn a_field_has_its_own_poison_and_an_overrun_counts_in_structs() {
    let keys = |threads| {
        launch("keys_only", "'pairs'").replace("block = 1", &format!("block = {threads}"))
    };
    #[rustfmt::skip]
    all_end_as("fail", &common(), &[
        (&(keys(2) + &expect("pairs.key", "1") + &expect("pairs.value", "'nan'")),
            "expect::mismatch: `pairs.value` differs in 2 of 2 elements; 2 never written"),
        (&keys(3), "expect::overrun: `pairs` was written past its end: 1 element of its guard changed, at [2]"),
    ]);
}

#[test]
fn a_struct_pointer_or_variable_that_does_not_fit_is_refused_at_its_line() {
    // A launch whose `args` line is marked as the place of the error.
    let given = |kernel: &str, arguments: &str| {
        launch(kernel, arguments).replace("]\n", "] #!\n").replacen(" #!", "", 1)
    };
    let variable = |keys: &str| format!("[buffers.v] #!\n{}", keys.replace(", ", "\n"));
    #[rustfmt::skip]
    all_end_as("invalid", &common(), &[
        (&given("spread", "'pairs', [1, 2]"), "plan::argument: argument 2 of `spread` is `Pair`, but member 1 does not say its type"),
        (&given("spread", "'pairs', ['i32(1)', 'f64(2)']"), "plan::argument: argument 2 of `spread` is `Pair`, but these members take 16 bytes, not 8"),
        (&given("unwrap", "'a', ['i32(1)'], [1, 2]"), "plan::argument: argument 2 of `unwrap` is `Wide`, but these members take 4 bytes, not 16"),
        (&given("spread", "'pairs', 1"), "plan::argument: argument 2 of `spread` is `Pair`, but this is not an array"),
        (&given("unwrap", "'a', ['i32(1)', 'i32(0)', 'i64(0)'], [1, 2, 3]"), "plan::argument: argument 3 of `unwrap`"),
        (&given("unwrap", "'pairs', ['i32(1)', 'i32(0)', 'i64(0)'], [1, 2]"), "plan::argument: argument 1 of `unwrap` is `int*`, but `pairs` holds { i32, f32 }"),
        (&given("unwrap", "'pairs.key', ['i32(1)', 'i32(0)', 'i64(0)'], [1, 2]"), "plan::bad_slice: a field has no memory of its own"),
        ("[[expect]]\nbuffer = 'pairs' #!\nequals = 0", "plan::element_type: `pairs` holds structs"),
        ("[[expect]]\nbuffer = 'pairs.kye' #!\nequals = 0", "plan::unknown_buffer: `pairs` has no field `kye`"),
        ("[[expect]]\nthat = 'pairs[0] == 0' #!", "expr::type: `pairs` holds structs"),
        ("[[steps]]\nfill = 'pairs' #!\nvalue = 1", "plan::element_type"),
        ("[[steps]]\ncopy = 'pairs'\nto = 'a' #!", "plan::element_type: `pairs` is { i32, f32 }, but `a` is i32"),
        ("[buffers.p]\ntype = 'ptr'\nlen = 2\ninit = ['a'] #!", "plan::length"),
        ("[buffers.p]\ntype = 'ptr'\ninit = ['a']\n[[steps]]\nalloc = 'a' #!", "plan::lifetime: a buffer of pointers holds the address of `a`"),
        ("[buffers.p]\nlen = 1\ntype = 'u8' #!\nfields.x.type = 'u8'", "spec::misplaced_key: `type` does not go with `fields`"),
        (&variable("type = 'f32', len = 1, symbol = 'counter'"), "plan::symbol: `counter` holds i32, but `v` holds f32"),
        (&variable("type = 'i32', len = 2, symbol = 'counter'"), "plan::symbol: `counter` has 4 bytes, but `v` has 8"),
        (&("[buffers.u]\ntype = 'i32'\nlen = 1\nsymbol = 'counter'\n".to_owned() + &variable("type = 'i32', len = 1, symbol = '::counter'")),
            "plan::symbol: two buffers are this one variable"),
        (&variable("type = 'i32', init = [1], symbol = 'limit'"), "plan::symbol: `limit` is `const`"),
        ("[buffers.v]\ntype = 'i32'\nlen = 1\nsymbol = 'countr' #!", "kernel::unknown: `countr` names no one variable"),
        ("[buffers.v]\ntype = 'i32'\nlen = 1\nsymbol = 'count' #!", "kernel::unknown: `count` names no one variable"),
        ("[buffers.v]\ntype = 'i32'\nlen = 1\nsymbol = 'counter'\nguard = true #!", "spec::misplaced_key"),
    ]);
}

#[test]
fn a_launch_is_ordered_against_all_that_its_pointers_and_variables_reach() {
    let then_fill = |buffer: &str| format!("[[steps]]\nfill = '{buffer}'\nvalue = 0\n");
    let pointers = "[buffers.p]\ntype = 'ptr'\nlen = 1\n";
    let aimed = "[buffers.p]\ntype = 'ptr'\ninit = ['null']\n";
    let copied = "[buffers.q]\ntype = 'ptr'\ninit = ['a']\n[[steps]]\ncopy = 'q'\nto = 'p'\n";
    let variable = "[buffers.v]\ntype = 'i32'\nlen = 1\nsymbol = 'counter'\n";
    for (steps, edge) in [
        (format!("{pointers}{copied}{}{}", launch("bump", "'p'"), then_fill("a")), "`a`"),
        (
            [pointers, &launch("publish", "'p', 'a'"), &launch("bump", "'p'"), &then_fill("a")]
                .concat(),
            "`a`",
        ),
        ([variable, &then_fill("a"), &launch("count", ""), &then_fill("v")].concat(), "`v`"),
        (
            [aimed, &launch("publish", "'p', 'a'"), &launch("bump", "'p'"), &then_fill("a")]
                .concat(),
            "`a`",
        ),
    ] {
        let plan = Project::with_spec(&(steps + &common())).hipscen(&["plan"]).stdout;
        let last = plan.lines().last().unwrap_or_default();
        assert!(last.contains("follows 2") && last.ends_with(edge), "{plan}");
    }
}
