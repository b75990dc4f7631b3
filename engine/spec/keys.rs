//! Every key of a spec, with its type and description, by the TOML table that takes it.
//!
//! The decoder takes only these keys, and the spec's JSON Schema is generated from them.

use serde_json::{Value, json};
use strum::{VariantArray, VariantNames};

use super::schema::Type::{self, *};
use super::schema::{self, KeyTable, TEXTS, VERSION_KEY, exactly_one, merged};
use super::{
    Bundle, CallTime, Channel, CompilerKind, Feature, Memory, Mode, Order, PortableOutcome,
    Returns, VerbKind, Word,
};
use crate::element::ElementType;
use crate::target::BackendKind;

/// A module has exactly one of these keys.
pub const MODULE_CODE: &[&str] = &["source", "code", "binary"];
/// An `init` or `equals` table has exactly one of these keys.
pub const DATA_FORMS: &[&str] = &["file", "bits", "random", "snapshot"];
/// An expectation has exactly one of these keys.
pub const SUBJECTS: &[&str] = &["buffer", "that", "output", "file", "build", "assembly"];

pub static ALL: [&KeyTable; 10] =
    [&TOP, &REQUIRES, &LIMITS, &PROFILE, &MODULE, &BUFFER, &FIELD, &DATA, &STEP, &EXPECT];

/// The text of `schemas/spec.schema.json`.
pub fn spec_schema() -> String {
    schema::generate("hipscen spec", "One GPU test scenario, in format version 1.", &TOP)
}

#[rustfmt::skip]
pub static TOP: KeyTable = KeyTable { title: "the top level", keys: &[
    VERSION_KEY,
    ("description", Text, "What the spec shows, for people and reports."),
    ("tags", TEXTS, "Names for --tag to choose by."),
    ("timeout", Text, "The time limit of the whole case. Default \"60s\"."),
    ("isolate", FORMULA, "Whether the case gets a process of its own."),
    ("order", Keyword(Order::names), "\"inferred\" orders steps that share memory; \"explicit\" \
        leaves all ordering to the spec."),
    ("mode", Keyword(Mode::names), "\"streams\" submits each step on its own; \"graph\" submits \
        the plan as a HIP or CUDA graph."),
    ("include", TEXTS, "Fragments to merge in first."),
    ("params", Json(|| json!({"type": "object"})), "Constants, which --set can override."),
    ("matrix", Named(&Json(|| json!({"type": "array", "minItems": 1}))),
        "Axes and their values. There is one case for each combination."),
    ("let", Named(&FORMULA), "Named expressions, evaluated where they are used."),
    ("requires", Defined("requires", &Table(&REQUIRES)),
        "What a case needs. Without it, the case is skipped."),
    ("env", VARIABLES, "Variables to set before the runtime loads. false unsets one."),
    ("limits", Defined("limits", &Table(&LIMITS)), "Sizes to set in the runtime, in bytes."),
    ("profile", Defined("profile", &Table(&PROFILE)), "Coverage, and compiling with a profile."),
    ("modules", Named(&Defined("module", &Table(&MODULE))), "Kernel source, by name."),
    ("buffers", Named(&Defined("buffer", &Table(&BUFFER))), "Memory, by name."),
    ("steps", Array(&Defined("step", &Table(&STEP))), "What to do. Each entry has one verb."),
    ("expect", Array(&Defined("expectation", &Table(&EXPECT))),
        "What must hold. Each entry has one subject."),
], rules: || json!({}) };

#[rustfmt::skip]
pub static REQUIRES: KeyTable = KeyTable { title: "[requires]", keys: &[
    ("devices", FORMULA, "The least number of devices. Default 1."),
    ("backend", FilledList(&BACKEND), "The backends that it may run on."),
    ("arch", FilledList(&Text), "Globs on the processor, such as \"gfx9*\" or \"sm_90\"."),
    ("features", List(&Keyword(Feature::names)), "Features that each device must have."),
    ("tools", TEXTS, "Programs on PATH, such as \"python3\" or \"clang >= 23\"."),
    ("when", FORMULA, "A condition that each device must meet."),
], rules: || json!({}) };

