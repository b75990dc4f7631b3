//! The sections of an object that hold its coverage mapping.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use md5::{Digest, Md5};
use object::{Object, ObjectSection};

use super::fields::{Fields, MappingError, Result};

/// From this version on, the first file name is the folder that the others start from.
const WITH_FOLDER: u64 = 6;

/// Functions' names and lists of files are both referred to by [`digest`].
pub struct Sections<'a> {
    pub names: HashMap<u64, String>,
    pub file_lists: HashMap<u64, Vec<PathBuf>>,
    pub entries: Vec<Entry<'a>>,
}

/// One function's part of the mapping.
pub struct Entry<'a> {
    pub name: u64,
    /// Of its control flow.
    pub hash: u64,
    pub file_list: u64,
    pub record: &'a [u8],
}

pub fn digest(bytes: &[u8]) -> u64 {
    u64::from_le(bytemuck::pod_read_unaligned(&Md5::digest(bytes)[..8]))
}

impl<'a> Sections<'a> {
    pub fn read(object: &'a [u8]) -> Result<Self> {
        let unreadable = |_| MappingError::Damaged("it is not in a whole ELF file");
        let mut found =
            Self { names: HashMap::new(), file_lists: HashMap::new(), entries: Vec::new() };
        for section in object::File::parse(object).map_err(unreadable)?.sections() {
            let read_one = match section.name() {
                Ok("__llvm_covmap") => Self::read_file_list,
                Ok("__llvm_covfun") => Self::read_entry,
                Ok("__llvm_prf_names" | "__llvm_covnames") => Self::read_names,
                _ => continue,
            };
            let mut fields = Fields::new(section.data().map_err(unreadable)?);
            while !fields.is_spent() {
                read_one(&mut found, &mut fields)?;
            }
        }
        if found.file_lists.is_empty() { Err(MappingError::Missing) } else { Ok(found) }
    }

    fn read_file_list(&mut self, fields: &mut Fields<'a>) -> Result<()> {
        let [_, size, _, version] = [fields.u32()?, fields.u32()?, fields.u32()?, fields.u32()?];
        let version = u64::from(version) + 1;
        if !(4..=7).contains(&version) {
            return Err(MappingError::Version(version));
        }
        let encoded = fields.take(size as usize)?;
        fields.align();

        let mut list = Fields::new(encoded);
        let (count, names) = (list.number()?, list.packed()?);
        let mut names = Fields::new(&names);
        let mut paths: Vec<PathBuf> = Vec::new();
        for _ in 0..count {
            let folder = paths.first().filter(|_| version >= WITH_FOLDER);
            let name = String::from_utf8_lossy(names.string()?);
            paths.push(folder.map_or(Path::new(""), PathBuf::as_path).join(&*name));
        }
        self.file_lists.insert(digest(encoded), paths);
        Ok(())
    }

    fn read_entry(&mut self, fields: &mut Fields<'a>) -> Result<()> {
        let (name, size) = (fields.u64()?, fields.u32()?);
        let (hash, file_list) = (fields.u64()?, fields.u64()?);
        self.entries.push(Entry { name, hash, file_list, record: fields.take(size as usize)? });
        fields.align();
        Ok(())
    }

    fn read_names(&mut self, fields: &mut Fields<'a>) -> Result<()> {
        for name in fields.packed()?.split(|&byte| byte == 1) {
            self.names.insert(digest(name), String::from_utf8_lossy(name).into_owned());
        }
        Ok(())
    }
}
