"""The SQLite file that holds a learner. docs/store.md describes its format.

Each module uses only those below it:

- `profile_store`: the state in memory as one profile sees it
- `profile_history`: the steps that `undo` takes back in a profile
- `profiles`: a profile's text and settings, as a row
- `store`: the state in memory, which the rest of the package reads and changes
- `backups`: whole copies, out of a store and back into it
- `records`: a learner's settings, encoder and knowledge, as rows
- `history`: the steps that `undo` takes back
- `tables`: the format, with its checksums and migrations
- `database`: one connection and its transactions
- `failures`: what to tell the user when any of these fails
"""
