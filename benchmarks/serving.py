"""The HTTP service on one core: beside spaCy's CNN behind the same server, beside `tag_many`, and for long.

Speed is the server's CPU time, so the load generator does not count. It needs Linux.

Run as: python -m benchmarks.serving DATA
"""

import asyncio
import json
import multiprocessing
import os
import re
import socket
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import batched, count, cycle, groupby, islice, pairwise, takewhile
from pathlib import Path
from statistics import median, quantiles
from typing import Any, NamedTuple

import psutil

import nerloom
from nerloom.base.web import LOCAL
from nerloom.corpus.document import Document, Entity
from nerloom.integrations.service import server
from nerloom.integrations.service.live import LiveModel, Served

CONNECTIONS, REPEATS, LONG_RUN = 8, 5, 100_000
SPACY_STEPS = 10
"""Its speed does not depend on how well it was trained, so its F1 here means nothing."""

Load = Callable[[Path], Served]


class Answer(NamedTuple):
    status: int
    version: bytes
    seconds: float


class SpacyTagger:
    def __init__(self, folder: Path) -> None:
        import spacy

        self._nlp = spacy.load(folder)

    def tag_many(self, texts: Sequence[Any], threshold: float = 0.0) -> Iterator[Document]:
        documents = [Document(each) if isinstance(each, str) else each for each in texts]
        for doc, document in zip(self._nlp.pipe(each.text for each in documents), documents, strict=True):
            yield document.with_entities(
                [Entity(it.start_char, it.end_char, it.label_, it.text) for it in doc.ents]
            )


def load_nerloom(folder: Path) -> Served:
    return Served(folder.name, nerloom.load(folder))


def load_spacy(folder: Path) -> Served:
    tagger: Any = SpacyTagger(folder.parent / "spacy" / "model-best")
    return Served("spacy", tagger)


def _on_one_core() -> None:
    os.environ["NERLOOM_THREADS"] = "1"
    for thread in psutil.Process().threads():
        os.sched_setaffinity(thread.id, {max(os.sched_getaffinity(0))})


def _serve(model: Path, load: Callable[..., Served], listener: socket.socket) -> None:
    _on_one_core()
    server.run(LiveModel(model, load), listener, None)


@contextmanager
def started(model: Path, load: Load) -> Iterator[tuple[int, psutil.Process]]:
    """A fresh process that has answered one request, and its port."""
    with server.listen(LOCAL, 0, None) as listener:
        process = multiprocessing.get_context("spawn").Process(target=_serve, args=(model, load, listener))
        process.start()
        port = listener.getsockname()[1]
    try:
        asyncio.run(send(port, [["It rained."]], 1))
        yield port, psutil.Process(process.pid)
    finally:
        process.terminate()
        process.join()


async def send(port: int, batches: Iterable[Sequence[str]], connections: int = CONNECTIONS) -> list[Answer]:
    """Each connection sends its next request as soon as it has its last answer."""
    pending, answers = iter(batches), []

    async def converse() -> None:
        reader, writer = await asyncio.open_connection(LOCAL, port)
        for texts in pending:
            body, begun = json.dumps({"texts": texts}).encode(), time.perf_counter()
            head = b"POST /tag HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            writer.write(b"%bContent-Length: %d\r\n\r\n%b" % (head, len(body), body))
            head = await reader.readuntil(b"\r\n\r\n")
            reply = await reader.readexactly(int(re.findall(rb"content-length: (\d+)", head)[0]))
            answers.append(Answer(int(head[9:12]), reply[:40].split(b'"')[3], time.perf_counter() - begun))
        writer.close()

    await asyncio.gather(*(converse() for _ in range(connections)))
    return answers


def served_seconds(model: Path, load: Load, batches: Sequence[Sequence[str]], connections: int) -> float:
    with started(model, load) as (port, process):
        before = sum(process.cpu_times()[:2])
        answers = asyncio.run(send(port, batches, connections))
        assert {answer.status for answer in answers} == {200}
        return sum(process.cpu_times()[:2]) - before


def _tag_many_seconds(model: Path, texts: list[str]) -> float:
    _on_one_core()
    tagger, before = LiveModel(model, load_nerloom).current.tagger, time.process_time()
    list(tagger.tag_many(texts))
    return time.process_time() - before


def library_seconds(model: Path, texts: list[str]) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(_tag_many_seconds, model, texts).result()


def sentences_of(documents: Iterable[Document]) -> list[str]:
    return [
        document.text[tokens.starts[first] : tokens.ends[end - 1]]
        for document in documents
        if (tokens := document.tokens)
        for first, end in pairwise(tokens.sentence_starts.tolist())
    ]


