"""A store that is taught from Home Assistant's English templates, as the guide has it.

    python -m device_tests.benchmarks.home_assistant [--validation] [--errors]

`hassil`, which is Home Assistant's own matcher, confirms which sentences fit the templates.
"""

import json
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from hassil import Intents, recognize_all
from hassil.expression import Alternative, ListReference, Permutation, RuleReference, TextChunk
from hassil.intents import RangeSlotList, TextSlotList

from edge_cll import Learner
from edge_cll.formats.home_assistant import packaged_file

FOLDER = Path(__file__).parent
FITTING_AN_INTENT = 25
# A made-up house, and words for the wildcards. None of them is among the importer's stand-ins.
DEVICES = {
    "light": ["reading lamp", "lava lamp", "wall lights", "lantern"],
    "switch": ["bread maker", "towel rail", "slow cooker"],
    "fan": ["tower fan"],
    "media_player": ["projector", "Bose speaker", "Fire Stick"],
    "climate": ["Ecobee"],
    "cover": ["pergola roof", "bay shutter"],
    "valve": ["garden tap"],
    "lock": ["back door", "shed lock"],
    "scene": ["cosy evening"],
    "script": ["school run"],
    "button": ["gate release"],
    "sensor": ["pool temperature", "car charge", "dishwasher"],
    "binary_sensor": ["freezer door"],
    "person": ["Priya", "Marcus"],
    "todo": ["camping", "DIY"],
    "vacuum": ["Eufy"],
    "lawn_mower": ["Mowgli"],
    "weather": ["Brighton"],
}
DOMAINS = {name: domain for domain, names in DEVICES.items() for name in names}
HOUSE = {
    "name": list(DOMAINS),
    "area": [
        *("nursery", "conservatory", "playroom", "utility room", "landing", "workshop"),
        *("sitting room", "snug", "Ella's bedroom", "terrace", "shower room", "library"),
    ],
    "floor": ["top floor", "middle floor", "garden level"],
}
# Validation takes every other one of these, and the test the rest.
WILDCARDS = {
    "message": "lunch is on the table, we leave at six, the guests have arrived, the bath is full, "
    "school starts soon, I found your keys, the dog needs a walk, grandpa is on the phone",
    "search_query": "Fleetwood Mac, reggae, Kind of Blue, Purple Rain, piano music, "
    "Arctic Monkeys, Jurassic Park, sea shanties, Ed Sheeran, Let It Be, "
    "morning motivation, Chopin",
    "zone": "college, church, stadium, hospital, marina, cinema",
    "timer_name": "noodles, chicken, porridge, yoga, muffins, revision, hair dye, roast",
    "timer_command": "switch on the lantern, turn off the projector, open the curtains, "
    "lock the back door, play some jazz, turn the towel rail on",
    "shopping_list_item": "butter, orange juice, onions, washing up liquid, toothpaste, "
    "pasta sauce, yoghurt, kitchen roll, mushrooms, tea bags, honey, printer paper",
    "todo_list_item": "tent pegs, paint the fence, renew the insurance, sleeping bags, "
    "oil the hinges, ring the plumber, sandpaper, charge the torch, hang the mirror, insect spray",
}


class Templates:
    """The English templates with the house's lists, in hassil."""

    def __init__(self):
        self.intents = Intents.from_dict(json.loads(packaged_file("en").read_bytes()))
        self.lists = {name: TextSlotList.from_strings(HOUSE[name]) for name in ("area", "floor")}
        named = ((name, name, {"domain": domain}) for name, domain in DOMAINS.items())
        self.lists["name"] = TextSlotList.from_tuples(named)

    def matches(self, text):
        """Return each intent and its slots that the templates give a satellite's sentence."""
        context = {"area": {"value": "here", "text": "here"}}
        found = recognize_all(text, self.intents, self.lists, intent_context=context)
        return [
            (each.intent.name, {name: _written(own.value) for name, own in each.entities.items()})
            for each in found
        ]

    def fitting(self, split):
        """Return random sentences of each intent, each with the slots that hassil may give it.

        This shares no code with the importer.
        """
        rng, pairs = random.Random(split), []
        wildcards = {name: own.split(", ")[split == "test" :: 2] for name, own in WILDCARDS.items()}
        self._words = HOUSE | wildcards
        for name, intent in self.intents.intents.items():
            for _ in range(FITTING_AN_INTENT):
                block = rng.choice(intent.data)
                words = self._say(rng.choice(block.sentences).expression, block, rng)
                pairs.append((" ".join(words.split()), name))
        cases = (
            (text, name, [slots for intent, slots in self.matches(text) if intent == name])
            for text, name in dict.fromkeys(pairs)
        )
        return [case for case in cases if case[2]]

    def _say(self, part, block, rng):
        if isinstance(part, TextChunk):
            return part.original_text
        if isinstance(part, RuleReference):
            return self._say(self.intents.expansion_rules[part.rule_name].expression, block, rng)
        if isinstance(part, Alternative):
            return self._say(rng.choice(part.items), block, rng)
        if not isinstance(part, ListReference):
            items = part.items
            items = rng.sample(items, len(items)) if isinstance(part, Permutation) else items
            return "".join(self._say(item, block, rng) for item in items)
        if part.list_name == "name":
            return rng.choice(
                [n for n in DOMAINS if DOMAINS[n] in block.requires_context["domain"]]
            )
        if words := self._words.get(part.list_name):
            return rng.choice(words)
        own = self.intents.slot_lists[part.list_name]
        if isinstance(own, RangeSlotList):
            return str(rng.choice(list(own.get_numbers())))
        return self._say(rng.choice(own.values).text_in, block, rng)


