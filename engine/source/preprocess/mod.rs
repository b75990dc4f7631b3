//! Preprocesses the source and the user's headers, to learn what the compiler will see.
//!
//! The compiler still gets the directives and macros as they are written. It knows macros that are
//! unknown here, so each `#if` branch that is not taken here is replaced by an `#error`. If the
//! compiler meets one, preprocessing starts again with that branch taken.

mod condition;
mod conditionals;
mod includes;
mod lexer;
mod macros;
mod predefined;
mod search;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

pub use conditionals::{Conditional, mispredicted};
pub use search::{Skipped, standard_option};

use self::lexer::Lexeme;
use self::macros::Macros;
use self::predefined::Predefined;
use self::search::{Search, option_values};
use super::Library;
use super::catalogue::Header;
use super::render::Edit;
use super::token::{self, Origin, Place, Token};
use crate::module::Request;
use crate::os::input;

/// The deepest nesting of includes and conditionals together.
const DEEPEST: usize = 250;
const DYNAMIC_SHARED: &str = "HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];";

/// Why preprocessing gave up. Except for `Header`, the source then goes to the compiler unedited.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unreadable {
    /// A conditional or a macro's arguments do not end, or nesting is deeper than [`DEEPEST`].
    Malformed,
    TooLarge,
    /// The error message for a header that is too large or in a wide encoding.
    Header(String),
}

type Parsed<T> = Result<T, Unreadable>;

/// The source, or one inclusion of a header. Each inclusion may keep different parts of it.
pub struct File {
    pub path: PathBuf,
    pub text: Rc<[u8]>,
    /// The edits to its `#if` conditions.
    pub edits: Vec<Edit>,
    /// The `#error`s that replace the branches which are not taken.
    pub untaken_branches: Vec<Edit>,
}

pub struct Include {
    pub name: String,
    pub target: Included,
    pub file: usize,
    /// The whole directive.
    pub bytes: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Included {
    File(usize),
    Skipped,
    Outside(Header),
}

pub struct Pragma {
    pub words: Vec<Rc<str>>,
    pub file: usize,
    pub bytes: Range<usize>,
    /// The index in `Unit::origins`, which lists the unexpanded tokens, of the next token.
    pub before: usize,
}

/// A translation unit. Its first file is the source.
#[derive(Default)]
pub struct Unit {
    pub files: Vec<File>,
    pub tokens: Vec<Token>,
    /// The matching bracket of each token. `None` if the brackets do not match.
    pub partners: Option<Vec<usize>>,
    pub origins: Vec<Origin>,
    pub includes: Vec<Include>,
    pub pragmas: Vec<Pragma>,
    pub conditionals: Vec<Conditional>,
    /// Each macro that is defined, with the words of its definition.
    pub definitions: Vec<(Rc<str>, Vec<Rc<str>>)>,
    /// The indices in `origins` at which `__COUNTER__` is used, in order.
    pub counted: Vec<usize>,
    /// For each `-include` option: its index, its text before the file's name, and the file.
    pub forced: Vec<(usize, String, usize)>,
    /// Whether the source is a `.cu` file that knows nothing of HIP.
    pub is_cuda: bool,
    /// Whether `__CUDACC__` was taken to be defined, though the compiler is not NVIDIA's.
    pub defines_cudacc: bool,
    pub is_beyond_cxx17: bool,
}

impl Unit {
    /// Whether the compiler reads a header whose contents are unknown here.
    pub fn has_unread_header(&self) -> bool {
        self.includes.iter().any(|include| include.target == Included::Outside(Header::Unknown))
    }

    /// Whether code may use a macro of a header that is unknown or skipped.
    pub fn may_hide_macros(&self) -> bool {
        self.has_unread_header() || self.includes.iter().any(|it| it.target == Included::Skipped)
    }

    /// Where a token is written. For one from the module's `defines`, where it is used.
    pub fn place_of(&self, token: usize) -> Place {
        let token = &self.tokens[token];
        if token.written_at.line == 0 {
            self.origins[token.origins.start].place
        } else {
            token.written_at
        }
    }
}

struct Reader<'a> {
    unit: Unit,
    macros: Macros,
    predefined: Predefined<'a>,
    search: Search<'a>,
    /// The branches that the compiler is known to take.
    taken: &'a [Place],
    headers: HashMap<PathBuf, includes::Known>,
    /// The macros that the user has said are not defined, by `#undef` or an option.
    undefined: HashSet<Rc<str>>,
    /// Text that has not been expanded yet. A macro's arguments may span conditionals.
    unexpanded: Vec<Token>,
    depth: usize,
}

/// Preprocesses the request's source. `folders` are the compiler's default include folders, and
/// `taken` are the branches that it is known to take.
pub fn read(
    request: &Request,
    library: Library,
    folders: &[PathBuf],
    taken: &[Place],
) -> Parsed<Unit> {
    let mut reader = Reader { taken, ..Reader::new(request, library, folders) };
    let lines = lexer::lines(&reader.unit.files[0].text, request.source.first_line.max(1));
    reader.include_forced(request)?;
    reader.lines(0, &lines)?;
    reader.expand()?;
    reader.unit.counted = reader.macros.into_counted();
    Ok(Unit { partners: token::partners(&reader.unit.tokens), ..reader.unit })
}

/// A unit with no tokens, which holds only what is known before any line is read.
pub fn unread(request: &Request, library: Library) -> Unit {
    Reader::new(request, library, &[]).unit
}

/// The directive's name, if the line is one.
fn directive(line: &[Lexeme]) -> Option<&str> {
    (&*line.first()?.text == "#").then(|| line.get(1).map_or("", |name| &*name.text))
}

