"""Times samebits beside its peers on the large cases of the library's case list."""
