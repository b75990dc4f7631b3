//! Fuzzes specs: each damaged one must be planned, or be refused with a message that can be shown.

use std::path::Path;
use std::sync::Arc;

use walkdir::WalkDir;

use super::{Nothing, image, specs};
use crate::device::Backend;
use crate::device::cpu::Cpu;
use crate::diagnostic::{Code, Diagnostic};
use crate::fuzz::FuzzTarget;
use crate::module::{Image, Variable};
use crate::plan::Plan;
use crate::report::{Sources, with_source};
use crate::scenario::{Machine, Overrides, Unit, resolve, select};
use crate::spec::{expand, load};

/// Longer specs would only slow the search.
const MAX_SEED_BYTES: usize = 1500;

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
const WORDS: &[&str] = &[
    "0", "1", "2", "-1", "1e308", "nan", "4294967296", "9223372036854775807", "18446744073709551615",
    "(1 << 62)", "true", "false", "[]", "{}", "\"\"", "each", "1979-05-27", "${", "${n}", "}", "é",
    "\\u0000", "\u{feff}", "\r\n", "'''", "@", "@1", "..", "[0..0]", "i", "dev", "devices", "", " - ", " * ",
    "null", "ptr", "host", "managed", "bool", "f16", "u8", "graph", "explicit", "memory_fault",
    "\nrepeat = 3\n", "\ndevice = 'each'\n", "\nfor = { q = '0..devices' }\n", "\nwhen = 'dev == 1'\n",
    "\nstream = 'null'\n", "\nblocking = true\n", "\nid = 'g'\n", "\nafter = 'g'\n",
    "\nerror = 'assert'\n", "\n[[steps]]\nalloc = 'a'\n", "\n[[steps]]\nfree = 'a'\n",
    "\n[[steps]]\nwait = 'device'\n", "\n[[expect]]\nthat = \"seconds('g') > 0\"\n",
];

/// The small shipped specs, edited to need no kernel files. Writes their fragments to `folder`.
fn shipped(folder: &Path) -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for entry in WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/specs")).sort_by_file_name() {
        let entry = entry.unwrap();
        let name = entry.file_name().to_string_lossy();
        if name.ends_with(".toml") {
            let text = std::fs::read_to_string(entry.path()).unwrap();
            let text = text.replace("source = ", "code = ").replace("../", "");
            if name.starts_with('_') {
                std::fs::write(folder.join(&*name), text).unwrap();
            } else if text.len() <= MAX_SEED_BYTES {
                seeds.push(text.into_bytes());
            }
        }
    }
    seeds
}

fn image_with_variables(unit: &Unit) -> Arc<Image> {
    let variable = |name: &String| Variable {
        name: name.clone(),
        symbol: name.clone(),
        is_indirect: false,
        bytes: None,
        element: None,
        read_only: false,
    };
    let variables = unit.request.variables.iter().map(variable).collect();
    Arc::new(Image { variables, ..Arc::unwrap_or_clone(image(unit)) })
}

/// Does all that `hipscen check` does for the spec's first case, except compiling.
fn check(path: &Path, machine: &Machine) -> Result<(), Vec<Diagnostic>> {
    let (spec, files) = load(path, &[])?;
    let case = expand(&spec, path, "spec", files, &[])?.swap_remove(0);
    let assignment = select(&spec, &case, machine, None, &[], &Nothing)?;
    let scenario = resolve(&spec, &case, &assignment, Overrides::default(), &Nothing)?;
    let images: Vec<_> = scenario.units.iter().map(image_with_variables).collect();
    Plan::new(scenario, &images)?.view(100);
    Ok(())
}

#[test]
fn fuzz_spec() {
    let folder = tempfile::tempdir().unwrap();
    let (path, cpu) = (folder.path().join("spec.toml"), Cpu::new());
    let (runtime, devices) = (cpu.runtime().clone(), cpu.devices().to_vec());
    let machine = Machine { rotation: 0, runtime, devices, is_build_target: false };
    let read = move |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        check(&path, &machine).map_err(|findings| {
            assert!(
                with_source(&findings[0], Sources(&[])).contains(&findings[0].code.to_string())
            );
            assert_ne!(findings[0].code, Code::ExprInternal);
            findings[0].message.clone()
        })
    };
    std::fs::write(folder.path().join("_part.toml"), "params.inherited = 1").unwrap();
    let launches = specs::spec(&[
        "launch = 'k'\nmodule = 'pure'\ngrid = 1\nblock = [2, 1]\nargs = ['own@1', 'second[2..4]']",
        "repeat = 2\nsteps = [{ fill = 'first', value = 1 }, { copy = 'first', to = 'pinned' }]",
    ]);
    let own = [SPEC.to_owned(), format!("mode = 'graph'\n{launches}"), launches];
    let mut seeds = shipped(folder.path());
    for text in own {
        assert_eq!(read(text.as_bytes()), Ok(()));
        // These valid specs reach the most code, so each is a seed eight times.
        seeds.extend(vec![text.into_bytes(); 8]);
    }
    let words = WORDS.to_vec();
    FuzzTarget { seeds, words, inputs: 1500, memory: 512 << 20, read }.fuzz();
}
