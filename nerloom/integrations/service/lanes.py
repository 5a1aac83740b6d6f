"""Requests wait in lanes by their size, so that a long one holds up no short one.

Each lane has a thread, which tags all that has gathered in one call. Most of the time that one sentence
takes is spent for each call and not for each word, so a busy service does less work for each request.
"""

import asyncio
from bisect import bisect_left
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

from nerloom.corpus.document import Document
from nerloom.integrations.service.live import LiveModel, Served

_LANE_CHARACTERS = (2_000, 20_000, 200_000)
"""The largest request of each lane but the last."""
_REQUESTS_A_CALL = 32
MOST_WAITING_CHARACTERS = 100_000_000

type Reply = Callable[[str, list[Document]], bytes]
"""Makes a response's body from the model's version and the tagged documents."""


class Busy(Exception):
    """More text is waiting than is safe to hold."""


class _Job(NamedTuple):
    texts: list[str]
    threshold: float
    reply: Reply
    done: asyncio.Future[bytes]


class Lanes:
    def __init__(self, model: LiveModel) -> None:
        self._lanes = [*(_Lane(model, _REQUESTS_A_CALL) for _ in _LANE_CHARACTERS), _Lane(model, 1)]

    async def tag(self, texts: list[str], threshold: float, reply: Reply) -> bytes:
        size = sum(map(len, texts)) + 20 * len(texts)
        lane = self._lanes[bisect_left(_LANE_CHARACTERS, size)]
        if lane.characters > MOST_WAITING_CHARACTERS:
            raise Busy
        lane.characters += size
        try:
            return await lane.add(_Job(texts, threshold, reply, asyncio.get_running_loop().create_future()))
        finally:
            lane.characters -= size


class _Lane:
    def __init__(self, model: LiveModel, requests_a_call: int) -> None:
        self._model, self._most, self._thread = model, requests_a_call, ThreadPoolExecutor(1)
        self._waiting = deque[_Job]()
        self._worker: asyncio.Task[None] | None = None
        self.characters = 0

    def add(self, job: _Job) -> asyncio.Future[bytes]:
        self._waiting.append(job)
        if not self._worker or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return job.done

    async def _work(self) -> None:
        while self._waiting:
            jobs = [self._waiting.popleft()]
            while (
                self._waiting and len(jobs) < self._most and self._waiting[0].threshold == jobs[0].threshold
            ):
                jobs.append(self._waiting.popleft())
            results = await asyncio.get_running_loop().run_in_executor(
                self._thread, _answers, self._model.current, jobs
            )
            for job, result in zip(jobs, results, strict=True):
                if job.done.cancelled():
                    continue
                if isinstance(result, Exception):
                    job.done.set_exception(result)
                else:
                    job.done.set_result(result)


def _answers(served: Served, jobs: list[_Job]) -> list[bytes | Exception]:
    """If the call fails, each job is tried alone, so that a request cannot fail for another's text."""
    try:
        documents = [Document(text, str(number)) for job in jobs for number, text in enumerate(job.texts)]
        tagged = served.tagger.tag_many(documents, threshold=jobs[0].threshold)
        return [job.reply(served.version, list(islice(tagged, len(job.texts)))) for job in jobs]
    except Exception as error:
        return [error] if len(jobs) == 1 else [_answers(served, [job])[0] for job in jobs]
