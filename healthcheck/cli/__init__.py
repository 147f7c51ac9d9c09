"""One module per verb: parse, call, print. Heavy libraries load inside the commands."""
