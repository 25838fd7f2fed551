"""Ask the learner in a thread, so that clients are heard while it answers or reloads its store."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from traceback import format_tb
from typing import Any

from edge_cll.errors import EdgeCllError, InputError, StoreNotFoundError
from edge_cll.learner import Learner
from edge_cll.results import Prediction, Report
from edge_cll.wording import label


class UnavailableError(EdgeCllError):
    """The server is at fault, and not the request. The cause is for its log, and no client."""

    def __init__(self) -> None:
        super().__init__("edge-cll cannot answer now; its log gives the cause")


class Answerer:
    """A queue of queries to one learner. They raise `InputError` or `UnavailableError`.

    One thread serves them in turn. A query is short, since the encoder reads 128 tokens at most,
    and a reload of the store would hold up more threads just the same.
    """

    def __init__(
        self, learner: Learner, threshold: float | None, log: Report, log_utterances: bool
    ) -> None:
        self._learner = learner
        self._threshold = threshold
        self._log = log
        self._log_utterances = log_utterances
        self._thread = ThreadPoolExecutor(1)
        self._failure: str | None = None  # The cause that was last logged, until a query succeeds

    async def predict(self, text: Any, **options: Any) -> Prediction:
        """Answer a client's text. The learner checks it, and the `options` of its `predict`."""
        [answer] = await self._ask([text], options)
        return answer

    async def check(self) -> None:
        """Return if the store can be read."""
        await self._ask([], {})

    def close(self) -> None:
        """Wait for the query that is under way, and drop the others."""
        self._thread.shutdown(cancel_futures=True)

    async def _ask(self, texts: list[Any], options: dict[str, Any]) -> list[Prediction]:
        work = partial(self._answer, texts, {"threshold": self._threshold, **options})
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    def _answer(self, texts: list[Any], options: dict[str, Any]) -> list[Prediction]:
        try:
            answers = self._learner.predict_many(texts, **options)
        except InputError:
            raise
        except Exception as error:
            if (cause := cause_of(error)) != self._failure:
                self._log(f"Error: {cause}")
            self._failure = cause
            raise UnavailableError from None
        if self._failure:
            self._failure = None
            self._log("Answering again.")
        if self._log_utterances:
            for answer in answers:
                self._log(f"{answer.text!r}\t{label(answer.intents)}\t{answer.confidence:.2f}")
        return answers


def cause_of(error: BaseException) -> str:
    """Return what to log of a failure, less a library's message, which may quote a request."""
    if isinstance(error, StoreNotFoundError):
        return "the store is gone; put it back or teach it again, and the server will find it"
    if isinstance(error, EdgeCllError):
        return str(error)
    return f"unexpected {type(error).__name__}\n{''.join(format_tb(error.__traceback__))}".rstrip()
