"""Run by Home Assistant's Python: add a Wyoming service, and converse through it.

The argument is the service's port on 127.0.0.1. Each line of standard input is a sentence, and each
line of output is JSON with the response and the services that were called. Home Assistant's web
server and its discovery are left out, so that it talks to nothing but that port.
"""

import asyncio
import json
import sys
import tempfile
from unittest.mock import MagicMock

from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.components import conversation
from homeassistant.components.intent import async_register_timer_handler
from homeassistant.helpers import area_registry, entity_registry
from homeassistant.setup import async_setup_component

LEFT_OUT = ("http", "websocket_api", "assist_pipeline", "assist_satellite", "ffmpeg")
# An entity's id, its name and its area
HOUSE = [
    ("light.kitchen", "Kitchen ceiling", "kitchen"),
    ("light.hall", "Hall ceiling", "hall"),
    ("light.porch", "Porch lantern", "porch"),
    ("light.desk", "Desk lamp", "study"),
    ("fan.kitchen", "Extractor fan", "kitchen"),
]
CONFIG = {"intent_script": {"OrderPizza": {"speech": {"text": "One {{ topping }} pizza."}}}}
SPEAKER = "speaker"


async def start(folder):
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.http = MagicMock()
    for name in LEFT_OUT:
        hass.config.components.add(name)
    for name in ("homeassistant", "intent", "conversation", "light", "intent_script"):
        assert await async_setup_component(hass, name, CONFIG), name
    return hass


def furnish(hass, calls):
    """Add the entities and a speaker with timers, which note in `calls` what they are told."""
    areas, entities = area_registry.async_get(hass), entity_registry.async_get(hass)
    for entity_id, name, area in HOUSE:
        domain, own = entity_id.split(".")
        entities.async_get_or_create(domain, "test", own, suggested_object_id=own)
        entities.async_update_entity(
            entity_id, name=name, area_id=areas.async_get_or_create(area).id
        )
        hass.states.async_set(entity_id, "off", {"friendly_name": name})

    async def note(call):
        calls.append({"service": call.service, **call.data})

    for domain in ("light", "fan"):
        for service in ("turn_on", "turn_off"):
            hass.services.async_register(domain, service, note)
    async_register_timer_handler(
        hass, SPEAKER, lambda event, timer: calls.append({"timer": timer.seconds})
    )


async def main(port):
    with tempfile.TemporaryDirectory() as folder:
        hass, calls = await start(folder), []
        furnish(hass, calls)
        # This is what the dialog "Add integration" does.
        form = await hass.config_entries.flow.async_init("wyoming", context={"source": "user"})
        address = {"host": "127.0.0.1", "port": port}
        await hass.config_entries.flow.async_configure(form["flow_id"], address)
        await hass.async_block_till_done()
        while text := (await asyncio.to_thread(sys.stdin.readline)).strip():
            calls.clear()
            result = await conversation.async_converse(
                hass, text, None, core.Context(), "en", "conversation.edge_cll", SPEAKER
            )
            await hass.async_block_till_done()
            response = result.response.as_dict()
            seen = {
                "error": response["data"].get("code"),
                "speech": response["speech"].get("plain", {}).get("speech"),
                "calls": calls,
            }
            print(json.dumps(seen), flush=True)
        await hass.async_stop(force=True)


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1])))
