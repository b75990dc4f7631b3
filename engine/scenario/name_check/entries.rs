//! Visits every key of a spec that is resolved on a device, to check the names in it.

use super::NameChecker;
use crate::diagnostic::Span;
use crate::spec::{
    Buffer, Build, Comparison, Data, Expectation, Formula, Initial, Limits, Loop, Module,
    ModuleCode, Names, Rows, Step, Subject, TextChecks, TextSource, Verb, entries, is_built_in,
    with_inner_steps,
};

impl<'a> NameChecker<'a> {
    pub(super) fn whole_spec(&mut self) {
        let spec = self.spec;
        let Limits { printf_buffer, stack, heap } = &spec.limits;
        self.words(&spec.order);
        self.words(&spec.mode);
        self.words(entries(&spec.requires.tools));
        self.under(&spec.requires.when, |_| {});
        self.formulas([printf_buffer, stack, heap, &spec.profile.coverage].into_iter().flatten());
        self.texts(&spec.profile.applied);
        spec.modules.values().for_each(|module| self.module(&module.value));
        spec.buffers.values().for_each(|buffer| self.buffer(&buffer.value, &buffer.span));
        spec.steps.iter().for_each(|step| self.step(step));
        spec.expectations.iter().for_each(|expectation| self.expectation(expectation));
    }

    /// Checks `when`, and then calls `rest` to check the other keys of the entry that it guards.
    fn under(&mut self, when: &Option<Formula>, rest: impl FnOnce(&mut Self)) {
        let Some(when) = when else { return rest(self) };
        self.is_in_when = true;
        self.formulas([when]);
        self.is_in_when = false;
        let (scope, before) = (Names::constant(self.spec, self.constants), self.can_substitute);
        self.can_substitute &= when.holds(&scope).unwrap_or_else(|_| {
            when.references(&scope).iter().all(|reference| is_built_in(&reference.name))
        });
        rest(self);
        self.can_substitute = before;
    }

    fn with_position(&mut self, look: impl FnOnce(&mut Self)) {
        self.has_position = true;
        look(self);
        self.has_position = false;
    }

    fn module(&mut self, Module { code, build }: &Module) {
        let (ModuleCode::File(text) | ModuleCode::Inline { text, .. } | ModuleCode::Binary(text)) =
            code;
        let Build { include_dirs, skip_includes, defines, options, compiler, targets, bundle } =
            build;
        self.texts([text].into_iter().chain(include_dirs).chain(skip_includes));
        self.texts(defines.values().map(|define| &define.value));
        self.texts(options.values().chain(targets.values()).flat_map(|list| &list.value));
        self.words(compiler);
        self.words(bundle);
    }

    fn buffer(&mut self, buffer: &Buffer, span: &Span) {
        let Buffer { contents: _, len, memory, coherent, device, guard, symbol, module } = buffer;
        self.formulas([len, coherent, guard].into_iter().flatten());
        self.words(memory);
        self.placement(device);
        self.texts(symbol);
        self.module_names(module);
        for (_, member, _) in buffer.members(span) {
            self.words(&member.element);
            match &member.init {
                Some(Initial::Data(data)) => self.data(&data.value),
                Some(Initial::Pointers { entries, .. }) => self.with_position(|this| {
                    entries.value.iter().for_each(|entry| this.argument(entry));
                }),
                None => {}
            }
        }
    }

    fn data(&mut self, data: &Data) {
        match data {
            Data::Formula(formula) => self.with_position(|this| this.formulas([formula])),
            Data::Array(entries) | Data::Bits(entries) => self.formulas(entries),
            Data::File { path, offset } => {
                self.texts([path]);
                self.formulas(offset);
            }
            Data::Random { bounds, seed } => self.formulas(bounds.iter().chain(seed)),
            Data::Snapshot(path) => self.texts([path]),
        }
    }

