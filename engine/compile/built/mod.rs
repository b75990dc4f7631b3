//! Compiles modules ahead of time into a folder, a *built suite*, and finds them there for a run
//! with no compiler. A lookup may refuse, but must never return code built from other inputs.

mod choice;
mod counters;
mod inputs;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde_json::json;

use self::choice::{Targets, choose};
use crate::module::built::format::{self, Compiled, Entry, Outcome};
use crate::module::built::{BuiltError, BuiltFolder};
use crate::module::{CompileError, Compiler, Image, Request};
use crate::os::lock;

/// A compile's result, whether fresh or read from a suite.
type Stored = Result<Arc<Image>, CompileError>;
type SuiteResult = Result<Stored, BuiltError>;

/// The facts that identify a module in a suite, beyond those in its request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuiltKey {
    /// An absolute path. The suite records all paths relative to it.
    pub spec_folder: PathBuf,
    pub offline: bool,
}

pub struct Built {
    folder: BuiltFolder,
    /// The results that this process has stored, by entry name, so a shared module compiles once.
    added: Mutex<HashMap<String, Stored>>,
}

impl Built {
    pub fn open(dir: &Path) -> Result<Self, BuiltError> {
        Ok(Self { folder: BuiltFolder::open(dir)?, added: Mutex::default() })
    }

    /// Compiles `request`, and stores its image or its rejection. Other failures are not stored.
    pub fn add(&self, key: &BuiltKey, request: &Request, compiler: &dyn Compiler) -> SuiteResult {
        let inputs = inputs::current(key, request)?;
        inputs::refuse_environment(key, request, &inputs)?;
        let identity =
            json!([inputs, request.target, request.kernels, request.variables, request.assembly]);
        let name = format::hash(identity.to_string().as_bytes());
        if let Some(result) = lock(&self.added).get(&name) {
            return Ok(result.clone());
        }

        let (result, reported) = match compiler.compile(request) {
            Ok((image, reported)) => (Ok(Arc::new(image)), reported),
            Err(error) => (Err(error), Vec::new()),
        };
        let outcome = match &result {
            Ok(image) => Outcome::Compiled(self.store(key, image)?),
            Err(CompileError::Rejected { messages }) => {
                Outcome::Rejected { kernels: request.kernels.clone(), messages: messages.clone() }
            }
            Err(CompileError::Unsupported { what, file, line }) => {
                let (kernels, what, file) = (request.kernels.clone(), what.clone(), file.clone());
                Outcome::Unsupported { kernels, what, file, line: *line }
            }
            Err(_) => return Ok(result),
        };
        if inputs::current(key, request)? != inputs {
            return Err(inputs::unknown(key, request, "a header changed during the compile"));
        }
        let entry = Entry {
            hipscen: env!("CARGO_PKG_VERSION").to_owned(),
            interface: format::interface(&request.target),
            target: request.target.clone(),
            also_read: inputs::also_read(key, request, &inputs, &reported)?,
            inputs,
            built_from: request.source.path.to_string_lossy().into_owned(),
            outcome,
        };
        self.folder.write_entry(&name, &entry)?;
        lock(&self.added).insert(name, result.clone());
        Ok(result)
    }

    /// The stored result of compiling `request`, for the best target that its device can load.
    pub fn find(&self, key: &BuiltKey, request: &Request) -> SuiteResult {
        self.load(key, request, Targets::Loadable)
    }

    /// Like [`Self::find`], but accepts only the request's own target, for a spec that names one.
    pub fn find_exact(&self, key: &BuiltKey, request: &Request) -> SuiteResult {
        self.load(key, request, Targets::Exact)
    }

    fn load(&self, key: &BuiltKey, request: &Request, targets: Targets) -> SuiteResult {
        let inputs = inputs::current(key, request)?;
        // One unreadable entry fails the lookup, since it may be the entry that should be chosen.
        let entries = self.folder.entries(&inputs.source)?;
        let entry = choose(entries, key, request, &inputs, targets)?;
        let moved =
            |text: &str| text.replace(&entry.built_from, &request.source.path.to_string_lossy());
        let compiled = match &entry.outcome {
            Outcome::Compiled(compiled) => compiled,
            Outcome::Rejected { messages, .. } => {
                return Ok(Err(CompileError::Rejected { messages: moved(messages) }));
            }
            Outcome::Unsupported { what, file, line, .. } => {
                let file = inputs::moved(file, entry.built_from.as_ref(), &request.source.path);
                let (what, line) = (what.clone(), *line);
                return Ok(Err(CompileError::Unsupported { what, file, line }));
            }
        };
        let kernel = |name: &String| compiled.kernels.iter().find(|kernel| kernel.name == *name);
        let variable = |name: &String| compiled.variables.iter().find(|own| own.0.name == *name);
        let variables = request.variables.iter().filter_map(variable).map(|it| it.0.clone());
        let assembly = compiled.assembly.as_ref().filter(|_| request.assembly);
        let assembly = assembly.map(|name| self.folder.blob(name)).transpose()?;
        let counters =
            compiled.counters.as_ref().map(|them| counters::load(&self.folder, key, them));
        Ok(Ok(Arc::new(Image {
            bytes: self.folder.blob(&compiled.code)?,
            kernels: request.kernels.iter().filter_map(kernel).map(Into::into).collect(),
            variables: variables.collect(),
            has_writable_variables: compiled.has_writable_variables,
            prints: compiled.prints,
            messages: moved(&compiled.messages),
            assembly: assembly.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()),
            counters: counters.transpose()?,
        })))
    }

    fn store(&self, key: &BuiltKey, image: &Image) -> Result<Compiled, BuiltError> {
        let assembly = image.assembly.as_ref().map(|text| self.folder.write_blob(text.as_bytes()));
        let counters = image.counters.as_ref().map(|them| counters::store(&self.folder, key, them));
        Ok(Compiled {
            code: self.folder.write_blob(&image.bytes)?,
            assembly: assembly.transpose()?,
            kernels: image.kernels.iter().map(Into::into).collect(),
            variables: image.variables.iter().cloned().map(format::Variable).collect(),
            has_writable_variables: image.has_writable_variables,
            prints: image.prints,
            messages: image.messages.clone(),
            counters: counters.transpose()?.map(Box::new),
        })
    }
}
