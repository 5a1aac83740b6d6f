"""One module a file format. Each reader takes a Source and yields its documents."""