    fn step(&mut self, step: &'a Step) {
        let Step { span: _, verb, id, after, device, stream, when, repeat, loops, error } = step;
        let outer = self.loops.len();
        for (name, written) in loops {
            match &written.value {
                Loop::Written(field) => self.sequence(field),
                Loop::Listed(values) => values.iter().for_each(|value| self.constant(value)),
            }
            self.loops.push((name, &written.value));
        }
        self.under(when, |this| {
            this.formulas(repeat);
            // A group's steps inherit these keys, so the keys may use those steps' `for` names.
            let own = this.loops.len();
            let inner = with_inner_steps(std::slice::from_ref(step));
            let inner = inner.into_iter().skip(1).flat_map(|step| &step.loops);
            this.loops.extend(inner.map(|(name, written)| (name.as_str(), &written.value)));
            this.texts(id.iter().chain(stream));
            this.afters(after);
            this.placement(device);
            this.words(entries(error));
            this.loops.truncate(own);
            this.verb(verb);
        });
        self.loops.truncate(outer);
    }

    fn verb(&mut self, verb: &'a Verb) {
        match verb {
            Verb::Launch(launch) => {
                self.texts([&launch.kernel]);
                self.module_names(&launch.module);
                self.formulas(launch.grid.value.iter().chain(&launch.block.value));
                self.formulas(launch.shared.iter().chain(&launch.cooperative));
                self.operands(entries(&launch.args));
            }
            Verb::Copy { from, to, blocking, rows } => {
                self.buffer_names([from, to]);
                self.formulas(blocking);
                if let Some(Rows { count, width, from_pitch, to_pitch }) = rows.as_deref() {
                    self.formulas([count, width].into_iter().chain(from_pitch).chain(to_pitch));
                }
            }
            Verb::Fill { buffer, value, blocking } => {
                self.buffer_names([buffer]);
                self.formulas([value].into_iter().chain(blocking));
            }
            Verb::Alloc(buffer) | Verb::Free(buffer) => self.buffer_names([buffer]),
            Verb::Wait(what) => {
                if let Some(name) = self.read(what).filter(|name| **name != "device") {
                    self.stream(&name, &what.span);
                }
            }
            Verb::Save { buffer, to } => {
                self.buffer_names([buffer]);
                self.texts([to]);
            }
            Verb::Prefetch { buffer, to } => {
                self.buffer_names([buffer]);
                let destination = self.read(to);
                self.expressions(destination.iter().flat_map(|destination| &destination.0));
            }
            Verb::Exec(exec) => {
                self.texts(exec.command.iter().chain(exec.env.values().flat_map(|it| &it.value)));
                self.formulas(&exec.exit);
            }
            Verb::Call(call) => {
                self.texts([&call.function]);
                self.operands(entries(&call.args));
                self.words(&call.returns);
                self.words(&call.at);
            }
            Verb::Group(inner) => inner.iter().for_each(|step| self.step(step)),
        }
    }

    fn expectation(&mut self, Expectation { subject, device, when, after, .. }: &Expectation) {
        self.under(when, |this| {
            this.placement(device);
            this.afters(after);
            this.subject(subject);
        });
    }

    fn subject(&mut self, subject: &Subject) {
        match subject {
            Subject::Equals { buffer, expected, comparison } => {
                let Comparison { abs, rel, ulp, rel_rms, unordered } = &**comparison;
                self.buffer_names([buffer]);
                self.data(&expected.value);
                self.formulas([abs, rel, ulp, rel_rms, unordered].into_iter().flatten());
            }
            Subject::All { buffer, condition } => {
                self.buffer_names([buffer]);
                self.with_position(|this| this.formulas([condition]));
            }
            Subject::That(condition) => self.formulas([condition]),
            Subject::Text { source, checks } => {
                let TextChecks { equals, lines, others, in_order, absent } = &**checks;
                self.text_source(source);
                self.texts(equals.iter().chain(in_order).chain(absent));
                self.texts(entries(lines).iter().map(|(text, _)| text));
                self.formulas(entries(lines).iter().map(|(_, count)| count).chain(others));
            }
        }
    }

    fn text_source(&mut self, source: &TextSource) {
        match source {
            TextSource::Output(channel) => self.words([channel]),
            TextSource::File(path) => self.texts([path]),
            TextSource::Assembly(module) => self.module_names([module]),
            TextSource::Build { module, fails } => {
                self.module_names([module]);
                self.formulas(fails);
            }
        }
    }
}
