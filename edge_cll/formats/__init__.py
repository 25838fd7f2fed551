"""Users' files of examples, in and out.

`reading.read_rows` is the way in. It picks a reader (`csv_files`, `json_files`, `rasa` or `lines`),
which yields what the file says as `rows`, and it then checks those and makes examples and listings
of them. `value_lists` reads a slot's list, and `writing` is the way out.
"""
