// Stands in for a header whose contents the compiler or the prelude already has.
