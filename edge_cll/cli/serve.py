"""`edge-cll serve`"""

import re
from contextlib import closing
from importlib.util import find_spec

import click
from click.core import ParameterSource

from edge_cll.cli.options import PATH, profile_option, store_option, threshold_option
from edge_cll.cli.shell import say
from edge_cll.errors import InputError
from edge_cll.learner import Learner
from edge_cll.paths import as_path
from edge_cll.serving import DEFAULT_PORTS
from edge_cll.serving.address import Address
from edge_cll.serving.allocator import return_freed_memory
from edge_cll.wording import counted

_MAX_TOKEN = 1000


@click.command()
@click.option(
    "--protocol",
    type=click.Choice(list(DEFAULT_PORTS)),
    help="Required: `wyoming` for Home Assistant, or `http` for Rasa and other programs.",
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="Where to listen. With 0.0.0.0, other machines and containers can connect.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="By default {wyoming} for Wyoming and {http} for HTTP. 0 takes any free one.".format(
        **DEFAULT_PORTS
    ),
)
@click.option(
    "--token-file",
    type=PATH,
    metavar="FILE",
    help="A file with the secret that HTTP clients must send. Any host but loopback needs one.",
)
@click.option(
    "--token",
    envvar="EDGE_CLL_TOKEN",
    show_envvar=True,
    metavar="SECRET",
    help="The secret itself. Prefer the variable or a file, since `ps` shows an argument.",
)
@threshold_option("The score that an intent needs, in place of the store's. 0 rejects nothing.")
@click.option("--log-utterances", is_flag=True, help="Log each utterance, with its answer.")
@profile_option
@store_option
def serve(
    protocol: str | None,
    host: str,
    port: int | None,
    token_file: str | None,
    token: str | None,
    threshold: float | None,
    log_utterances: bool,
    profile: str | None,
    store: str,
) -> None:
    """Answer Home Assistant, Rasa or another program, until stopped.

    It never changes the store, and picks up whatever is taught to it meanwhile.

    \b
    edge-cll serve --protocol wyoming
    edge-cll serve --protocol http --host 0.0.0.0 --token-file token.txt
    """
    if protocol is None:  # click's own message would take three lines.
        raise click.UsageError("Give --protocol wyoming for Home Assistant, or --protocol http.")
    token = _chosen_token(protocol, token, token_file)
    if not (find_spec("aiohttp") and find_spec("wyoming")):
        raise InputError(
            'serving needs aiohttp and wyoming: in the edge-cll folder, run pip install ".[serve]"'
        )
    from edge_cll.serving.answerer import Answerer
    from edge_cll.serving.server import serve_until_signal

    address = Address.find(host, DEFAULT_PORTS[protocol] if port is None else port)
    _check_exposure(protocol, address, token)
    return_freed_memory()
    with Learner(store, create=False, profile=profile) as learner, address.listen() as listener:
        learner.predict("hello", threshold=threshold)  # The first query loads the runtime.
        intents = counted(len(learner.intents()), "intent")

        def announce() -> None:
            scheme = "http" if protocol == "http" else "tcp"
            click.echo(f"{scheme}://{Address(address.family, listener.getsockname())}")
            say(f"Serving {intents} at that address. Stop it with Ctrl-C.")

        with closing(Answerer(learner, threshold, say, log_utterances)) as answerer:
            serve_until_signal(listener, protocol, answerer, token, say, announce)


def _chosen_token(protocol: str, token: str | None, file: str | None) -> str | None:
    """Return HTTP's token, from the file, the option or else the environment."""
    source = click.get_current_context().get_parameter_source("token")
    typed = source is ParameterSource.COMMANDLINE
    if protocol != "http":
        if typed or file is not None:
            raise click.UsageError("Wyoming has no token; leave it out, and use a firewall.")
        return None
    if file is not None:
        if typed:
            raise click.UsageError("Give --token or --token-file, and not both.")
        with as_path(file).open(encoding="utf-8-sig", errors="replace") as lines:
            token = lines.read(2 * _MAX_TOKEN).strip()
    if token is not None and not re.fullmatch(f"[!-~]{{1,{_MAX_TOKEN}}}", token):
        raise InputError(
            f"the token must be 1 to {_MAX_TOKEN:,} ASCII letters, digits or signs, without "
            "spaces; a file must hold it alone, in UTF-8"
        )
    return token


def _check_exposure(protocol: str, address: Address, token: str | None) -> None:
    if address.is_loopback:
        return
    if protocol != "http":
        say(
            f"Warning: Wyoming has no password, so anyone who can reach {address} can ask, and "
            "find out what was taught; use it only on a network that you trust"
        )
    elif not token:
        raise InputError(
            f"other machines can reach {address}, so HTTP needs a token; "
            "set EDGE_CLL_TOKEN, or give --token-file"
        )
