//! Proves from a kernel's text which pointers it only stores through, or uses element by element.
//!
//! A proof spares a case its extra runs with other values in unwritten memory. Only the plainest
//! forms are recognised, since a wrong proof could be a false pass, and a missing one costs time.

use std::ops::Range;

use super::items::{Form, Item};
use super::program::Program;
use super::render::Changes;
use super::roles::{self, Role};
use super::token::Code;
use super::unset_locals::Declaration;
use crate::module::{Accesses, Kernel, ParameterKind};

const ASSIGNMENTS: [&str; 11] = ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="];

/// Words with which a kernel can reach memory other than the elements that it names.
const OTHER_MEMORY: [&str; 10] = [
    "__shared__",
    "new",
    "malloc",
    "calloc",
    "alloca",
    "__builtin_alloca",
    "asm",
    "addressof",
    "__builtin_addressof",
    "bitand",
];

/// Proves what it can of `kernel`. `kept` marks the compiled tokens; `unset`, uninitialised locals.
pub fn of(kernel: &Kernel, program: &Program, kept: &Changes, unset: &[Declaration]) -> Accesses {
    let Some(definition) = Definition::of(kernel, program) else { return Accesses::default() };
    let has_unset_locals = unset.iter().any(|it| definition.body.contains(&it.semicolon));
    let is_plain = |kind| matches!(kind, ParameterKind::Scalar(_) | ParameterKind::Pointer { .. });
    let is_self_contained = !has_unset_locals
        && kernel.parameters.iter().all(|it| is_plain(it.kind))
        && definition.uses_only_built_ins(program, kept);
    Accesses {
        only_stored: definition.only_stored(),
        elementwise: is_self_contained.then(|| definition.elementwise()).flatten(),
    }
}

struct Definition<'a> {
    code: Code<'a>,
    body: Range<usize>,
    /// The position and the name of each pointer parameter.
    pointers: Vec<(usize, &'a str)>,
}

impl<'a> Definition<'a> {
    /// The kernel's definition. `None` if overloads or specialisations leave any doubt which it is.
    fn of(kernel: &Kernel, program: &Program<'a>) -> Option<Self> {
        let code = program.code();
        let path = kernel.name.split(['<', '(']).next()?;
        let declarations = program.declarers(path.rsplit("::").next()?.trim());
        let is_prototype = |item: &&Item| item.form == Form::Function && item.head.body.is_none();
        let mut definitions =
            declarations.map(|item| &program.items()[item]).filter(|item| !is_prototype(item));
        let item = definitions.next().filter(|it| it.head.is_kernel && definitions.count() == 0)?;

        let (open, body) = (item.head.parameters?, item.head.body?..item.tokens.end);
        let list = open + 1..code.partner(open);
        let written = code.list(list.clone());
        let is_variadic = list.clone().any(|at| code.text(at) == "...");
        if written.len() != kernel.parameters.len() || is_variadic {
            return None;
        }
        let pointers = (kernel.parameters.iter().zip(written).enumerate())
            .filter(|(_, (parameter, _))| matches!(parameter.kind, ParameterKind::Pointer { .. }))
            .map(|(position, (_, tokens))| {
                Some((position, code.text(roles::declared(code, tokens)?)))
            });
        Some(Self { code, body, pointers: pointers.collect::<Option<_>>()? })
    }

    fn pointer_at(&self, at: usize) -> Option<usize> {
        let (name, is_member) = (self.code.text(at), self.code.before(at) == ".");
        self.pointers.iter().find(|(_, own)| *own == name && !is_member).map(|it| it.0)
    }

    fn starts_statement(&self, at: usize) -> bool {
        matches!(self.code.before(at), "{" | "}" | ";" | ")" | "else")
    }

    /// The operator of the statement `name[index] OPERATOR ...`, if one starts at the `name`.
    fn assignment(&self, name: usize) -> Option<usize> {
        let operator = self.code.after(name + 1);
        let is_assignment =
            self.code.text(name + 1) == "[" && ASSIGNMENTS.contains(&self.code.text(operator));
        (is_assignment && self.starts_statement(name)).then_some(operator)
    }

