//! A coverage mapping, as far as it must be understood to rename its files and write it out alone.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::{Architecture, BinaryFormat, Endianness, Object, ObjectSection, SectionKind};

use super::bytes::{Cursor, digest, pad_to_word, push_leb128, push_words};
use crate::compile::profile::macros;
use crate::module::CompileError;

const FILES: &str = "__llvm_covmap";
const FUNCTIONS: &str = "__llvm_covfun";
const NAMES: &str = "__llvm_prf_names";
const NAME_SEPARATOR: u8 = 1;
/// As it is stored: the first whose list of files starts with the compiler's folder.
const OLDEST_VERSION: u32 = 5;

/// The mapping of one translation unit.
#[derive(Debug, PartialEq)]
pub struct Mapping {
    version: u32,
    /// Absolute.
    files: Vec<PathBuf>,
    pub functions: Vec<Function>,
    pub names: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub struct Function {
    /// The [`digest`] of its name.
    pub name: u64,
    pub hash: u64,
    /// Still encoded. They refer to files by index.
    pub regions: Vec<u8>,
}

impl Mapping {
    /// `files` is the encoded list, with its version. A unit with no function has none.
    pub fn new(
        files: Option<(u32, &[u8])>,
        functions: Vec<Function>,
        names: Vec<String>,
    ) -> Option<Self> {
        let (version, files) = match files {
            Some((version @ OLDEST_VERSION.., list)) => (version, read_files(list)?),
            None if functions.is_empty() => (OLDEST_VERSION, Vec::new()),
            _ => return None,
        };
        Some(Self { version, files, functions, names })
    }

    pub fn from_elf(file: &object::File) -> Option<Self> {
        let section = |name| file.section_by_name(name).map_or(Ok(&[][..]), |found| found.data());
        let mut header = Cursor(section(FILES).ok()?);
        let files = match [(); 4].map(|()| header.integer(4)) {
            [_, Some(len), _, Some(version)] => Some((version as u32, header.take(len)?)),
            _ => None,
        };
        let functions = read_functions(section(FUNCTIONS).ok()?)?;
        Self::new(files, functions, read_names(section(NAMES).ok()?)?)
    }

    /// Its files must still be where the compiler read them.
    pub fn mend_macros(&mut self) -> Result<(), CompileError> {
        // Other bytes would change length as text, and move the columns.
        let ascii = |byte: u8| if byte.is_ascii() { char::from(byte) } else { '_' };
        let text_of = |index: u64| {
            let bytes = std::fs::read(self.files.get(usize::try_from(index).ok()?)?).ok()?;
            Some(bytes.into_iter().map(ascii).collect())
        };
        for function in &mut self.functions {
            function.regions = macros::mend(&function.regions, text_of).ok_or_else(|| {
                CompileError::Unprofilable(
                    "its mapping is in a form that hipscen does not know".into(),
                )
            })?;
        }
        Ok(())
    }

    pub fn rename(&mut self, new_name: impl Fn(&Path) -> PathBuf) {
        self.files.iter_mut().for_each(|file| *file = new_name(file));
    }

    /// An object file with nothing else in it. `llvm-cov` does not mind whose code it describes.
    pub fn to_elf(&self) -> Result<Vec<u8>, CompileError> {
        let mut paths = Vec::new();
        for file in self.files.iter().map(|file| file.as_os_str().as_bytes()) {
            push_leb128(&mut paths, file.len());
            paths.extend(file);
        }
        let mut list = Vec::new();
        push_leb128(&mut list, self.files.len());
        list.extend(uncompressed(&paths));
        let mut files = [0, list.len() as u32, 0, self.version].map(u32::to_le_bytes).concat();
        files.extend(&list);
        pad_to_word(&mut files);

        let mut functions = Vec::new();
        for function in &self.functions {
            push_words(&mut functions, [function.name]);
            functions.extend((function.regions.len() as u32).to_le_bytes());
            push_words(&mut functions, [function.hash, digest(&list)]);
            functions.extend(&function.regions);
            pad_to_word(&mut functions);
        }
        let names = Vec::from_iter(self.names.iter().map(String::as_bytes)).join(&NAME_SEPARATOR);

        let mut elf =
            object::write::Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
        for (name, data) in [(FILES, files), (FUNCTIONS, functions), (NAMES, uncompressed(&names))]
        {
            let section = elf.add_section(Vec::new(), name.into(), SectionKind::ReadOnlyData);
            elf.set_section_data(section, data, 8);
        }
        let failed = |error| CompileError::Broken(format!("cannot write the mapping: {error}"));
        elf.write().map_err(failed)
    }
}

/// A [`Counters::object`](crate::module::Counters::object) whose files have moved.
pub fn relocate(object: &[u8], new_name: impl Fn(&Path) -> PathBuf) -> Option<Vec<u8>> {
    let mut mapping = Mapping::from_elf(&object::File::parse(object).ok()?)?;
    mapping.rename(new_name);
    mapping.to_elf().ok()
}

fn read_files(list: &[u8]) -> Option<Vec<PathBuf>> {
    let mut list = Cursor(list);
    let count = list.leb128()?;
    let paths = read_block(&mut list)?;
    let mut paths = Cursor(&paths);
    let mut files: Vec<PathBuf> = Vec::new();
    for _ in 0..count {
        let len = paths.leb128()?;
        let path = Path::new(OsStr::from_bytes(paths.take(len)?));
        files.push(files.first().map_or(path.to_owned(), |folder| folder.join(path)));
    }
    Some(files)
}

fn read_functions(section: &[u8]) -> Option<Vec<Function>> {
    let (mut rest, mut functions) = (Cursor(section), Vec::new());
    while !rest.0.is_empty() {
        let [name, len, hash, _files] = [8, 4, 8, 8].map(|size| rest.integer(size));
        functions.push(Function { name: name?, hash: hash?, regions: rest.take(len?)?.to_vec() });
        let next = (section.len() - rest.0.len()).next_multiple_of(8);
        rest = Cursor(section.get(next..).unwrap_or_default());
    }
    Some(functions)
}

fn read_names(section: &[u8]) -> Option<Vec<String>> {
    let (mut rest, mut names) = (Cursor(section), Vec::new());
    while rest.0.iter().any(|&byte| byte != 0) {
        let block = read_block(&mut rest)?;
        let each = block.split(|&byte| byte == NAME_SEPARATOR);
        names.extend(each.map(|name| String::from_utf8_lossy(name).into_owned()));
    }
    Some(names)
}

/// Its length, its compressed length or 0, and then its bytes.
fn read_block(from: &mut Cursor) -> Option<Vec<u8>> {
    match (from.leb128()?, from.leb128()?) {
        (len, 0) => Some(from.take(len)?.to_vec()),
        (_, packed) => miniz_oxide::inflate::decompress_to_vec_zlib(from.take(packed)?).ok(),
    }
}

fn uncompressed(bytes: &[u8]) -> Vec<u8> {
    let mut block = Vec::new();
    push_leb128(&mut block, bytes.len());
    block.push(0);
    block.extend(bytes);
    block
}
