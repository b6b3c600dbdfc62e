"""The command line, and what executes and illustrates the book."""
