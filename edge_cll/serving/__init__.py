"""`edge-cll serve`: answer queries over Wyoming or HTTP.

`server` listens and stops, `connections` limits the clients, and `answerer` asks the learner.
`wyoming` and `http` are the protocols, and `home_assistant` and `rasa` put an answer into the form
that each of those assistants wants.
"""

DEFAULT_PORTS = {"wyoming": 10500, "http": 8338}