#[rustfmt::skip]
pub static LIMITS: KeyTable = KeyTable { title: "[limits]", keys: &[
    ("printf_buffer", FORMULA, "The bytes of the printf buffer."),
    ("stack", FORMULA, "The bytes of each thread's stack."),
    ("heap", FORMULA, "The bytes that kernels' malloc draws on."),
], rules: || json!({}) };

#[rustfmt::skip]
pub static PROFILE: KeyTable = KeyTable { title: "[profile]", keys: &[
    ("coverage", FORMULA,
        "Instrument the modules, and write a profile for each device that ran a kernel."),
    ("use", Text, "A profile to compile the modules with."),
], rules: || json!({}) };

#[rustfmt::skip]
pub static MODULE: KeyTable = KeyTable { title: "a module", keys: &[
    ("source", Text, "A HIP or CUDA C++ file."),
    ("code", Text, "Inline source."),
    ("binary", Text, "A built code object, offload bundle, cubin, PTX or fatbin."),
    ("include_dirs", TEXTS, "Folders to search for headers."),
    ("defines", Named(&Json(|| json!({"type": ["string", "number", "boolean"]}))),
        "Macros and their values."),
    ("options", OPTIONS, "Compiler flags: a list, or lists under `all` and backends' names."),
    ("compiler", Keyword(CompilerKind::names),
        "\"runtime\" is hiprtc or NVRTC, and the default; \"offline\" is hipcc, clang or nvcc."),
    ("targets", TARGETS, "Architectures to build: a list, or lists under `all` and backends' \
        names. Default the device's own."),
    ("bundle", Keyword(Bundle::names),
        "Packs the targets into a fat binary, which the runtime picks from."),
    ("skip_includes", TEXTS, "Globs of headers to treat as empty, such as a test framework's."),
], rules: || exactly_one(MODULE_CODE) };

#[rustfmt::skip]
pub static BUFFER: KeyTable = KeyTable { title: "a buffer", keys: &[
    ("type", ELEMENT, "The type of its elements."),
    ("len", FORMULA, "Its length in elements. An array or a file in `init` can give it instead."),
    ("memory", Keyword(Memory::names), "Where it lives. Default \"device\"."),
    ("coherent", FORMULA,
        "For pinned memory: whether the host and a running kernel see each other's writes."),
    DEVICE_KEY,
    ("init", ANY_DATA, "Its first values: a number, an expression of `i`, an array, a file, bits \
        or random. Without it, it holds poison."),
    ("guard", FORMULA, "Whether the bytes on both sides are checked for overruns. Default true."),
    ("fields", Named(&Defined("field", &Table(&FIELD))),
        "In place of `type`: the members of a struct, laid out by C's rules."),
    ("symbol", Text, "The __device__ or __constant__ variable that this buffer is."),
    ("module", Text, "The variable's module, if there are several."),
], rules: || json!({"anyOf": [
    {"required": ["type", "len"]}, {"required": ["type", "init"]}, {"required": ["fields"]},
]}) };

#[rustfmt::skip]
pub static FIELD: KeyTable = KeyTable { title: "a field", keys: &[
    ("type", ELEMENT, "The field's type."),
    ("init", ANY_DATA, "Its first values, as for a buffer."),
], rules: || json!({"required": ["type"]}) };

#[rustfmt::skip]
pub static DATA: KeyTable = KeyTable { title: "an `init` or `equals` table", keys: &[
    ("file", Text, "A .npy file, or raw little-endian bytes."),
    ("offset", FORMULA, "The bytes to pass over at the start of a raw file."),
    ("bits", Array(&FORMULA), "Each element's bit pattern."),
    ("random", With(&Array(&FORMULA), || json!({"minItems": 2, "maxItems": 2})), "Uniform from \
        low to high, with high excluded. The same on every machine and in every release."),
    ("seed", FORMULA, "The seed of `random`. By default it comes from the buffer's name."),
    ("snapshot", Text, "For `equals`: a .npy file that `hipscen run --bless` records."),
], rules: || merged(exactly_one(DATA_FORMS), json!({
    "dependencies": {"offset": ["file"], "seed": ["random"]},
})) };

