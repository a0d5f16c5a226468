std = "lua54"
max_line_length = 100
exclude_files = { "build*/" }

-- What a scenario finds defined.
read_globals = { "nmr", "test", "expect", "skip" }
