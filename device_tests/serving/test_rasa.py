"""`/model/parse`, as Rasa 3.6 posts to it and reads its result."""

import pytest

from device_tests.serving import serving
from edge_cll.results import Command, Prediction, Ranked, Slot
from edge_cll.serving.rasa import parse_result


@pytest.fixture(scope="module")
def parse(house):
    with serving(house, "http") as server:

        def post(text):
            body = {"token": None, "text": text, "message_id": "default"}
            status, result = server.request("/model/parse", body)
            assert (status, result["text"]) == (200, text)
            assert result["intent"] == result["intent_ranking"][0]
            return result

        yield post


def entities(result):
    return [(each["entity"], each["value"]) for each in result["entities"]]


def ranked(result):
    return [each["name"] for each in result["intent_ranking"]]


def answer_of(chosen, others=(), slots=()):
    ranking = [Ranked(name, 0.9) for name in chosen] + [Ranked(name, 0.1) for name in others]
    commands = [Command(name, 0.9, 0, 0, list(slots)) for name in chosen]
    return Prediction("", chosen, ranking, commands=commands)


def test_a_message_gets_an_intent_entities_and_a_ranking_of_ten(parse, house):
    text = "dim the bedroom lights to forty percent"
    result, answer = parse(text), house.predict(text)
    assert result["intent"] == {"name": "lights_dim", "confidence": answer.confidence}
    assert entities(result) == [("room", "bedroom"), ("level", 40)]
    assert [text[each["start"] : each["end"]] for each in result["entities"]] == [
        slot.text for slot in answer.commands[0].slots
    ]
    assert ranked(result) == [name for name, _ in answer.ranking[:10]]


@pytest.mark.parametrize("text", ["my uncle keeps bees", "", "/", "/ what is this"])
def test_no_intent_is_nlu_fallback_ahead_of_the_ranking(parse, text):
    result = parse(text)
    assert (ranked(result)[0], len(ranked(result)), entities(result)) == ("nlu_fallback", 10, [])


def test_a_withheld_intent_is_neither_chosen_nor_ranked(parse):
    result = parse("don't turn on the kitchen lights")
    assert (ranked(result)[0], entities(result)) == ("nlu_fallback", [])
    assert "lights_on" not in ranked(result)
    assert result["edge_cll"]["withheld"][0]["intent"] == "lights_on"


def test_of_several_commands_rasa_gets_the_best_with_its_own_entities(parse):
    result = parse("turn on the kitchen lights and turn off the bedroom lights")
    rooms = {"lights_on": "kitchen", "lights_off": "bedroom"}
    assert entities(result) == [("room", rooms[result["intent"]["name"]])]
    assert [each["intent"] for each in result["edge_cll"]["commands"]] == list(rooms)


@pytest.mark.parametrize("chosen", [["ask_time", "greet"], ["greet", "greet+ask_time"]])
def test_several_intents_become_the_multi_intent_that_was_taught(chosen):
    result = parse_result(answer_of(chosen, ["greet+bye", "greet+ask_time"]))
    assert result["intent"] == {"name": "greet+ask_time", "confidence": 0.9}
    assert ranked(result).count("greet+ask_time") == 1


def test_a_retrieval_intent_selects_its_response():
    result = parse_result(answer_of(["faq/hours"], ["faq/prices", "greet"]))
    assert ranked(result) == ["faq", "greet"]
    assert result["response_selector"]["all_retrieval_intents"] == ["faq"]
    response = result["response_selector"]["faq"]["response"]
    assert response["utter_action"] == "utter_faq/hours"
    assert response["intent_response_key"] == "faq/hours"


def test_fixed_slots_are_entities_and_words_of_no_value_are_passed_on():
    slots = [Slot("domain", "", ["light", "fan"], 0, 0), Slot("muted", "", False, 0, 0)]
    result = parse_result(answer_of(["set"], slots=[*slots, Slot("level", "a bit", None, 4, 9)]))
    assert entities(result) == [
        ("domain", "light"),
        ("domain", "fan"),
        ("muted", False),
        ("level", "a bit"),
    ]


@pytest.mark.parametrize(
    ("payload", "name", "confidence", "found"),
    [
        ("/restart", "restart", 1, []),
        (" /affirm@0.5\n", "affirm", 0.5, []),
        ("/affirm@7", "affirm", 1, []),
        (
            '/inform{"city": "Oslo", "n": [1, 2]}',
            "inform",
            1,
            [("city", "Oslo"), ("n", 1), ("n", 2)],
        ),
        ('/inform{"city": ', "inform", 1, []),
        ("/faq/hours", "faq", 1, []),
    ],
)
def test_a_buttons_payload_is_taken_as_it_stands(parse, payload, name, confidence, found):
    result = parse(payload)
    assert result["intent"] == {"name": name, "confidence": confidence}
    assert entities(result) == found
