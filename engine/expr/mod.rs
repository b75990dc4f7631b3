//! The expression language: its types, parsing, and evaluation over chunks.

mod element;

pub use element::ElementType;
