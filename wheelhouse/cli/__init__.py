"""The command line: one module a command. Each imports its verb late, so that --help stays quick."""
