//! Assembles the exported program: its header comment, support code, kernels, case and `main`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;

use super::literal::{comment, string};
use super::modules::Modules;
use super::names::Names;
use super::support::support_for;
use super::toolkit::Toolkit;
use super::{Exported, Subject, refusal};
use crate::check::Poison;
use crate::device::Limit;
use crate::diagnostic::{Code, Diagnostic, Findings, Span, Spanned};
use crate::module::{Image, line_directive};
use crate::os::shell;
use crate::plan::Plan;
use crate::scenario::{Buffer, BufferId, Machine, Op};
use crate::spec::{Case, Channel, Environment};
use crate::target::Vendor;

/// The size of printf's buffer, as in hipscen's own runs. CUDA silently drops lines if it fills.
const PRINTF_BUFFER_BYTES: usize = 256 << 20;

/// The end of the comment at the top of a program.
const HOW_TO_READ: [&str; 3] = [
    "",
    "It exits with 0 if the case passes, 1 if it fails, and 2 if it cannot tell here.",
    "Start at the end, with the kernels and `run_case`. What comes first only serves them.",
];

/// The state that is shared by the code that writes each part of the program.
pub struct Writer<'a> {
    pub case: &'a Case,
    pub plan: &'a Plan,
    pub images: &'a [Arc<Image>],
    pub toolkit: Toolkit,
    /// The number of devices: one more than the highest that the case uses.
    pub devices: usize,
    pub poison: Poison,
    /// The size of printf's buffer, if the kernels print through one that can drop lines.
    pub printf_buffer: Option<usize>,
    /// For each check, the buffers that it takes to be unchanged: see [`Plan::trusted_inputs`].
    pub trusted_inputs: Vec<Vec<BufferId>>,
    /// The position of the last step that must fail.
    pub last_failure: Option<usize>,
    pub names: Names,
    pub modules: Modules,
    /// The C++ names of the plan's buffers and streams, and of its actions' timers.
    pub buffers: Vec<String>,
    pub streams: Vec<String>,
    pub timers: HashMap<usize, String>,
    /// The first use of a function whose last bit depends on the maths library.
    pub inexact: Option<Span>,
    pub errors: Findings,
    places: RefCell<HashMap<Span, String>>,
}

pub fn indented(text: &str) -> String {
    let indent = |line: &str| if line.is_empty() { "\n".to_owned() } else { format!("  {line}\n") };
    text.lines().map(indent).collect()
}

fn heading(title: &str) -> String {
    format!("// {:=<97}\n\n", format!("==== {title} "))
}

/// Returns the program, with warnings of where its verdict could differ from hipscen's. If parts of
/// the case cannot be exported, returns errors ("refusals") that name them.
pub fn export(subject: &Subject) -> Result<(Exported, Vec<Diagnostic>), Vec<Diagnostic>> {
    let Subject { spec, case, plan, images, machine, .. } = *subject;
    let scenario = &plan.scenario;
    let own_vendor = machine.devices.first().and_then(|device| device.target.vendor());
    let vendor = subject.language.or(own_vendor).unwrap_or(Vendor::Amd);
    let toolkit = Toolkit::of(vendor);

    let (mut names, mut errors) = (Names::default(), Findings::default());
    if let Some(span) = &scenario.graph_mode {
        let help = "give `--mode streams`, to export the same steps on streams";
        errors.add(refusal("`mode = \"graph\"`", span).help(help));
    }
    let buffers = scenario.buffers.iter().map(|buffer| names.take(&buffer.label)).collect();
    let modules = Modules::new(subject, &toolkit, &mut names, &mut errors);
    // Stop here on a refusal, since a binary's kernels may have no signatures to launch them by.
    errors.into_result()?;
    let used = (scenario.buffers.iter().map(|buffer| buffer.device))
        .chain(scenario.actions.iter().map(|action| action.device));
    let can_drop_lines = toolkit.has_printf_buffer && images.iter().any(|image| image.prints);
    let printf_limit = subject.limits.iter().find(|limit| limit.value.0 == Limit::PrintfBuffer);
    let printf_bytes = printf_limit.map_or(PRINTF_BUFFER_BYTES, |limit| limit.value.1);
    let mut writer = Writer {
        case,
        plan,
        images,
        devices: used.max().unwrap_or(0) + 1,
        poison: Poison::new(scenario),
        printf_buffer: can_drop_lines.then_some(printf_bytes),
        trusted_inputs: plan.trusted_inputs(),
        last_failure: scenario.actions.iter().rposition(|action| action.outcomes.is_some()),
        toolkit,
        names,
        modules,
        buffers,
        streams: Vec::new(),
        timers: HashMap::new(),
        inexact: None,
        errors: Findings::default(),
        places: Default::default(),
    };
    let environment = case.environment(spec)?;
    let code = writer.run_function(subject) + &writer.main_function(&environment);
    std::mem::take(&mut writer.errors).into_result()?;
    let warnings = writer.warnings(subject, own_vendor == Some(vendor));
    let text = writer.add_sections(writer.header(machine, &environment, &warnings), &code);
    let last_failure = writer.last_failure.map(|at| scenario.actions[at].span.clone());
    Ok((Exported { text, last_failure }, warnings))
}

