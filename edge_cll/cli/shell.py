"""What all commands share: options, standard streams, and one-line errors and warnings."""

import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from edge_cll.errors import EdgeCllError, EdgeCllWarning
from edge_cll.examples import MAX_CHARACTERS

store_option = click.option(
    "--store",
    metavar="PATH",
    envvar="EDGE_CLL_STORE",
    show_envvar=True,
    default=lambda: str(Path(click.get_app_dir("edge-cll")) / "store.db"),
    help="The store's file; by default store.db in your application folder.",
)
# Every command takes --store, so that one wrapper script serves them all.
unused_store_option = click.option("--store", hidden=True, expose_value=False)
device_option = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda"]),
    default="auto",
    show_default=True,
    help="`auto` takes a working CUDA GPU, and otherwise the CPU.",
)
seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**32), default=0, metavar="N", help="Fixes the data's order."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
encoding_option = click.option(
    "--encoding", default="utf-8", metavar="NAME", show_default=True, help="The files' encoding."
)


class Program(click.Group):
    """A group whose failures and warnings take one line of standard error each."""

    def make_context(self, *args: Any, **kwargs: Any) -> click.Context:
        with _one_line():
            return super().make_context(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        with _one_line(), warnings.catch_warnings():
            warnings.simplefilter("always", EdgeCllWarning)
            warnings.showwarning = lambda message, *where, **more: say(f"Warning: {message}")
            return super().invoke(ctx)


def say(message: str) -> None:
    """Progress, prompts and warnings, which stay out of the results."""
    click.echo(message, err=True)


def input_lines(prompt: str) -> Iterator[str]:
    """Lines of standard input as they arrive. A bad one is left for `check_text` to refuse."""
    if sys.stdin is None:  # The caller closed it.
        return
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8", errors="surrogateescape")
    typing = sys.stdin.isatty()
    if typing:
        say(f"{prompt}, one a line; end with {'Ctrl-Z' if sys.platform == 'win32' else 'Ctrl-D'}.")
    limit = MAX_CHARACTERS + 3
    while True:
        if typing:
            click.echo("> ", nl=False, err=True)
        line = rest = sys.stdin.readline(limit)
        if not line:
            break
        while len(rest) == limit and not rest.endswith("\n"):
            rest = sys.stdin.readline(limit)
        yield line.lstrip("\ufeff").rstrip("\r\n")
    if typing:
        say("")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


class _WrongUsage(click.ClickException):
    exit_code = 2


@contextmanager
def _one_line() -> Iterator[None]:
    try:
        yield
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "edge-cll"
        raise _WrongUsage(f"{error.format_message()} See '{command} --help'.") from error
    except EdgeCllError as error:
        raise click.ClickException(" ".join(str(error).splitlines())) from error
    except BrokenPipeError:
        raise  # click ends quietly when the reader of a pipe has gone.
    except OSError as error:
        raise click.ClickException(f"{error}; check the path and the disk") from error
