//! Tests of templates, buffer references, `for` ranges and free names.

use super::*;

fn render(source: &str) -> Result<String> {
    Template::parse(source, &origin(source))?.render(&World::new())
}

#[test]
fn templates_fill_their_holes() {
    assert_eq!(render("é${n * 2}, ${ backend }$${n} $n ${'}'}").unwrap(), "é16, cpu${n} $n }");
    assert_eq!(
        render("${2f} ${1e21} ${1e-7} ${nan} ${-inf}").unwrap(),
        "2.0 1.0e21 1.0e-7 nan -inf"
    );
    assert_eq!(render("${device} ${archs}").unwrap(), "Big GPU ['gfx942', 'cpu']");
    assert_eq!(failure(render("a ${n")), "expr::syntax: this `${` is never closed");
    assert_eq!(render("ab ${1 + m}").unwrap_err().span.clone().unwrap().range, 9..10);

    let template = |source| Template::parse(source, &origin(source)).unwrap();
    assert_eq!(template("$${n}").literal(), Some("${n}"));
    assert_eq!(template("${n}").literal(), None);
    assert_eq!(template("${n}${m}").references()[1].name, "m");
}

#[test]
fn a_buffer_reference_has_a_name_a_device_and_a_slice() {
    let read = |source| BufferRef::parse(source, &origin(source));
    for (source, parts) in [
        ("a", "None None"),
        ("a[2..10]", "None Some((Some(`2`), Some(`10`)))"),
        ("a@1[..n]", "Some(`1`) Some((None, Some(`n`)))"),
        ("a@peer[1..]", "Some(`peer`) Some((Some(`1`), None))"),
        ("a@((dev + 1) % devices)", "Some(`(dev + 1) % devices`) None"),
    ] {
        let BufferRef { name, device, slice, .. } = read(source).unwrap();
        assert_eq!(format!("{} {device:?} {slice:?}", name.value), format!("a {parts}"));
    }
    for source in ["", "1", "a[2]", "a@", "a + 1", "a[0..1]@1"] {
        assert_eq!(code(read(source)), Code::ExprSyntax, "{source}");
    }
}

#[test]
fn a_for_goes_over_a_range_or_an_array() {
    let read = |source| format!("{:?}", Sequence::parse(source, &origin(source)).unwrap());
    assert_eq!(read("1..bits + 1"), "Range(`1`, `bits + 1`)");
    assert_eq!(read("primes"), "Array(`primes`)");
}

#[test]
fn references_are_the_free_names_in_order() {
    let expr = parse("sum(k in k..n, a@peer.init[k] + min(b@1.init[i], t.x)) + k").unwrap();
    let shown = |found: &Reference| match &found.device {
        Some(device) => format!("{}@{device:?}", found.name),
        None => found.name.clone(),
    };
    let found: Vec<_> = expr.references().iter().map(shown).collect();
    assert_eq!(found, ["k", "n", "a@`peer`", "peer", "b@`1`", "i", "t", "k"]);
}

#[test]
fn an_identifier_is_an_ascii_word_and_no_boolean() {
    assert!(["a", "_b2", "in"].into_iter().all(is_identifier));
    assert!(!["", "2a", "a-b", "é", "true"].into_iter().any(is_identifier));
}
