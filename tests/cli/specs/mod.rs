//! What a spec may say, and how a mistake in one is refused.

mod bad_specs;
mod data_files;
mod encodings;
mod keys;
mod limits;
mod misspelt_names;
mod optional_features;
mod order;
mod programs;
mod steps;
mod structs;
