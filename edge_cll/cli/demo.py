"""`edge-cll demo`"""

import threading
import webbrowser
from contextlib import suppress

import click

from edge_cll.cli.options import PATH, profile_option, store_option
from edge_cll.cli.shell import say
from edge_cll.demo.server import DEFAULT_PORT, DemoServer, interrupted_by_signals
from edge_cll.demo.site import gather_site


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    metavar="N",
    help="0 takes any free port. The browser saves what you teach separately for each port.",
)
@click.option("--no-browser", is_flag=True, help="Print the address, and open no browser.")
@click.option(
    "--runtime",
    type=PATH,
    metavar="FOLDER",
    help="A copy of npm's package onnxruntime-web. By default npm installs one, once.",
)
@store_option
@profile_option
def demo(port: int, no_browser: bool, runtime: str | None, store: str, profile: str | None) -> None:
    """Try the store in a browser: ask, correct and teach.

    What you teach there is kept by the browser, and the store is not changed.

    \b
    edge-cll demo
    edge-cll demo --store home.db --port 9000 --no-browser
    """
    with interrupted_by_signals(), DemoServer(port) as server:
        server.site = gather_site(store, profile, runtime, say)
        with suppress(KeyboardInterrupt):
            click.echo(server.url)
            say("The demo is at that address. Stop it with Ctrl-C.")
            if not no_browser:
                # With some browsers, the call returns only when they are closed.
                threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
            server.serve_forever()
