//! Reads and writes the ELF sections that hold a coverage mapping.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use object::{Architecture, BinaryFormat, Endianness, Object, ObjectSection, SectionKind};

use super::encoding::*;
use crate::binary::Cursor;

const FILE_LISTS: &str = "__llvm_covmap";
const FUNCTIONS: &str = "__llvm_covfun";
const NAMES: &str = "__llvm_prf_names";
const NAME_SEPARATOR: u8 = 1;
/// From version 6 (stored as 5), a list's first path is the folder that the others are relative to.
const FIRST_WITH_FOLDER: u32 = 5;

/// A coverage mapping, with each function's regions still encoded.
#[derive(Debug, Default, PartialEq)]
pub struct Sections {
    /// One list for each translation unit, by the [`digest`] of its bytes as they were read.
    pub file_lists: IndexMap<u64, FileList>,
    pub functions: Vec<MappedFunction>,
    /// The functions' names, by their [`digest`].
    pub names: IndexMap<u64, String>,
}

#[derive(Debug, PartialEq)]
pub struct FileList {
    /// The format's version as it is stored, which is one less than its name: 5 for version 6.
    pub version: u32,
    pub paths: Vec<PathBuf>,
}

#[derive(Debug, PartialEq)]
pub struct MappedFunction {
    /// A key of [`Sections::names`].
    pub name: u64,
    /// The hash of the function's control flow.
    pub hash: u64,
    /// A key of [`Sections::file_lists`].
    pub file_list: u64,
    /// Encoded [`RawRegions`](super::RawRegions).
    pub regions: Vec<u8>,
}

impl Sections {
    pub fn read(elf: &[u8]) -> Result<Self> {
        let unreadable = |_| MappingError::Damaged("it is not in a whole ELF file");
        let mut found = Self::default();
        for section in object::File::parse(elf).map_err(unreadable)?.sections() {
            let read_item = match section.name() {
                Ok(FILE_LISTS) => Self::read_file_list,
                Ok(FUNCTIONS) => Self::read_function,
                Ok(NAMES | "__llvm_covnames") => Self::read_names,
                _ => continue,
            };
            let mut from = Cursor::new(section.data().map_err(unreadable)?, "a section");
            // Zeros at the end are the linker's padding.
            while from.rest.iter().any(|&byte| byte != 0) {
                read_item(&mut found, &mut from)?;
            }
        }
        Ok(found)
    }

    /// Decodes and adds one translation unit's list of files.
    pub fn add_file_list(&mut self, version: u32, encoded: &[u8]) -> Result<()> {
        let mut list = Cursor::new(encoded, "a list of files");
        let (count, names) = (read_number(&mut list)?, read_block(&mut list)?);
        let mut names = Cursor::new(&names, "a list of files");
        let mut paths: Vec<PathBuf> = Vec::new();
        for _ in 0..count {
            let folder = paths.first().filter(|_| version >= FIRST_WITH_FOLDER);
            let name = OsStr::from_bytes(read_string(&mut names)?);
            paths.push(folder.map_or(Path::new(""), PathBuf::as_path).join(name));
        }
        self.file_lists.insert(digest(encoded), FileList { version, paths });
        Ok(())
    }

    pub fn add_name(&mut self, name: &[u8]) {
        self.names.insert(digest(name), String::from_utf8_lossy(name).into_owned());
    }

    pub fn rename_files(&mut self, new_name: impl Fn(&Path) -> PathBuf) {
        let paths = self.file_lists.values_mut().flat_map(|list| &mut list.paths);
        paths.for_each(|path| *path = new_name(path));
    }

    /// An ELF file that holds only the mapping. It is marked as x86-64 for every target, since
    /// `llvm-cov` does not check whose code a mapping describes.
    pub fn to_elf(&self) -> object::write::Result<Vec<u8>> {
        let [mut file_lists, mut functions, mut names] = Default::default();
        // Source with no function has no list of files, but a reader needs one to see a mapping.
        if self.file_lists.is_empty() {
            FileList { version: FIRST_WITH_FOLDER, paths: Vec::new() }.write(&mut file_lists);
        }
        let new_keys: HashMap<_, _> =
            self.file_lists.iter().map(|(key, list)| (key, list.write(&mut file_lists))).collect();
        for MappedFunction { name, hash, file_list, regions } in &self.functions {
            push_words(&mut functions, [*name]);
            functions.extend((regions.len() as u32).to_le_bytes());
            push_words(&mut functions, [*hash, *new_keys.get(file_list).unwrap_or(file_list)]);
            functions.extend(regions);
            pad_to_word(&mut functions);
        }
        let each_name = Vec::from_iter(self.names.values().map(String::as_bytes));
        push_block(&mut names, &each_name.join(&NAME_SEPARATOR));

        let mut elf =
            object::write::Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
        for (name, data) in [(FILE_LISTS, file_lists), (FUNCTIONS, functions), (NAMES, names)] {
            let section = elf.add_section(Vec::new(), name.into(), SectionKind::ReadOnlyData);
            elf.set_section_data(section, data, 8);
        }
        elf.write()
    }

    fn read_file_list(&mut self, from: &mut Cursor) -> Result<()> {
        let [_, size, _, version] = [from.u32()?, from.u32()?, from.u32()?, from.u32()?];
        self.add_file_list(version, take_padded(from, size)?)
    }

    fn read_function(&mut self, from: &mut Cursor) -> Result<()> {
        let (name, size, hash, file_list) = (from.u64()?, from.u32()?, from.u64()?, from.u64()?);
        let regions = take_padded(from, size)?.to_vec();
        self.functions.push(MappedFunction { name, hash, file_list, regions });
        Ok(())
    }

    fn read_names(&mut self, from: &mut Cursor) -> Result<()> {
        read_block(from)?.split(|&byte| byte == NAME_SEPARATOR).for_each(|it| self.add_name(it));
        Ok(())
    }
}

impl FileList {
    /// Appends the list with its header, and returns the digest by which functions refer to it.
    fn write(&self, section: &mut Vec<u8>) -> u64 {
        let (mut paths, mut list) = (Vec::new(), Vec::new());
        for path in self.paths.iter().map(|path| path.as_os_str().as_bytes()) {
            push_number(&mut paths, path.len());
            paths.extend(path);
        }
        push_number(&mut list, self.paths.len());
        push_block(&mut list, &paths);
        section.extend([0, list.len() as u32, 0, self.version].map(u32::to_le_bytes).concat());
        section.extend(&list);
        pad_to_word(section);
        digest(&list)
    }
}

/// Takes `size` bytes, and skips any padding up to the next multiple of 8.
fn take_padded<'a>(from: &mut Cursor<'a>, size: u32) -> Result<&'a [u8]> {
    let taken = from.take(size.into())?;
    let padding = from.position().next_multiple_of(8) - from.position();
    from.rest = from.rest.get(padding..).unwrap_or_default();
    Ok(taken)
}
