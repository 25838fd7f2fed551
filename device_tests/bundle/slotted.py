"""A store with every kind of slot, and questions for it. The sentences are model-written."""

from dataclasses import asdict

import pytest

from edge_cll import EdgeCllWarning, Learner

MARKUP = '<img src=x onerror="document.body.remove()"> & <b>é' + "x" * 100
LESSONS = {
    "lights_on": [
        "turn on the [kitchen](room) lights",
        "switch on the [porch](room) light",
        "light up the [living room](room)",
        "lights on please",
    ],
    "lights_off": [
        "turn off the [kitchen](room) lights",
        "switch off the [porch](room) light",
        "turn off the [study](room) lamp",
        "lights out",
    ],
    "door_lock": ["lock the front door", "lock up for the night", "bolt the door"],
    "alarm_set": ["wake me at [seven](time)", "set an alarm for [half past eight](time)"],
    "lights_colour": [
        "make the lights [red](colour)",
        "change the colour to [green](colour)",
        "I want [blue](colour) light",
    ],
    "volume_set": [
        "set the volume to [fifty](level) percent",
        "volume [3](level) please",
        "put the volume at [twenty two](level)",
        "set the volume to [banana](level)",
    ],
    "music_play": [
        "play [Yellow Submarine](song)",
        "play [Hey Jude](song) by [the Beatles](artist)",
        "play the [third](ordinal) track",
    ],
    "timer_set": [
        "set a timer for [ten minutes](duration)",
        "start a timer for [two hours](duration)",
        "a [five minute](duration) timer",
    ],
    "message": [
        "tell [Anna](contact) [I will be late](note)",
        "text [mum](contact) that [dinner is ready](note)",
        "send a message to [Bob](contact)",
        f"tell [Anna](contact) [{MARKUP}](note)",
    ],
    "track": ["track order [AB-1234](order)", "where is my parcel [XK-9921](order)"],
}
ROOMS = {
    "kitchen": [],
    "hallway": ["hall", "corridor"],
    "porch": ["veranda"],
    "living room": ["lounge"],
    "Café 🍰": ["cafe"],
}

# Each has one slot, whose value does not hang on how the model is tuned.
VALUES = {
    "turn on the corridor light": "hallway",
    "turn off the kitchn lights": "kitchen",
    "turn on the cafe lights": "Café 🍰",
    "make the lights crimson": "red",
    "track order QZ-7710": "QZ-7710",
    "set the volume to twenty five percent": 25,
    "set the volume to maximum": 100,
    "set the volume to banana": None,
    "play the third track": 3,
    "set a timer for ninety minutes": 5400,
}
QUESTIONS = [
    *VALUES,
    "turn off the conservatory lights",
    "make the lights beige",
    "track order 12",
    "set a timer for an hour and a half",
    "set the volume to 2.5",
    "wake me at quarter past six",
    "play Lights Out by Royal Blood.",
    "turn on the hall light and turn off the porch light",
    "turn on the hall light turn off the porch light",
    "turn on the hall light and turn on the porch light",
    "turn on the hall and porch lights",
    "turn on the hall light but don't lock the door",
    "don't turn on the porch light",
    "🦭🦭 turn on the hall light 👩\u200d👩\u200d👧 and set a timer for ten minutes!",
    "𝐭𝐮𝐫𝐧 on the 𝐤𝐢𝐭𝐜𝐡𝐞𝐧 lights",
    "𠮷 turn on the hall light",
    "ｔｕｒｎ ｏｎ ｔｈｅ ｈａｌｌ\u3000ｌｉｇｈｔ",
    "set a timer for １０ minutes",
    "set a timer for 1½ hours",
    "turn on the cafe\u0301 lights",
    "turn off all the lights except the kitchen",
    "kitchen lights on and living room lights off",
    "it is too dark, turn on the hall light and turn on the hall light",
    "play Dvor\u030ca\u0301k by Beyonce\u0301",
    "  \tturn on the ki\u00adtchen\u200b lights\n",
    "send a message to İlkay ﬁsher",
    "",
    " ",
    "?!",
    "🦭",
    "turn on the hall light and " * 40,
    "tell Anna " + "unpronounceablest " * 70,
]


def taught_slots():
    """Return a learner with the shipped encoder, and without a file."""
    learner = Learner()
    for intent, texts in LESSONS.items():
        learner.learn(intent, texts)
    learner.define_slot("room", values=ROOMS)
    colours = {"red": ["crimson"], "green": [], "blue": []}
    learner.define_slot("colour", values=colours, closed=True)
    learner.define_slot("level", type="number", values={"100": ["maximum"]})
    learner.define_slot("order", patterns=r"[A-Z]{2}-?\d{4}", closed=True)
    with pytest.warns(EdgeCllWarning, match="no example marks pet"):
        learner.define_slot("pet", values=["Quetzalina"])
    return learner


def client_commands(learner, text, encoding="utf-32-le"):
    """Return the learner's commands as a client gives them that counts in units of `encoding`."""
    types = {slot.name: slot.type for slot in learner.slots()}
    commands = [asdict(command) for command in learner.predict(text).commands]
    slots = [slot for command in commands for slot in command["slots"]]
    for slot in slots:
        if types[slot["name"]] in ("time", "date"):
            slot["value"] = None
    for span in (*commands, *slots):
        for edge in ("start", "end"):
            span[edge] = len(text[: span[edge]].encode(encoding)) // len("a".encode(encoding))
    return commands


def without_scores(commands):
    return [{**command, "score": None} for command in commands]
