//! The cases of one spec come in a row, and a long matrix is slow to decode.

use std::sync::{Arc, Mutex};

use crate::diagnostic::Diagnostic;
use crate::os::lock;
use crate::spec::{SourceFile, Spec};

type Files = Arc<[SourceFile]>;

#[derive(Default)]
pub struct LastSpec(Mutex<Option<(Files, Arc<Spec>)>>);

impl LastSpec {
    pub fn decode(&self, files: &Files) -> Result<Arc<Spec>, Vec<Diagnostic>> {
        let mut last = lock(&self.0);
        if let Some((_, spec)) = last.as_ref().filter(|(known, _)| known == files) {
            return Ok(Arc::clone(spec));
        }
        let spec = Arc::new(Spec::from_files(files)?);
        *last = Some((Arc::clone(files), Arc::clone(&spec)));
        Ok(spec)
    }
}
