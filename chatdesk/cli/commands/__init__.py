"""One module a command, named after it and imported only when it runs."""
