//! The subcommands, their flags, and the files that they write.

mod basics;
mod bless;
mod build;
mod configuration;
mod export;
mod inspect;
mod new;
mod output_files;
mod schemas_and_plans;
