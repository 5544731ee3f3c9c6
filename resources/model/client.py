"""Answers questions from the archive, or else by calls that go side by side within a run's budget."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import count

from scrapegate.extraction.questions import (
    Answers,
    ModelUsage,
    Query,
    Unanswered,
    answers_in,
    messages_for,
)
from scrapegate.resources.http.retries import backoff_seconds
from scrapegate.resources.model.answers import KeptAnswers
from scrapegate.resources.model.endpoint import CallFailed, Endpoint
from scrapegate.resources.store.objects import digest
from scrapegate.resources.threads import result_of
from scrapegate.source.model_settings import ModelSettings

_RETRIES = 2
_MAX_WAIT_SECONDS = 60
# After this many texts in a row have had no answer, the endpoint is taken to be down for the rest of the run.
_MAX_FAILURES_IN_A_ROW = 3


class ModelClient:
    """The `Ask` of one run. Whatever goes wrong with the endpoint becomes `Unanswered`, which is never kept."""

    def __init__(self, settings: ModelSettings, kept: KeptAnswers | None = None, no_calls: str = "") -> None:
        """Without `kept`, answers are kept in memory. With `no_calls`, none is made, for that reason."""
        self._settings = settings
        self._kept: KeptAnswers = {} if kept is None else kept
        self._stop_reason, self._stopped = no_calls, threading.Event()
        self._lock = threading.Lock()
        self._calls = self._failures_in_a_row = 0
        # A caller may put a new one here, to count a part of the run.
        self.usage = ModelUsage()

    def __call__(self, queries: Sequence[Query]) -> list[Answers]:
        with ThreadPoolExecutor(self._settings.concurrency) as threads:
            try:
                futures = [threads.submit(self._answer, query) for query in queries]
                answers = [result_of(each) for each in futures]
            except BaseException:
                self._stop("The run was interrupted. Run it again.")
                raise
        for answer in (answer for each in answers for answer in each.values()):
            if isinstance(answer, Unanswered):
                self.usage.unanswered += 1
                self.usage.problem = self.usage.problem or answer.reason
        return answers

    def _answer(self, query: Query) -> Answers:
        name = digest(self._settings.identity, query.text)
        stored, gap = self._kept.get(name) or {}, Unanswered("")
        new = tuple(each for each in query.questions if digest(each) not in stored)
        with self._lock:
            self.usage.reused += len(query.questions) - len(new)
        if new:
            try:
                fresh = answers_in(self._call(Query(query.text, new)), new)
            except CallFailed as failure:
                gap = Unanswered(str(failure))
            else:
                # Another run may have asked meanwhile, and made its rows of what it was told.
                stored = {digest(each): fresh[each] for each in new} | (self._kept.get(name) or stored)
                self._kept[name] = stored
        return {each: stored.get(digest(each), gap) for each in query.questions}

    @cached_property
    def _endpoint(self) -> Endpoint:
        return Endpoint(self._settings)

    def _call(self, query: Query) -> str:
        for retries_done in count():
            endpoint = self._start_call()
            try:
                reply = endpoint.complete(messages_for(query))
            except CallFailed as failure:
                wait = failure.retry_after
                is_final = wait is None or wait > _MAX_WAIT_SECONDS or retries_done == _RETRIES
                if is_final or self._is_spent or self._stopped.wait(wait or backoff_seconds(retries_done)):
                    self._count_failure(failure)
                    raise
            else:
                break
        with self._lock:
            self._failures_in_a_row = 0
            self.usage.prompt_tokens += reply.prompt_tokens
            self.usage.completion_tokens += reply.completion_tokens
        if not reply.text.strip():
            raise CallFailed(
                f"The model's reply is empty ({reply.ending}). Try other model.parameters, or another model."
            )
        return reply.text

    @property
    def _is_spent(self) -> bool:
        return self._calls >= self._settings.max_calls

    def _start_call(self) -> Endpoint:
        with self._lock:
            if self._stop_reason:
                raise CallFailed(self._stop_reason)
            if self._is_spent:
                raise CallFailed(
                    f"The run's budget, model.max_calls, is used up ({self._calls:,}). "
                    "Raise it, or go on with a re-parse, which has a budget of its own."
                )
            endpoint = self._endpoint
            self._calls += 1
            self.usage.calls += 1
        return endpoint

    def _count_failure(self, failure: CallFailed) -> None:
        with self._lock:
            self._failures_in_a_row += not failure.of_page
            asks_for_quiet = (failure.retry_after or 0) > _MAX_WAIT_SECONDS
            if self._failures_in_a_row >= _MAX_FAILURES_IN_A_ROW or asks_for_quiet:
                self._stop(str(failure))
        if not failure.of_page:
            # The calls that began with this one may be about to fail too, and then no other need be made.
            self._stopped.wait(backoff_seconds(0))

    def _stop(self, reason: str) -> None:
        self._stop_reason = self._stop_reason or reason
        self._stopped.set()
