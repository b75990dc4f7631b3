//! Why a binary cannot be read or written.

use super::cursor::Truncated;

/// Each message is a clause about the file, or about the images to be packed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BinaryError {
    #[error("it is not a GPU binary: {0}")]
    Foreign(&'static str),
    #[error("it is truncated: {0} runs past the end")]
    Truncated(&'static str),
    #[error("it is too large: {what} is over the limit of {limit} bytes")]
    Oversized { what: &'static str, limit: usize },
    #[error("it is damaged: {0}")]
    Damaged(String),
    #[error("{0} is not supported")]
    Unsupported(String),
    #[error("these targets cannot share a fat binary: {0}")]
    Unpackable(String),
}

pub type Result<T> = std::result::Result<T, BinaryError>;

pub fn damaged(what: impl ToString) -> BinaryError {
    BinaryError::Damaged(what.to_string())
}

impl From<Truncated> for BinaryError {
    fn from(Truncated(what): Truncated) -> Self {
        Self::Truncated(what)
    }
}

impl From<object::Error> for BinaryError {
    fn from(error: object::Error) -> Self {
        damaged(error)
    }
}