def main() -> None:
    # Imported here, since each server's process imports this module, and should hold no more than `api` does.
    import flows
    from benchmarks.common import ENGLISH, corpus_config, print_table, read_split, run_tables
    from benchmarks.peers import SpacyCnn
    from storage.registry import Registry

    def tables(data: Path, folder: Path) -> None:
        train, dev, test = (read_split(data, ENGLISH, split) for split in ("train", "dev", "test"))
        storage = folder / "storage"
        versions = [
            flows.train(
                corpus_config(data, ENGLISH, "fast", storage, **settings), tracking=False
            ).verdict.version
            for settings in (
                {},
                {"systems.stacking": None, "data.train": data / ENGLISH / "dev.conll", "data.dev": []},
            )
        ]
        (registry := Registry(storage)).promote(versions[0])
        if not (registry.folder("spacy") / "model-best").exists():
            SpacyCnn(
                train[:100], dev[:5], registry.folder("spacy"), overrides={"training.max_steps": SPACY_STEPS}
            )
        print_table(["Requests", "CPU ms each", "Against", "CPU ms each", "Speed"], speed(storage, dev, test))
        sentences = sentences_of(test)
        with started(storage, load_nerloom) as (port, process):
            rows = long_run(port, process, sentences, lambda: registry.promote(versions[1]))
            print_table(["Requests", "Statuses", "Versions", "Resident MB"], rows)
            print_table(
                ["One sentence", "Median ms", "99th percentile", "Slowest"],
                beside_a_long_document(port, sentences),
            )

    run_tables(__doc__, {"serving": tables})


def speed(storage: Path, dev: list[Document], test: list[Document]) -> Iterator[list[str]]:
    def row(name: str, requests: int, against: str, pairs: list[tuple[float, float]]) -> list[str]:
        ours, theirs = (f"{1000 * median(side) / requests:.2f}" for side in zip(*pairs, strict=True))
        return [name, ours, against, theirs, f"{median(theirs / ours for ours, theirs in pairs):.2f}×"]

    singly = [[sentence] for sentence in sentences_of(test)]
    pairs: Any = [
        [served_seconds(storage, load, singly, CONNECTIONS) for load in (load_nerloom, load_spacy)]
        for _ in range(REPEATS)
    ]
    yield row(f"One sentence, {CONNECTIONS} connections", len(singly), "spaCy CNN", pairs)
    texts = [document.text for document in dev + test][:400]
    hundreds = list(batched(texts, 100, strict=False))
    pairs = [
        (served_seconds(storage, load_nerloom, hundreds, 1), library_seconds(storage, texts))
        for _ in range(REPEATS)
    ]
    yield row("100 documents", len(hundreds), "`tag_many`", pairs)


def long_run(
    port: int, process: psutil.Process, sentences: list[str], promote: Callable[[], object]
) -> Iterator[list[object]]:
    """Every request has a word that was never seen, so a cache without a bound would show."""
    requests = ([f"{sentence} Ref{number}"] for number, sentence in enumerate(cycle(sentences)))

    def promoting() -> Iterator[list[str]]:
        for number, request in enumerate(requests):
            if number == LONG_RUN // 2:
                promote()
            yield request

    stream, step = promoting(), LONG_RUN // 10
    for done in range(step, LONG_RUN + 1, step):
        answers = asyncio.run(send(port, islice(stream, step)))
        versions = " then ".join(version.decode() for version, _ in groupby(each.version for each in answers))
        yield [
            f"{done:,}",
            dict(Counter(each.status for each in answers)),
            versions,
            process.memory_info().rss >> 20,
        ]


def beside_a_long_document(port: int, sentences: list[str]) -> Iterator[list[str]]:
    async def both(document: str) -> list[Answer]:
        long = asyncio.create_task(send(port, [[document]], 1))
        meanwhile = takewhile(lambda at: not long.done() if document else at < 500, count())
        answers = await send(port, ([sentences[at % len(sentences)]] for at in meanwhile), 1)
        assert (await long)[0].status == 200
        return answers

    for name, document in (
        ("Alone", ""),
        ("Beside a document of 5 MB", "\n".join(sentences * 30)[:5_000_000]),
    ):
        times = [1000 * answer.seconds for answer in asyncio.run(both(document))]
        yield [
            name,
            *(
                f"{each:.1f}"
                for each in (median(times), quantiles(times, n=100, method="inclusive")[-1], max(times))
            ),
        ]


if __name__ == "__main__":
    main()