impl Writer<'_> {
    /// The span as `file:line`.
    pub fn place(&self, span: &Span) -> String {
        let find = || {
            let file = self.case.files.iter().find(|file| *file.path == *span.file);
            format!("{}:{}", span.file.display(), file.map_or(1, |file| span.line_in(&file.text)))
        };
        self.places.borrow_mut().entry(span.clone()).or_insert_with(find).clone()
    }

    /// The indices of the checks without `after`: those of text, or else those of values.
    fn checks_at_the_end(&self, of_text: bool) -> Vec<usize> {
        let checks = self.plan.scenario.checks.iter().enumerate();
        let due = checks.filter(|(_, it)| it.after.is_none() && it.text().is_some() == of_text);
        due.map(|(index, _)| index).collect()
    }

    fn run_function(&mut self, subject: &Subject) -> String {
        let queues = self.declare_streams() + &self.declare_timers();
        let (events, steps) = self.steps();
        let mut ending = format!("wait_for_all_devices();\n{}", self.inspect_buffers());
        for check in self.checks_at_the_end(false) {
            let call = self.check(check);
            ending.extend(self.errors.keep(call));
        }
        let parts = [
            self.prepare_devices(subject) + &self.prepare_launches() + &queues + &events,
            self.declare_buffers(),
            self.make_buffers() + "wait_for_all_devices();\n",
            steps,
            ending,
        ];
        let parts = parts.iter().map(|part| part.trim()).filter(|part| !part.is_empty());
        format!("void run_case() {{\n{}}}\n\n", indented(&Vec::from_iter(parts).join("\n\n")))
    }

    fn prepare_devices(&self, subject: &Subject) -> String {
        let (scenario, api) = (&self.plan.scenario, self.toolkit.api);
        // Two devices on one GPU would share a module's variables, so each then needs its own GPU.
        let mut seen = vec![false; scenario.units.len()];
        let shares_variables = scenario.loads.iter().any(|load| {
            let image = &self.images[load.unit];
            let has_variables = image.has_writable_variables || !image.variables.is_empty();
            std::mem::replace(&mut seen[load.unit], true) && has_variables
        });
        let gpus = if shares_variables { self.devices } else { 1 };
        let mut text = format!("need_devices({}, /*least_gpus*/ {gpus});\n", self.devices);
        let mut limits = Vec::from_iter(subject.limits.iter().map(|Spanned { value, .. }| *value));
        let prints = scenario.checks.iter().any(|check| check.channel().is_some())
            && self.images.iter().any(|image| image.prints);
        if prints && limits.iter().all(|(limit, _)| *limit != Limit::PrintfBuffer) {
            limits.push((Limit::PrintfBuffer, PRINTF_BUFFER_BYTES));
        }
        for device in 0..self.devices {
            if self.case.mentions("warp_size") {
                let ordinal = scenario.ordinals.get(device).copied().unwrap_or(0);
                let devices = &subject.machine.devices;
                let size = devices.get(ordinal).or(devices.first()).map(|it| it.warp_size);
                text.extend(size.map(|size| format!("need_warp_size({device}, {size});\n")));
            }
            for (limit, bytes) in &limits {
                let name = match limit {
                    Limit::PrintfBuffer if !self.toolkit.has_printf_buffer => continue,
                    Limit::PrintfBuffer => "PrintfFifoSize",
                    Limit::Stack => "StackSize",
                    Limit::Heap => "MallocHeapSize",
                };
                _ = writeln!(text, "use_device({device});");
                _ = writeln!(text, "CHECK({api}DeviceSetLimit({api}Limit{name}, {bytes}));");
            }
        }
        text
    }

    fn main_function(&mut self, environment: &Environment) -> String {
        let scenario = &self.plan.scenario;
        let mut body = String::new();
        if !environment.is_empty() {
            let pairs = environment.iter().map(|(name, value)| {
                format!("{{{}, {}}}", string(name), value.as_ref().map_or("nullptr".into(), string))
            });
            let pairs = Vec::from_iter(pairs).join(", ");
            _ = writeln!(body, "need_environment(arguments, {{{pairs}}});");
        }
        // A program with any unwritten buffer reruns with other contents (fillers) in it: the
        // user's compiler may take other `#if` branches, so any kernel may read any buffer.
        let has_fillers = scenario.buffers.iter().any(Buffer::starts_unwritten);
        if has_fillers {
            body += "choose_filler();\n";
        }
        let seconds = self.case.timeout.as_secs_f64().ceil().clamp(1.0, u32::MAX.into());
        let channels = Vec::from_iter(scenario.checks.iter().filter_map(|check| check.channel()));
        body += &match channels.is_empty() && self.last_failure.is_none() {
            true => format!("attempt(run_case, /*timeout_seconds*/ {seconds});\n"),
            false => format!(
                "attempt_in_child(run_case, /*timeout_seconds*/ {seconds}, /*merges_output*/ {});\n",
                channels.contains(&Channel::Both)
            ),
        };
        let late = scenario.actions.iter().enumerate().filter_map(|(at, action)| {
            let Op::Check(check) = action.op else { return None };
            self.follows_the_last_failure(at).then_some(check)
        });
        for check in Vec::from_iter(late.chain(self.checks_at_the_end(true))) {
            let call = self.check(check);
            body.extend(self.errors.keep(call));
        }
        if has_fillers {
            body += "confirm_with_next_filler(arguments);\n";
        }
        let parameter = if environment.is_empty() && !has_fillers { "" } else { "arguments" };
        format!(
            "int verdict(char **{parameter}) {{\n{}  return conclude();\n}}\n\n}} // namespace exported\n\n\
             int main(int, char **arguments) {{\n  \
             std::fesetenv(FE_DFL_ENV); // Linking for fast maths flushes subnormals.\n  \
             return exported::verdict(arguments);\n}}\n",
            indented(&body)
        )
    }

    fn warnings(&self, subject: &Subject, is_for_own_vendor: bool) -> Vec<Diagnostic> {
        let backend = &subject.machine.runtime.backend;
        let reads_facts = self.reads_facts() || self.case.mentions("backend");
        let facts = (reads_facts && !is_for_own_vendor).then(|| {
            let message =
                format!("the spec reads its device's facts, and has those of `{backend}`");
            Diagnostic::warning(Code::PlanExportFacts, message)
                .at(&self.case.start())
                .help(format!("on a machine with the GPU, give `--backend {}`", self.toolkit.api))
        });
        let maths = self.inexact.as_ref().map(|span| {
            let message = "values come from the host's maths library, whose last bit may differ";
            let help = "if the verdict hangs on one ulp, give the values as a file";
            Diagnostic::warning(Code::PlanExportMaths, message).at(span).help(help)
        });
        facts.into_iter().chain(maths).collect()
    }

    fn header(&self, machine: &Machine, env: &Environment, warnings: &[Diagnostic]) -> String {
        let Toolkit { compiler, host_options, file, .. } = self.toolkit;
        let options = &self.modules.options;
        let has_standard = options.iter().any(|it| it.trim_start_matches('-').starts_with("std"));
        let standard = (!has_standard).then_some("-std=c++17");
        let words = standard.into_iter().chain(options.iter().map(String::as_str));
        let device = machine.devices.first().map_or("", |device| device.target.name());
        let mut lines = vec![format!("Case:  {}", self.case.id)];
        lines.extend(self.case.description.iter().map(|text| format!("       {text}")));
        lines.extend([
            format!("From:  hipscen {}, planned for {device}", env!("CARGO_PKG_VERSION")),
            format!("Build: {compiler} {} {host_options} {file} -o case", shell::words(words)),
            "Run:   ./case".to_owned(),
        ]);
        lines.extend(env.iter().map(|(name, value)| match value {
            Some(value) => format!("Sets:  {name}={}", shell::word(value)),
            None => format!("Unsets: {name}"),
        }));
        lines.extend(warnings.iter().map(|warning| format!("Note:  {}", warning.message)));
        lines.extend(HOW_TO_READ.map(str::to_owned));
        lines.iter().map(|line| comment(line) + "\n").collect()
    }

    fn add_sections(&self, mut text: String, code: &str) -> String {
        let (support, modules) = (support_for(code, self.toolkit.vendor), &self.modules);
        let runtime = self.toolkit.runtime_header;
        _ = write!(text, "\n{}#include <{runtime}>\n\n", modules.first_defines);
        let headers = support.headers.into_iter().chain(modules.headers.iter().map(String::as_str));
        headers.for_each(|header| _ = writeln!(text, "#include <{header}>"));
        _ = write!(text, "\n{}namespace exported {{\n\n", heading("Support"));
        _ = write!(text, "{}}} // namespace exported\n#undef CHECK\n\n", support.text);
        if !modules.prelude.is_empty() {
            let title = heading("What the kernels use, and this compiler may lack");
            _ = writeln!(text, "{title}{}", modules.prelude);
        }
        let sources = modules.text(code);
        if !sources.is_empty() {
            _ = write!(text, "{}{sources}", heading("Kernels"));
            text += &line_directive(text.lines().count() + 2, self.toolkit.file);
        }
        // A kernel's source may have a `CHECK` of its own.
        text += "#undef CHECK\n#define CHECK(...) check_status(__VA_ARGS__, #__VA_ARGS__)\n\n";
        format!("{text}{}namespace exported {{\n\n{code}", heading("The case"))
    }
}