#[rustfmt::skip]
pub static STEP: KeyTable = KeyTable { title: "a step", keys: &[
    ("launch", Text, "Launches the kernel with this C++ name, such as \"ops::square<float>\"."),
    ("grid", EXTENT, "Blocks: one to three numbers."),
    ("block", EXTENT, "Threads in a block: one to three numbers."),
    ("args", Array(&ARGUMENT), "Arguments: numbers, booleans, expressions, buffers, \"null\", or \
        an array for a struct; for a call also \"stream('name')\"."),
    ("module", Text, "The kernel's module, if there are several."),
    ("copy", Text, "Copies this buffer or slice."),
    ("to", DEVICE, "Where it goes: a buffer for `copy`, a file for `save`, a device or \"host\" \
        for `prefetch`."),
    ("blocking", FORMULA, "Whether to use the runtime's synchronous call."),
    ("fill", Text, "Fills this buffer or slice."),
    ("value", FORMULA, "What to fill it with."),
    ("alloc", Text, "Allocates this buffer here, and not at the start."),
    ("free", Text, "Frees this buffer here, and not at the end."),
    ("wait", Text, "The host waits for \"device\", or for the stream with this name."),
    ("steps", Array(&Defined("step", &Table(&STEP))),
        "A group of steps, which take the group's keys."),
    ("id", Text, "A name for all of this step's copies and turns."),
    ("after", TEXTS, "The ids of steps that must come first."),
    DEVICE_KEY,
    ("stream", Text, "A stream's name. \"null\" and \"per_thread\" are the runtime's own."),
    ("when", FORMULA, "The step is left out unless this holds."),
    ("repeat", FORMULA, "How many times to run it."),
    ("for", Named(&Json(|| json!({"type": ["string", "array"]}))),
        "Loop names, each over a range such as \"0..8\" or an array. Several nest in order."),
    ("error", FilledList(&OUTCOME), "The step must fail in this way, or in one of these."),
    ("rows", FORMULA, "The rows of a 2D copy."),
    ("width", FORMULA, "The elements in each row."),
    ("from_pitch", FORMULA,
        "The elements from one row of the source to the next. Default `width`."),
    ("to_pitch", FORMULA, "The same for the destination."),
    ("save", Text, "Writes this buffer or slice to a .npy or raw file."),
    ("prefetch", Text, "Moves this managed buffer or slice."),
    ("exec", With(&Array(&FORMULA), || json!({"minItems": 1})),
        "Runs a program with these arguments, in ${tmp} and with no shell."),
    ("env", VARIABLES, "The program's variables. false unsets one."),
    ("exit", FORMULA, "The code that it must exit with. Default 0."),
    ("call", Text, "Calls this function of the loaded runtime."),
    ("returns", Keyword(Returns::names),
        "Whether it returns a status, which is the default, or nothing."),
    ("at", Keyword(CallTime::names), "\"exit\" makes the call during process teardown."),
    ("shared", FORMULA, "Bytes of dynamic shared memory for each block."),
    ("cooperative", FORMULA, "Whether all blocks run at once, so that the grid can synchronise."),
], rules: step_rules };

#[rustfmt::skip]
pub static EXPECT: KeyTable = KeyTable { title: "an expectation", keys: &[
    ("buffer", Text, "The buffer or slice to check."),
    ("equals", ANY_DATA, "For a buffer, any form of `init`. For text, the whole of it."),
    ("all", FORMULA, "A condition on `i` that must hold for every element."),
    ("abs", FORMULA, "Elements may differ by abs + rel * abs(expected)."),
    ("rel", FORMULA, "Elements may differ by abs + rel * abs(expected)."),
    ("ulp", FORMULA, "Elements may be this many values of their type apart."),
    ("rel_rms", FORMULA,
        "The most that the RMS of the errors may be, over that of the expected values."),
    ("unordered", FORMULA, "Whether to compare as multisets."),
    ("that", FORMULA, "A condition that must hold."),
    ("output", Keyword(Channel::names), "The text to check. Device printf is on stdout."),
    ("file", Text, "A file that must exist, and whose text is checked."),
    ("build", Text, "The module whose compiler's messages are checked."),
    ("fails", FORMULA, "Whether the module must not compile."),
    ("assembly", Text, "The module whose generated code is checked."),
    ("lines", With(&Named(&FORMULA), || json!({"minProperties": 1})),
        "Each line of the text, and how often it occurs."),
    ("others", FORMULA, "Whether lines that `lines` does not list are allowed."),
    ("in_order", FilledList(&Text),
        "Patterns that must be found one after another: text with {{regex}} holes."),
    ("absent", FilledList(&Text), "Patterns that must be found nowhere."),
    DEVICE_KEY,
    ("when", FORMULA, "The expectation is left out unless this holds."),
    ("after", Text, "Judge just after the step with this id, and not at the end."),
], rules: || merged(exactly_one(SUBJECTS), json!({
    "dependencies": {"fails": ["build"], "others": ["lines"], "all": ["buffer"]},
})) };