def _written(value):
    return f"{value:g}" if isinstance(value, float) else str(value).strip()


def read_sections(name):
    """Return each line of a file of sentences, with the heading that it stands under."""
    rows, heading = [], None
    for line in (FOLDER / f"home_assistant_{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            heading = line[1:-1]
        elif not line.startswith("#"):
            rows.append((line, heading))
    return rows


def rewordings(split):
    """Return each sentence with its intent and its slots."""
    lines = ((*line.split(";"), intent) for line, intent in read_sections(split))
    return [(text, name, dict(re.findall(r"(\w+)=([^,]+)", slots))) for text, slots, name in lines]


def is_command(answer, intent, wanted):
    """Tell whether the answer is one command with just these slots, and a named device's domain."""
    if [command.intent for command in answer.commands] != [intent]:
        return False
    [command] = answer.commands
    found = {slot.name: slot.value for slot in command.slots}
    if len(found) < len(command.slots):
        return False
    if wanted.get("name") in DOMAINS and "domain" in found:
        domains = found.pop("domain")
        if DOMAINS[wanted["name"]] not in (domains if isinstance(domains, list) else [domains]):
            return False
    return found.keys() == wanted.keys() and all(
        str(found[name]).lower() in wanted[name].lower().split("|") for name in wanted
    )


def is_house_wide(command):
    """Tell whether a command switches devices without saying which, or where."""
    is_switch = command.intent in ("HassTurnOn", "HassTurnOff", "HassLightSet", "HassSetPosition")
    return is_switch and HOUSE.keys().isdisjoint(slot.name for slot in command.slots)


def teach(store):
    """Import the templates in a new process, and return its wall-clock and CPU seconds."""
    import resource

    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    command = ["learn", "--from", "home-assistant:en", "--store", store]
    subprocess.run([sys.executable, "-m", "edge_cll", *command], check=True, stdout=sys.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, sum(after[:2]) - sum(before[:2])


def measure(learner, fitting, reworded, unwanted, note=lambda *case: None):
    """Return each figure as its count and its total. `note` is given each mistake."""
    figures = {}

    def count(name, is_counted, answer, is_mistake=None):
        figures.setdefault(name, []).append(bool(is_counted))
        if is_mistake:
            note(name, answer)

    for text, intent, readings in fitting:
        answer = learner.predict(text)
        is_right = answer.intents == [intent]
        count("Fitting: right intent", is_right, answer, not is_right)
        is_whole = any(is_command(answer, intent, slots) for slots in readings)
        count("Fitting: right intent and slots", is_whole, answer, is_right and not is_whole)
    for text, intent, slots in reworded:
        answer = learner.predict(text)
        commands = answer.commands
        is_right = is_command(answer, intent, slots)
        count("Reworded: right intent and slots", is_right, answer, not is_right)
        count("Reworded: right intent", answer.intents == [intent], answer)
        count("Reworded: no command", not commands, answer)
        count("Reworded: a wrong intent", set(answer.intents) - {intent}, answer)
        is_wide = not is_right and any(map(is_house_wide, commands))
        count("Reworded: wrongly for the whole house", is_wide, answer)
    for text, kind in unwanted:
        answer = learner.predict(text)
        count(f"Unwanted, {kind}: fires", answer.commands, answer, answer.commands)
    return {name: (sum(marks), len(marks)) for name, marks in figures.items()}


def sentences(split):
    """Return the fitting, the reworded and the unwanted sentences of "validation" or "test"."""
    templates, reworded = Templates(), rewordings(split)
    if fits := [text for text, _, _ in reworded if templates.matches(text)]:
        raise ValueError(f"these rewordings fit a template: {fits}")
    return templates.fitting(split), reworded, read_sections("unwanted")[split == "test" :: 2]


def show_mistake(figure, answer):
    commands = [(c.intent, {slot.name: slot.value for slot in c.slots}) for c in answer.commands]
    print(f"{figure}: {answer.text!r} {commands or answer.ranking[0]}", file=sys.stderr)


def main(*options):
    cases = sentences("validation" if "--validation" in options else "test")
    with tempfile.TemporaryDirectory() as folder:
        store = str(Path(folder) / "home.db")
        print("The import took {:.1f} s, and {:.1f} s of CPU time.".format(*teach(store)))
        with Learner(store) as learner:
            without_lists = measure(learner, *cases)
            for name, values in HOUSE.items():
                learner.define_slot(name, values=values)
            figures = measure(learner, *cases, *[show_mistake] * ("--errors" in options))
    print("| | Sentences | With the house's lists | Without |\n| --- | --- | --- | --- |")
    for name, (count, total) in figures.items():
        print(f"| {name} | {total} | {count / total:.1%} | {without_lists[name][0] / total:.1%} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