    fn only_stored(&self) -> Vec<usize> {
        let code = self.code;
        let is_store = |at: usize| match code.before(at) {
            "*" => self.starts_statement(at - 1) && code.text(at + 1) == "=",
            _ => self.assignment(at).is_some_and(|operator| code.text(operator) == "="),
        };
        let is_only_stored = |&pointer: &usize| {
            self.body.clone().filter(|&at| self.pointer_at(at) == Some(pointer)).all(is_store)
        };
        self.pointers.iter().map(|it| it.0).filter(is_only_stored).collect()
    }

    /// Whether the body can neither run the user's other code nor read a device variable.
    fn uses_only_built_ins(&self, program: &Program, changes: &Changes) -> bool {
        let code = self.code;
        let is_constant = |item: &Item| {
            let is_reference = item.tokens.clone().any(|at| code.text(at).starts_with('&'));
            item.form == Form::Alias && !is_reference
                || item.form == Form::Variable && !item.head.is_device
        };
        let is_plain = |at: usize| match program.roles[at] {
            _ if OTHER_MEMORY.contains(&code.text(at)) => false,
            Role::Name => {
                program.declarers(code.text(at)).all(|it| is_constant(&program.items()[it]))
            }
            // A parameter that is called may be any function.
            Role::None => !(code.is_name(at) && code.text(at + 1) == "("),
            Role::Member | Role::Foreign => true,
        };
        // A variable's initialiser holds code if it has a `;`, as in a lambda, or names a function.
        let is_code = |at: usize| {
            let mut declarers = program.declarers(code.text(at));
            code.text(at) == ";" || declarers.any(|it| program.items()[it].form == Form::Function)
        };
        // Constructors, operators and lambdas may run without being named in the body.
        let is_implicit = |item: &Item| match item.form {
            Form::Variable => (item.tokens.start..item.tokens.end - 1).any(is_code),
            form => form == Form::Class || item.head.is_operator,
        };
        self.body.clone().all(is_plain)
            && !program.items().iter().any(|it| is_implicit(it) && changes.keeps(it.tokens.start))
    }

    /// The (read, stored) pointer pairs, if every use is like `out[i] = f(in[i])`, with one `i`.
    fn elementwise(&self) -> Option<Vec<(usize, usize)>> {
        let (code, mut pairs) = (self.code, Vec::new());
        let index_of = |name: usize| (name + 1..code.after(name + 1)).map(|at| code.text(at));
        let mut next = self.body.start;
        while let Some((name, stored)) =
            (next..self.body.end).find_map(|at| Some((at, self.pointer_at(at)?)))
        {
            let operator = self.assignment(name)?;
            let end = code.outermost(operator..self.body.end).find(|&at| code.text(at) == ";")?;
            let index = name + 2..operator - 1;
            let may_vary = |at| code.is_name(at) && code.text(at + 1) == "(";
            if index.clone().any(|at| may_vary(at) || self.pointer_at(at).is_some())
                || index.chain(operator + 1..end).any(|at| self.has_effect_or_address(at))
            {
                return None;
            }
            for (at, read) in (operator..end).filter_map(|at| Some((at, self.pointer_at(at)?))) {
                index_of(at).eq(index_of(name)).then(|| pairs.push((read, stored)))?;
            }
            // The stored pointer is paired with itself, so that its type is checked too.
            pairs.push((stored, stored));
            next = end;
        }
        Some(pairs)
    }

    /// Whether the token may change an index, or lead to elements other than the one named.
    fn has_effect_or_address(&self, at: usize) -> bool {
        let (code, text) = (self.code, self.code.text(at));
        // `a & b` is arithmetic, where `&a[i]` is an address and `(float2 &)a[i]` a wider element.
        let is_between_operands = (code.before(at) == "]"
            || code.before(at).ends_with(char::is_alphanumeric))
            && !matches!(code.text(at + 1), ")" | ">" | ">>");
        ASSIGNMENTS.contains(&text)
            || matches!(text, "++" | "--" | "{" | "decltype")
            || matches!(text, "&" | "&&") && !is_between_operands
    }
}
