//! The reports of a run, in each of their formats.

mod formats;
mod html;
mod trace;
