"""A store with fixed slots, and its answers to new wording. The sentences are model-written."""

LESSONS = {
    "turn_on": [
        "turn on the [kitchen](area) lights [](domain:light)",
        "switch on the lights in the [study](area) [](domain:light)",
        "lights on [](domain:light)",
        "turn on the [bedroom](area) fan [](domain:fan)",
        "switch on the fan in the [kitchen](area) [](domain:fan)",
        "fan on [](domain:fan)",
    ],
    "volume": [
        "turn the volume up by [ten](number)",
        "volume up [5](number)",
        'turn the volume down by [twenty](number) []{"entity": "number*", "value": -0.01}',
        'volume down [3](number) []{"entity": "number*", "value": -0.01}',
    ],
    "leave": [
        'I am leaving []{"entity": "arm", "value": true}[]{"entity": "zones", "value": [1, "hall"]}'
    ],
    "timer": ["set a timer", "start the countdown"],
}
ANSWERS = {
    "turn on the attic lights": [{"area": "attic", "domain": "light"}],
    "turn the fan on in the attic": [{"area": "attic", "domain": "fan"}],
    "turn on the lights and turn on the fan": [{"domain": "light"}, {"domain": "fan"}],
    "turn the volume up by 35": [{"number": 35}],
    "turn the volume down by 35": [{"number": -0.35}],
    "I am leaving now": [{"arm": True, "zones": [1, "hall"]}],
}


def teach(learner):
    learner.learn_many((text, name) for name, texts in LESSONS.items() for text in texts)