fn bytes_of(line: &[Lexeme]) -> Range<usize> {
    line.first().zip(line.last()).map_or(0..0, |(first, last)| first.bytes.start..last.bytes.end)
}

fn token(file: usize, lexeme: &Lexeme) -> Token {
    Token {
        text: Rc::clone(&lexeme.text),
        is_word: lexeme.is_word,
        follows_space: lexeme.follows_space,
        written_at: Place { file, line: lexeme.line },
        ..Token::default()
    }
}

/// What follows a directive's name.
fn operands(file: usize, line: &[Lexeme]) -> Vec<Token> {
    line.iter().skip(2).map(|lexeme| token(file, lexeme)).collect()
}

/// The identifiers and keywords among these.
fn words(lexemes: &[Lexeme]) -> impl Iterator<Item = Rc<str>> {
    lexemes.iter().filter(|lexeme| lexeme.is_word).map(|lexeme| Rc::clone(&lexeme.text))
}

impl<'a> Reader<'a> {
    fn new(request: &'a Request, library: Library, folders: &[PathBuf]) -> Self {
        let mut reader = Self {
            unit: Unit::default(),
            macros: Macros::default(),
            predefined: Predefined { request, library },
            search: Search::of(request, folders),
            taken: &[],
            headers: HashMap::new(),
            undefined: HashSet::new(),
            unexpanded: Vec::new(),
            depth: 0,
        };
        let text = input::strip_bom(request.source.text.as_bytes()).into();
        reader.add_file(request.source.path.clone(), text);
        reader.predefine(request);
        reader
    }

    fn undefine(&mut self, name: &str) {
        self.macros.undefine(name);
        self.undefined.insert(name.into());
    }

    fn add_file(&mut self, path: PathBuf, text: Rc<[u8]>) -> usize {
        self.unit.files.push(File { path, text, edits: Vec::new(), untaken_branches: Vec::new() });
        self.unit.files.len() - 1
    }

    fn predefine(&mut self, request: &Request) {
        self.define_text(DYNAMIC_SHARED);
        self.unit.is_beyond_cxx17 = self.predefined.value("__cplusplus") > Some(201_703);
        self.unit.is_cuda = request.source.dialect().needs_cuda_macros();
        if self.unit.is_cuda && self.predefined.value("__CUDACC__").is_none() {
            self.unit.defines_cudacc = true;
            self.define_text("__CUDACC__ 1");
        }
        for (name, value) in &request.defines {
            self.define_text(&format!("{name} {value}"));
        }
        let names = &["-D", "--define-macro", "-U", "--undefine-macro"];
        for (_, option, text) in option_values(request, names) {
            let (name, value) = text.split_once('=').unwrap_or((text, "1"));
            match option {
                "-D" | "--define-macro" => self.define_text(&format!("{name} {value}")),
                _ => self.undefine(name),
            }
        }
    }

    fn define_text(&mut self, definition: &str) {
        let line = lexer::lines(definition.as_bytes(), 0).into_iter().next().unwrap_or_default();
        self.macros.define(&Vec::from_iter(line.iter().map(|lexeme| token(0, lexeme))));
    }

    fn lines(&mut self, file: usize, mut lines: &[Vec<Lexeme>]) -> Parsed<()> {
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err(Unreadable::Malformed);
        }
        while let Some(line) = lines.first() {
            let mut count = 1;
            match directive(line) {
                None => line.iter().for_each(|lexeme| self.push(file, lexeme)),
                Some("if" | "ifdef" | "ifndef") => count = self.conditional(file, lines)?,
                Some("include" | "include_next" | "import") => self.include(file, line)?,
                Some(name @ ("define" | "undef")) => {
                    self.expand()?;
                    match (name, line.get(2)) {
                        ("undef", Some(operand)) => self.undefine(&operand.text),
                        (_, Some(operand)) => {
                            self.macros.define(&operands(file, line));
                            let definition = words(&line[3..]).collect();
                            self.unit.definitions.push((Rc::clone(&operand.text), definition));
                        }
                        (_, None) => {}
                    }
                }
                Some("pragma") => self.pragma(file, line)?,
                Some(_) => {}
            }
            lines = &lines[count..];
        }
        self.depth -= 1;
        Ok(())
    }

    fn pragma(&mut self, file: usize, line: &[Lexeme]) -> Parsed<()> {
        let words = Vec::from_iter(line[2..].iter().map(|lexeme| Rc::clone(&lexeme.text)));
        match Vec::from_iter(words.iter().map(|word| &**word))[..] {
            ["once"] => self.read_once(file),
            ["push_macro", "(", name, ..] => self.macros.push(name.trim_matches('"')),
            ["pop_macro", "(", name, ..] => {
                self.expand()?;
                self.macros.pop(name.trim_matches('"'));
            }
            _ => {}
        }
        let before = self.unit.origins.len();
        self.unit.pragmas.push(Pragma { words, file, bytes: bytes_of(line), before });
        Ok(())
    }

    fn push(&mut self, file: usize, lexeme: &Lexeme) {
        let (token, origin) = (token(file, lexeme), self.unit.origins.len());
        self.unit.origins.push(Origin { place: token.written_at, bytes: lexeme.bytes.clone() });
        self.unexpanded.push(Token { origins: origin..origin + 1, ..token });
    }

    fn expand(&mut self) -> Parsed<()> {
        let tokens = self.macros.expand(std::mem::take(&mut self.unexpanded))?;
        self.unit.tokens.extend(tokens);
        Ok(())
    }
}
