"""The files of other assistants: `alexa`, `dialogflow` and `snips`.

All three have intents with phrases, and slots with named types. Each reader walks its files as
`nodes` and fills an `agent.Agent`, which makes the rows and lists. `builtin_types` knows the types
that the assistants bring themselves.
"""
