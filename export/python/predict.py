"""Usage: python predict.py BUNDLE TEXT [--commands]

It prints the chosen intents' scores and, with --commands, a second line: the commands as JSON.
It needs onnxruntime and tokenizers alone, and values.py beside it for slots that have a type.
"""

import json
import os
import re
import sys
import zlib
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime
from tokenizers import Tokenizer

ACCENTS = re.compile("[\u0300-\u036f]*")
REASONS = {1: "negated", 2: "mentioned"}


class Bundle:
    """An export's folder, ready to answer."""

    def __init__(self, folder):
        manifest = json.loads((folder / "manifest.json").read_bytes())
        self.intents, self.slots = manifest["intents"], manifest.get("slots", [])
        self.fixed = manifest.get("fixed", [])
        self.values = read_values(folder, manifest)
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        model = (folder / "model.onnx").read_bytes() + bytes(manifest.get("more_outputs", []))
        onnxruntime.set_default_logger_severity(3)  # It warns of inputs that have a default.
        self.session = onnxruntime.InferenceSession(model)

    def predict(self, text):
        """Return the chosen intents' `scores`, best first, the `commands` and the `withheld`."""
        tokens = self.tokenizer.encode(text)
        feed = {"input_ids": [tokens.ids], "attention_mask": [tokens.attention_mask]}
        names = [output.name for output in self.session.get_outputs()]
        results = zip(names, self.session.run(names, feed), strict=True)
        outputs = {name: batch[0].tolist() for name, batch in results}

        chosen = [at for at, is_chosen in enumerate(outputs["selected"]) if is_chosen]
        chosen.sort(key=lambda at: -outputs["scores"][at])
        scores = {self.intents[at]: outputs["scores"][at] for at in chosen}
        withheld = [
            {
                "intent": self.intents[at],
                "reason": REASONS[reason],
                **locate(text, tokens, first, after),
            }
            for at, (reason, first, after) in enumerate(outputs.get("withheld", []))
            if reason
        ]
        commands = self._commands(text, tokens, outputs, scores)
        return {"scores": scores, "commands": commands, "withheld": withheld}

    def _commands(self, text, tokens, outputs, scores):
        if "commands" not in outputs:  # An older bundle
            whole = {"start": 0, "end": len(text)}
            return [{"intent": n, "score": s, **whole, "slots": []} for n, s in scores.items()]
        commands = []
        # Rows of zeros pad both tables.
        rows = list(filter(any, outputs["commands"]))
        for column, first, after, *_ in rows:
            intent, span = self.intents[column], locate(text, tokens, first, after)
            commands.append({"intent": intent, "score": scores[intent], **span, "slots": []})
        for command, *row in filter(any, outputs["slots"]):
            commands[command]["slots"].append(self._slot(text, tokens, *row))
        for command, row in zip(commands, rows, strict=True):
            if any(row[3:]):
                add_fixed(command, self.fixed[row[3] - 1])
        return commands

    def _slot(self, text, tokens, slot, first, after, listed):
        name, type = self.slots[slot]["name"], self.slots[slot]["type"]
        end = with_accents(text, tokens.offsets[after - 1][1])
        # Some tokenisers count the space before a word as part of it.
        said = text[tokens.offsets[first][0] : end].lstrip()
        value = self.values[listed - 1] if listed else said
        if type != "text":
            from values import typed_value  # Late, so that other bundles need only this file.

            value = typed_value(type, value)
        return {"name": name, "text": said, "value": value, "start": end - len(said), "end": end}


def add_fixed(command, fixed):
    """Add the fixed slots that no words fill. One named "NAME*" multiplies the slot NAME."""
    spoken, end = list(command["slots"]), command["end"]
    for each in fixed:
        name, value = each["name"], each["value"]
        for slot in spoken:
            if slot["name"] + "*" == name and isinstance(slot["value"], int | float):
                product = round(slot["value"] * value, 9)
                slot["value"] = int(product) if product % 1 == 0 else product
        if not name.endswith("*") and all(slot["name"] != name for slot in spoken):
            command["slots"].append({**each, "text": "", "start": end, "end": end})


def read_values(folder, manifest):
    """Return the slots' listed values. A bundle without any has no file for them."""
    if not manifest.get("values"):
        return []
    content = (folder / "values.json").read_bytes()
    if zlib.crc32(content) != manifest["values_crc32"]:
        raise ValueError("values.json is changed or from another export; copy the bundle again")
    return json.loads(content)


def with_accents(text, end):
    """Move the `end` of a word past any accents that follow its last letter in pieces."""
    return ACCENTS.match(text, end).end()


def locate(text, tokens, first, after):
    """Return where the words of the tokens from `first` up to `after` start and end."""
    start, _ = tokens.word_to_chars(tokens.token_to_word(first))
    _, end = tokens.word_to_chars(tokens.token_to_word(after - 1))
    return {"start": start, "end": with_accents(text, end)}


def main(folder, text, *options):
    try:
        bundle = Bundle(Path(folder))
    except (OSError, ValueError) as error:
        sys.exit(f"Cannot load the bundle: {error}")
    answer = bundle.predict(text)
    print({intent: round(score, 2) for intent, score in answer["scores"].items()})
    if "--commands" in options:
        print(json.dumps(answer["commands"]))
    for each in answer["withheld"]:
        clause = text[each["start"] : each["end"]]
        print(f"Withheld {each['intent']}: {each['reason']} in {clause!r}", file=sys.stderr)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        print(__doc__, file=sys.stderr)
        sys.exit(2)
    main(*sys.argv[1:])
