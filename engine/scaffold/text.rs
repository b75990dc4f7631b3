//! Writes the TOML of a generated spec.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::PathBuf;

use indexmap::IndexMap;

use super::shapes::{self, Buffer, Shape};
use crate::element::ElementKind;
use crate::expr::is_identifier;
use crate::module::Parameter;
use crate::report::one_line;
use crate::source::{Definition, ForeignHeader};
use crate::spec::is_built_in;

pub struct Module<'a> {
    pub source: PathBuf,
    pub include_dirs: Vec<PathBuf>,
    pub defines: &'a [(String, String)],
    pub missing_headers: Vec<ForeignHeader>,
}

pub struct Launch<'a> {
    pub name: String,
    /// Whether the template arguments in `name` are guesses.
    pub is_guessed: bool,
    pub definition: &'a Definition,
    pub parameters: Vec<Parameter>,
}

const HEADING: &str = "\
# A draft. It cannot pass until each \"TODO\" is filled in; lines marked `guess` are worth a look.
# `equals` takes a formula on `i` and other buffers, such as \"x[i] * 2\", or { file = \"y.npy\" },
# or { snapshot = \"y.npy\" } for `hipscen run --bless` to record. For floats, add `rel = 1e-5`.
";

/// The text as a TOML string, with any `${` escaped so that the spec does not substitute it.
fn quoted(text: &str) -> String {
    toml::Value::from(text.replace("${", "$${")).to_string()
}

fn list(entries: impl Iterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(entries).join(", "))
}

fn module_table(module: &Module) -> String {
    let path = |path: &PathBuf| quoted(&path.to_string_lossy());
    let mut text = format!("[modules.kernels]\nsource = {}\n", path(&module.source));
    if !module.include_dirs.is_empty() {
        _ = writeln!(text, "include_dirs = {}", list(module.include_dirs.iter().map(path)));
    }
    for (name, value) in IndexMap::<_, _>::from_iter(module.defines.iter().cloned()) {
        _ = writeln!(text, "defines.{name} = {}", quoted(&value));
    }
    text
}

fn skip_includes<'a>(headers: impl IntoIterator<Item = &'a ForeignHeader>) -> String {
    format!("skip_includes = {}", list(headers.into_iter().map(|header| quoted(&header.name))))
}

/// The spec's lines about missing headers. A header goes in `skip_includes` only if no `#if` in the
/// kernels can depend on it. Any other gets a TODO, and fails the compile until the user decides.
fn missing_headers(module: &Module) -> String {
    let mut text = String::new();
    for ForeignHeader { name, tested_macro } in &module.missing_headers {
        let Some(tested) = tested_macro else { continue };
        _ = writeln!(
            text,
            "# TODO: {} was not found, and may define `{}`, which the kernels depend on.\n\
             # Add its folder to `include_dirs`, or else its name to `skip_includes`.",
            one_line(name),
            one_line(tested)
        );
    }
    let skipped =
        Vec::from_iter(module.missing_headers.iter().filter(|it| it.tested_macro.is_none()));
    if !skipped.is_empty() {
        text += &skip_includes(skipped);
        text += "  # guess: not found, and no kernel seems to need them\n";
    }
    text
}

/// A spec that only serves to compile the kernels.
pub fn probe(module: &Module, launches: &[Launch]) -> String {
    let step = |launch: &Launch| {
        format!("[[steps]]\nlaunch = {}\ngrid = 1\nblock = 1\n", quoted(&launch.name))
    };
    format!("{}{}\n", module_table(module), skip_includes(&module.missing_headers))
        + &String::from_iter(launches.iter().map(step))
        + "[[expect]]\nthat = true\n"
}

pub fn spec(module: &Module, launches: &[Launch], left_out: &[Launch]) -> String {
    let mut text = SpecText { has_prefixes: launches.len() > 1, ..SpecText::default() };
    text.names.extend(["n", "side", "TODO", "pi", "e", "inf", "nan"].map(str::to_owned));
    launches.iter().for_each(|launch| text.add(launch));
    let SpecText { params, buffers, steps, .. } = text;
    let has = |is_1d| launches.iter().any(|launch| launch.definition.is_1d == is_1d);
    let n = if has(true) { "n = 1024\n" } else { "" };
    let side = if has(false) { "side = 64\n" } else { "" };
    let buffers = if buffers.is_empty() { buffers } else { format!("\n[buffers]\n{buffers}") };
    let note = |launch: &Launch| {
        let name = one_line(&launch.name);
        format!("# Left out: `{name}`. `hipscen new --kernel` with its name says why.\n")
    };
    let notes = String::from_iter(left_out.iter().map(note));
    format!(
        "{HEADING}{notes}\n[params]\n{n}{side}{params}\n{}{}{buffers}{steps}",
        module_table(module),
        missing_headers(module)
    )
}

