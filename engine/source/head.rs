//! Parses one C++ declaration far enough to tell where it ends and what it declares. It need not
//! know which names are types, so it works on code whose headers were never read.

use std::ops::Range;

use super::token::{Code, Word, kind};

/// The parts of a declaration. Each `usize` is the index of a token.
#[derive(Default)]
pub struct Head {
    /// The index past its last token. `None` if its scope ends first.
    pub end: Option<usize>,
    /// The tokens that name what it declares. A function's own name is the last.
    pub names: Vec<usize>,
    /// A function's opening parenthesis.
    pub parameters: Option<usize>,
    /// Where a function's initialisers or body begin.
    pub body: Option<usize>,
    /// A class's or enum's opening brace.
    pub members: Option<usize>,
    /// The colon before that class's bases.
    pub bases: Option<usize>,
    /// The name of that class or enum.
    pub class: Option<usize>,
    /// The `A` of `A::name`.
    pub qualifier: Option<usize>,
    pub is_kernel: bool,
    /// Whether it has `__global__`, `__device__` or another qualifier that puts it on the device.
    pub is_device: bool,
    pub is_operator: bool,
    pub is_alias: bool,
    pub is_enum: bool,
    pub is_static: bool,
    pub is_virtual: bool,
    pub is_specialisation: bool,
    pub is_instantiation: bool,
}

/// Reads the declaration that `range` starts with.
pub fn read(code: Code, range: Range<usize>) -> Head {
    let mut reader = Reader { code, range, head: Head::default(), last: None, state: State::Plain };
    let mut at = reader.range.start;
    while at < reader.range.end && reader.head.end.is_none() {
        at = reader.step(at);
    }
    reader.head
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Plain,
    /// After `struct`, `class`, `union` or `enum`.
    Class,
    Bases,
    /// After a function's parameters.
    Function,
    ReturnType,
    MemberInitialisers,
    /// After `=`.
    Value,
}

struct Reader<'a> {
    code: Code<'a>,
    range: Range<usize>,
    head: Head,
    /// The latest name, which may turn out to be the declared one, and its qualifier.
    last: Option<(usize, Option<usize>)>,
    state: State,
}

