//! Expands the pattern in `LLVM_PROFILE_FILE` into the names of a device's profile and objects.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::DeviceProfile;

/// The values of a pattern's `%p`, `%h` and `%t`.
pub struct Process {
    pub id: u32,
    pub host: OsString,
    pub temporary: PathBuf,
}

impl Process {
    pub fn this(scratch: &Path) -> Self {
        let mut temporary = std::env::temp_dir();
        // A worker's `TMPDIR` is beside the case's scratch folder, in a folder that is deleted with
        // the run. `%t` must be the user's own temporary folder, which is two levels up.
        if temporary != scratch && temporary.parent() == scratch.parent() {
            temporary.pop();
            temporary.pop();
        }
        let host = OsStr::from_bytes(rustix::system::uname().nodename().to_bytes()).to_owned();
        Self { id: std::process::id(), host, temporary }
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadPattern {
    #[error("has `%{0}`, which is none of %p, %h, %t, %m, %Nm, %b and %c")]
    Specifier(String),
    #[error("names a folder, and must name a file")]
    Folder,
}

enum Piece {
    Text(OsString),
    /// A hash of the device's modules, for `%m` and `%b`.
    Signature,
}

pub struct Pattern {
    pieces: Vec<Piece>,
    /// Whether the pattern has `%m`, which adds to the profiles of earlier runs.
    pub merges: bool,
}

impl Pattern {
    pub fn literal(path: PathBuf) -> Self {
        Self { pieces: vec![Piece::Text(path.into())], merges: false }
    }

    pub fn parse(text: &OsStr, process: &Process) -> Result<Self, BadPattern> {
        let mut parts = text.as_bytes().split(|&byte| byte == b'%');
        let mut pattern = Self::literal(OsStr::from_bytes(parts.next().unwrap_or_default()).into());
        for part in parts {
            let digits = part.iter().take_while(|byte| byte.is_ascii_digit()).count();
            let (specifier, rest) = part.split_at(part.len().min(digits + 1));
            let specifier = String::from_utf8_lossy(specifier);
            let pool = specifier.strip_suffix('m').and_then(|size| match size {
                "" => Some(1),
                _ => size.parse::<u32>().ok().filter(|&size| size > 0),
            });
            let mut text: OsString = match (&*specifier, pool) {
                ("p", _) => process.id.to_string().into(),
                ("h", _) => process.host.clone(),
                ("t", _) => process.temporary.join("").into(),
                // A device's counters are read once, so there is no continuous mode to turn on.
                ("c", _) => OsString::new(),
                ("b", _) | (_, Some(_)) => {
                    pattern.merges |= pool.is_some();
                    pattern.pieces.push(Piece::Signature);
                    pool.map(|size| format!("_{}", process.id % size)).unwrap_or_default().into()
                }
                _ => return Err(BadPattern::Specifier(specifier.into_owned())),
            };
            text.push(OsStr::from_bytes(rest));
            pattern.pieces.push(Piece::Text(text));
        }
        let whole = pattern.expand(0);
        match whole.as_os_str().as_bytes().rsplit(|&byte| byte == b'/').next() {
            Some(b"" | b"." | b"..") => Err(BadPattern::Folder),
            _ => Ok(pattern),
        }
    }

    /// The path of a device's profile. As in LLVM's runtime, the target starts the file's name, to
    /// differ from a host program's profile. `None` for `/dev/null`, which asks for no profile.
    pub fn path_for(&self, profile: &DeviceProfile) -> Option<PathBuf> {
        let mut hasher = blake3::Hasher::new();
        profile.modules.iter().for_each(|(_, counters, _)| _ = hasher.update(&counters.object));
        let path = self.expand(bytemuck::pod_read_unaligned(&hasher.finalize().as_bytes()[..8]));
        let processor = profile.arch.split(':').next().unwrap_or_default();
        let mut name = OsString::from(format!("{processor}.device{}.", profile.device));
        name.push(path.file_name()?);
        (path != Path::new("/dev/null")).then(|| path.with_file_name(name))
    }

    fn expand(&self, signature: u64) -> PathBuf {
        let spell = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Signature => signature.to_string().into(),
        };
        self.pieces.iter().map(spell).collect::<OsString>().into()
    }
}

/// The name of the object file beside the profile at `path`, for the `nth` module of that name.
pub fn object(path: &Path, module: &str, nth: usize) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let nth = if nth > 1 { format!(".{nth}") } else { String::new() };
    format!("{stem}.{module}{nth}.o").replace(|c: char| c == '/' || c.is_control(), "_")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<(PathBuf, bool), BadPattern> {
        let process = Process { id: 17, host: "node".into(), temporary: "/scratch".into() };
        Pattern::parse(text.as_ref(), &process).map(|pattern| (pattern.expand(99), pattern.merges))
    }

    #[test]
    fn specifiers_are_those_of_llvms_runtime() {
        assert_eq!(parse("%t/%h/%p%c.x"), Ok(("/scratch/node/17.x".into(), false)));
        assert_eq!(parse("%b.x"), Ok(("99.x".into(), false)));
        assert_eq!(parse("a%m.x"), Ok(("a99_0.x".into(), true)));
        assert_eq!(parse("%12m"), Ok(("99_5".into(), true)));
    }

    #[test]
    fn an_unknown_specifier_or_a_folder_is_refused() {
        for (text, specifier) in [("%q.x", "q"), ("a%", ""), ("%0m", "0m"), ("%4p", "4p")] {
            assert_eq!(parse(text), Err(BadPattern::Specifier(specifier.to_owned())));
        }
        for text in ["out/", "%t", "%c", "a/.."] {
            assert_eq!(parse(text), Err(BadPattern::Folder));
        }
    }

    #[test]
    fn the_processor_and_device_go_before_the_file_name() {
        let profile = DeviceProfile { device: 2, arch: "gfx942:xnack-", modules: Vec::new() };
        let path = Pattern::literal("out/a.profraw".into()).path_for(&profile).unwrap();
        assert_eq!(path, Path::new("out/gfx942.device2.a.profraw"));
        assert_eq!(object(&path, "../m", 2), "gfx942.device2.a..._m.2.o");
        assert_eq!(Pattern::literal("/dev/null".into()).path_for(&profile), None);
    }
}