#[derive(Default)]
struct SpecText {
    /// Whether the name of each param and buffer starts with its kernel's name.
    has_prefixes: bool,
    names: HashSet<String>,
    params: String,
    buffers: String,
    /// The steps, each followed by its expectations.
    steps: String,
}

impl SpecText {
    fn add(&mut self, launch: &Launch) {
        let kernel = launch.definition;
        let (size, count) = if kernel.is_1d { ("n", "n") } else { ("side", "side * side") };
        // With a parameter pack, the written parameters may not line up with the compiled ones.
        let lines_up = kernel.parameters.len() == launch.parameters.len();
        let (mut arguments, mut notes, mut outputs) = (Vec::new(), String::new(), Vec::new());
        for (at, parameter) in launch.parameters.iter().enumerate() {
            let declared = kernel.parameters.get(at).filter(|_| lines_up);
            let own = declared.map(|it| &*it.name).filter(|name| is_identifier(name));
            let own = own.map_or(format!("arg{}", at + 1), str::to_owned);
            let spelling = one_line(&parameter.spelling);
            arguments.push(match shapes::of(parameter, declared) {
                Shape::Size => size.to_owned(),
                Shape::Constant(value) => {
                    let name = self.name(kernel, &own);
                    _ = writeln!(self.params, "{name} = {value}  # guess");
                    name
                }
                Shape::Buffer(buffer) => {
                    let name = self.name(kernel, &own);
                    self.add_buffer(&name, &buffer, count, &spelling);
                    outputs.extend(buffer.is_output.then(|| name.clone()));
                    name
                }
                Shape::Unknown => {
                    _ = writeln!(notes, "# Give `{own}`, a {spelling}, as an array of its members: [\"i32(1)\", \"f32(2)\"].");
                    "TODO".to_owned()
                }
            });
        }
        self.add_step(launch, size, &notes, &arguments);
        for name in &outputs {
            _ = writeln!(self.steps, "\n[[expect]]\nbuffer = \"{name}\"\nequals = \"TODO\"");
        }
        if outputs.is_empty() {
            self.steps +=
                "\n# It writes no buffer. To check what it prints, use `output = \"stdout\"`.\n";
            self.steps += "[[expect]]\nthat = \"TODO\"\n";
        }
    }

    fn add_buffer(&mut self, name: &str, buffer: &Buffer, count: &str, spelling: &str) {
        let Some(element) = buffer.element else {
            let entry = format!("{name} = {{ type = \"u8\", len = \"TODO\" }}");
            self.buffers +=
                &format!("{entry}  # for {spelling}: give its `type`, or its `fields`\n");
            return;
        };
        let len = match buffer.width {
            1 => count.to_owned(),
            width => format!("{width} * {count}"),
        };
        // Small whole numbers are exact in every type, and are valid indices.
        let init = match (buffer.is_input, element.kind()) {
            (false, _) => String::new(),
            (true, ElementKind::Bool) => ", init = \"i % 3 == 0\"".to_owned(),
            (true, ElementKind::Signed | ElementKind::Unsigned | ElementKind::Float) => {
                let period = [7, 5, 11, 13][self.buffers.lines().count() % 4];
                format!(", init = \"i % {period}\"")
            }
        };
        _ = writeln!(self.buffers, "{name} = {{ type = \"{element}\", len = \"{len}\"{init} }}");
    }

    fn add_step(&mut self, launch: &Launch, size: &str, notes: &str, arguments: &[String]) {
        let (kernel, text) = (launch.definition, &mut self.steps);
        let comment = if launch.is_guessed { "  # guess" } else { "" };
        _ = writeln!(text, "\n[[steps]]\nlaunch = {}{comment}", quoted(&launch.name));
        let side = shapes::block_side(kernel);
        let blocks = format!("\"cdiv({size}, {side})\"");
        _ = match kernel.is_1d {
            true => writeln!(text, "grid = {blocks}  # guess\nblock = {side}"),
            false => {
                writeln!(text, "grid = [{blocks}, {blocks}]  # guess\nblock = [{side}, {side}]")
            }
        };
        if kernel.has_dynamic_shared {
            *text += "shared = 4096  # guess, in bytes\n";
        }
        if kernel.syncs_grid {
            *text += "cooperative = true\n";
        }
        _ = writeln!(text, "{notes}args = {}", list(arguments.iter().map(|name| quoted(name))));
    }

    /// An unused name for a param or a buffer, made from `own`, the kernel parameter's name.
    fn name(&mut self, kernel: &Definition, own: &str) -> String {
        let prefix =
            kernel.name.rsplit("::").next().filter(|it| self.has_prefixes && is_identifier(it));
        let plain = prefix.map_or(own.to_owned(), |prefix| format!("{prefix}_{own}"));
        let names = std::iter::once(plain.clone()).chain((2..).map(|n| format!("{plain}_{n}")));
        let mut free = names.filter(|name| !is_built_in(name) && !self.names.contains(name));
        let name = free.next().unwrap_or_default();
        self.names.insert(name.clone());
        name
    }
}
