"""One thin module a command: arguments in, a library call, printing."""
