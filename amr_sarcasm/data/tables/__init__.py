"""One file of rows, read or written."""
