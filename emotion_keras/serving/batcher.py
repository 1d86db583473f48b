"""Merging the requests that wait into batches."""

import asyncio
import logging
import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from grpc import StatusCode

from emotion_keras.serving.protocol import MAX_REQUEST_BYTES, Refusal

logger = logging.getLogger(__name__)

Outputs = dict[str, np.ndarray]

_ROW_OVERHEAD = 100  # Counted with each text's bytes, since an empty text is not free.
_BATCH_BYTES = 200_000  # About 1,000 tweets. Larger batches are no faster, and make requests wait.


class _Request(NamedTuple):
    texts: list[bytes]
    size: int
    reply: asyncio.Future[Outputs]


class Batcher:
    """Runs a request at once if a thread is idle, or else later, with the others that wait.

    Args:
        run: Gives outputs that each have a row for each text.
        capacity: The bytes that may wait. Past that, requests are turned away.
    """

    def __init__(
        self,
        run: Callable[[list[bytes]], Outputs],
        threads: int = max(2, os.cpu_count() or 1),
        capacity: int = 8 * MAX_REQUEST_BYTES,
    ) -> None:
        self._run = run
        self._pool = ThreadPoolExecutor(threads)
        self._idle_threads = threads
        self._room = capacity
        self._waiting: deque[_Request] = deque()

    async def submit(self, texts: list[bytes]) -> Outputs:
        size = sum(map(len, texts)) + _ROW_OVERHEAD * len(texts)
        if size > self._room:
            raise Refusal(
                "The batch scheduling queue to which this task was submitted is full",
                StatusCode.UNAVAILABLE,
            )
        request = _Request(texts, size, asyncio.get_running_loop().create_future())
        self._waiting.append(request)
        self._room -= size
        self._start_batch()
        return await request.reply

    def _start_batch(self) -> None:
        if self._idle_threads and (batch := self._take_batch()):
            self._idle_threads -= 1
            texts = [text for request in batch for text in request.texts]
            work = asyncio.get_running_loop().run_in_executor(self._pool, self._run, texts)
            work.add_done_callback(partial(self._finish_batch, batch))

    def _take_batch(self) -> list[_Request]:
        batch: list[_Request] = []
        size = 0
        while self._waiting and (not batch or size + self._waiting[0].size <= _BATCH_BYTES):
            request = self._waiting.popleft()
            self._room += request.size
            if not request.reply.cancelled():
                batch.append(request)
                size += request.size
        return batch

    def _finish_batch(self, batch: list[_Request], work: asyncio.Future[Outputs]) -> None:
        self._idle_threads += 1
        self._start_batch()
        if error := work.exception():
            logger.error("The model failed on a batch.", exc_info=error)
        end = 0
        for texts, _, reply in batch:
            start, end = end, end + len(texts)
            if reply.cancelled():
                continue
            if error:
                reply.set_exception(Refusal("The model failed to run.", StatusCode.INTERNAL))
            else:
                reply.set_result({name: rows[start:end] for name, rows in work.result().items()})