impl Reader<'_> {
    fn step(&mut self, at: usize) -> usize {
        let code = self.code;
        if let Some(next) = code.after_attribute(at) {
            (at..next).for_each(|inner| self.attribute(inner));
            return next;
        }
        match (code.text(at), self.state) {
            (";", _) => {
                self.declare();
                self.head.end = Some(at + 1);
            }
            ("{", _) => return self.brace(at),
            (",", State::Plain | State::Class | State::Function | State::Value) => {
                self.declare();
                self.state = State::Plain;
            }
            ("<", _) if code.is_word(at.wrapping_sub(1)) => return self.angles(at),
            (_, State::Value | State::Bases | State::MemberInitialisers) => {}
            ("=", _) => {
                self.declare();
                self.state = State::Value;
            }
            (":" | "try", State::Function | State::ReturnType) => {
                self.head.body = Some(at);
                self.state = State::MemberInitialisers;
            }
            (":", State::Class) => {
                self.head.bases = Some(at);
                self.state = State::Bases;
            }
            ("->" | "requires", State::Function) => self.state = State::ReturnType,
            (_, State::ReturnType) => {}
            ("(", _) => return self.parenthesis(at),
            ("operator", _) => return self.operator(at),
            (word, _) if code.is_word(at) => self.word(at, word),
            _ => {}
        }
        code.after(at)
    }

    fn attribute(&mut self, at: usize) {
        let is_named = self.code.before(at) == "(" && self.code.text(at.wrapping_sub(2)) == "(";
        if is_named && matches!(self.code.text(at), "global" | "device" | "constant") {
            self.head.is_device = true;
            self.head.is_kernel |= self.code.text(at) == "global";
        }
    }

    fn word(&mut self, at: usize, word: &str) {
        let head = &mut self.head;
        match word {
            "__global__" => (head.is_kernel, head.is_device) = (true, true),
            "__device__" | "__constant__" | "__managed__" | "__shared__" => head.is_device = true,
            "class" | "struct" | "union" | "enum" if self.state == State::Plain => {
                head.is_enum = word == "enum";
                self.state = State::Class;
            }
            "typedef" | "using" | "namespace" => head.is_alias = true,
            "static" => head.is_static = true,
            "virtual" | "override" | "final" => head.is_virtual = true,
            "template" if self.code.text(at + 1) != "<" && self.code.before(at) != "::" => {
                head.is_instantiation = true;
            }
            _ if kind(word) == Word::Name => self.last = Some((at, self.qualifier(at))),
            _ => {}
        }
    }

    fn qualifier(&self, at: usize) -> Option<usize> {
        let at = if self.code.before(at) == "~" { at - 1 } else { at };
        self.last.filter(|_| self.code.before(at) == "::").map(|(name, _)| name)
    }

    fn declare(&mut self) {
        if let Some((name, qualifier)) = self.last.take()
            && !matches!(self.state, State::ReturnType)
        {
            self.head.names.push(name);
            self.head.qualifier = qualifier;
        }
    }

    fn angles(&mut self, at: usize) -> usize {
        let Some(next) = self.code.after_angles(at) else { return at + 1 };
        self.head.is_specialisation |= match self.code.before(at) {
            "template" => next == at + 2,
            _ if self.state == State::Class => matches!(self.code.text(next), "{" | ":" | "final"),
            // A partial specialisation of a variable template.
            _ => self.state == State::Plain && self.code.text(next) == "=",
        };
        next
    }

    fn operator(&mut self, at: usize) -> usize {
        self.head.is_operator = true;
        self.head.qualifier = self.qualifier(at);
        self.last = None;
        // The first parentheses of `operator()` are its name, and not its parameters.
        let from = if self.code.text(at + 1) == "(" { at + 3 } else { at + 1 };
        let mut rest = self.code.outermost(from..self.range.end);
        match rest.find(|&next| matches!(self.code.text(next), "(" | ";")) {
            Some(open) if self.code.text(open) == "(" => self.function(open),
            found => found.unwrap_or(self.range.end),
        }
    }

    fn function(&mut self, open: usize) -> usize {
        self.head.parameters = Some(open);
        self.state = State::Function;
        self.code.after(open)
    }

    fn parenthesis(&mut self, at: usize) -> usize {
        let (code, next) = (self.code, self.code.after(at));
        // The name may be in parentheses: `void (*name)(int)`, `int (&name)[4]`, `T (max)(T, T)`.
        if matches!(code.text(next), "(" | "[") && code.text(next + 1) != "[" {
            let inner = Vec::from_iter(code.outermost(at + 1..next - 1));
            let name = inner.iter().copied().rfind(|&inner| code.is_name(inner));
            self.last = name.map(|name| (name, None));
            let is_function = next == at + 3 || inner.iter().any(|&it| code.text(it) == "(");
            return if is_function { next } else { code.after(next) };
        }
        if self.last.is_none() && self.state == State::Function {
            return next;
        }
        if self.encloses_declarator(at) {
            return at + 1;
        }
        self.declare();
        self.function(at)
    }

    /// Whether the parenthesis is around what is declared, as in `const int a = 1, (b) = 2;`.
    fn encloses_declarator(&self, at: usize) -> bool {
        let (code, next) = (self.code, self.code.after(at));
        if self.last.is_none() {
            return matches!(code.before(at), "," | "*" | "&" | "&&" | "(")
                || matches!(kind(code.before(at)), Word::Type | Word::Specifier);
        }
        // `a (b)` may declare a variable `b` or a function `a`. Only an initialiser tells which.
        let has_value = match code.text(next) {
            "=" => !matches!(code.text(next + 1), "default" | "delete") && !self.head.is_virtual,
            "{" => {
                let mut inner = code.outermost(next + 1..code.partner(next)).peekable();
                inner.peek().is_some()
                    && inner.all(|it| !matches!(code.text(it), ";" | "{"))
                    && matches!(code.text(code.after(next)), ";" | ",")
            }
            _ => false,
        };
        let is_one_name = next == at + 3 && code.is_name(at + 1);
        let may_be_macro = at == self.range.start + 1;
        has_value && !may_be_macro && (is_one_name || matches!(code.text(at + 1), "*" | "&"))
    }

    fn brace(&mut self, at: usize) -> usize {
        let (code, mut next) = (self.code, self.code.after(at));
        let is_initialiser = code.is_name(at.wrapping_sub(1)) || code.before(at).ends_with('>');
        match self.state {
            State::MemberInitialisers if is_initialiser => {}
            State::Function | State::ReturnType | State::MemberInitialisers => {
                while code.text(next) == "catch" {
                    next = code.after(code.after(next + 1));
                }
                self.head.body.get_or_insert(at);
                self.head.end = Some(next.min(self.range.end));
            }
            State::Class | State::Bases => {
                self.head.members = Some(at);
                self.head.class = self.last.map(|(name, _)| name);
                self.declare();
                self.state = State::Plain;
            }
            State::Plain | State::Value => {}
        }
        next
    }
}
