//! An error during evaluation, with the values of `i` and the reductions' variables at that point.

use std::fmt::Display;

use crate::diagnostic::Diagnostic;

#[derive(Clone, Debug)]
pub struct Fault {
    error: Diagnostic,
    /// Texts such as `k = 3`, outermost variable first.
    variables: Vec<String>,
}

impl Fault {
    pub fn when(mut self, variable: &str, value: impl Display) -> Self {
        self.variables.insert(0, format!("{variable} = {value}"));
        self
    }
}

impl From<Diagnostic> for Fault {
    fn from(error: Diagnostic) -> Self {
        Self { error, variables: Vec::new() }
    }
}

impl From<Fault> for Diagnostic {
    fn from(Fault { error, variables }: Fault) -> Self {
        if variables.is_empty() {
            return error;
        }
        error.suffixed(&format!(", at {}", variables.join(", ")))
    }
}