/// Schema rules: a step has one verb (such as `launch`), the keys it needs, and no other verb's.
fn step_rules() -> Value {
    let rows = || VerbKind::VARIANTS.iter().map(|verb| verb.row());
    let mut needs = json!({});
    // The schema leaves it to the decoder to refuse these two without `launch`.
    for key in STEP.names().filter(|key| !matches!(*key, "shared" | "cooperative")) {
        let takers = rows().filter(|row| row.needs.contains(&key) || row.may_have.contains(&key));
        if let [only] = &Vec::from_iter(takers)[..] {
            needs[key] = json!([only.key]);
        }
    }
    rows().filter(|row| !row.needs.is_empty()).for_each(|row| needs[row.key] = json!(row.needs));
    // The other keys of a 2D copy go with `rows`, which itself goes with `copy`.
    needs["rows"] = json!(["copy", "width"]);
    ["width", "from_pitch", "to_pitch"].into_iter().for_each(|key| needs[key] = json!(["rows"]));
    merged(exactly_one(&VerbKind::keys()), json!({"dependencies": needs}))
}

const FORMULA: Type = Defined("formula", &Json(formula));
const DEVICE: Type = Json(|| json!({"type": ["integer", "string"]}));
const DEVICE_KEY: (&str, Type, &str) = (
    "device",
    DEVICE,
    "A device's index, or \"each\" for one on every device, with `dev` as its index.",
);
const ELEMENT: Type = Defined("type", &Keyword(|| ElementType::names().chain(["ptr"]).collect()));
const BACKEND: Type = Defined("backend", &Keyword(|| [BackendKind::NAMES, &["gpu"]].concat()));
const OUTCOME: Type = Defined(
    "outcome",
    &AnyOf(&[Keyword(|| PortableOutcome::VARIANTS.to_vec()), Json(vendors_error)]),
);
const VARIABLES: Type =
    Named(&Json(|| json!({"anyOf": [{"type": ["string", "number"]}, {"const": false}]})));
const EXTENT: Type =
    AnyOf(&[FORMULA, With(&Array(&FORMULA), || json!({"minItems": 1, "maxItems": 3}))]);
const ANY_DATA: Type = AnyOf(&[FORMULA, Array(&FORMULA), Defined("data_table", &Table(&DATA))]);
const TARGETS: Type = AnyOf(&[FilledList(&Text), With(&Named(&FilledList(&Text)), by_backend)]);
const OPTIONS: Type = AnyOf(&[Array(&Text), With(&Named(&Array(&Text)), by_backend)]);
static ARGUMENT: Type = Defined("argument", &AnyOf(&[FORMULA, Array(&ARGUMENT)]));

fn formula() -> Value {
    json!({
        "description": "A number, a boolean, or a string that holds an expression.",
        "$comment": "JSON has no inf or nan, so taplo gives them as null.",
        "type": ["number", "boolean", "string", "null"],
    })
}

fn vendors_error() -> Value {
    let prefixes = Vec::from_iter(BackendKind::error_names().map(|(prefix, _)| prefix));
    json!({"type": "string", "pattern": format!("^({})", prefixes.join("|"))})
}

fn by_backend() -> Value {
    json!({"propertyNames": {"enum": ([&["all"], BackendKind::NAMES].concat())}})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_key_in_the_table_of_verbs_is_a_key_of_a_step() {
        for row in VerbKind::VARIANTS.iter().map(|verb| verb.row()) {
            for key in [&[row.key], row.needs, row.may_have].concat() {
                assert!(STEP.has(key), "add `{key}` to STEP");
            }
        }
    }
}
