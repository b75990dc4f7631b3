// An empty stand-in for a header whose contents are built in, or already put before the source.
