"""Users' files of examples, in and out.

`reading.read_rows` is the way in. `sources` opens what the user named, `detection` tells a file's
format, and a reader (`csv_files`, `json_files`, `rasa`, `lines`, `assistants` or `home_assistant`)
yields what the file says as `rows`. `reading` then checks those, and makes examples and listings of
them. `value_lists` reads a slot's list, and `writing` is the way out.
"""
