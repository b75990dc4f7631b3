//! What a case's expectations catch, and that no wrong kernel passes them.

mod faults;
mod ranges_and_overflow;
mod text;
mod timing;
mod unwritten;
mod unwritten_property;
mod values;
mod weak_checks;
