"""Scores search on a collection in BEIR's layout, through the HTTP API: `python -m benchmarks.retrieval FOLDER`."""

import argparse
import asyncio
import csv
import json
import math
import re
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.bench import Bench
from benchmarks.errors import BenchmarkError, expect
from benchmarks.script import Script
from benchmarks.servers.environments import BUILD_FOLDER
from benchmarks.servers.turnkeep import DOWNLOADING, Turnkeep

_DEPTH = 10
_CHUNKS = 50


@dataclass(frozen=True, slots=True)
class Collection:
    corpus: list[dict[str, str]]
    queries: dict[str, str]
    grades: dict[str, dict[str, int]]
    """By query and then by document. Only queries that have a relevant document are here."""

    @classmethod
    def read(cls, folder: Path) -> "Collection":
        qrels = next(
            (path for name in ("qrels.tsv", "qrels/test.tsv") if (path := folder / name).exists()), None
        )
        if qrels is None or not all((folder / f"{name}.jsonl").exists() for name in ("corpus", "queries")):
            raise BenchmarkError(
                f"{folder} needs corpus.jsonl, queries.jsonl, and qrels.tsv or qrels/test.tsv."
            )

        grades: defaultdict[str, dict[str, int]] = defaultdict(dict)
        with qrels.open(encoding="utf-8-sig", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                if int(row["score"]) > 0:
                    grades[row["query-id"]][row["corpus-id"]] = int(row["score"])
        queries = {str(each["_id"]): each["text"] for each in _lines(folder / "queries.jsonl")}
        return cls(_lines(folder / "corpus.jsonl"), queries, dict(grades))


def ndcg(ranked: Sequence[str], grades: Mapping[str, int]) -> float:
    """At ten, with the grade as the gain, as in trec_eval."""

    def gain(found: Sequence[int]) -> float:
        return sum(grade / math.log2(place + 2) for place, grade in enumerate(found[:_DEPTH]))

    return gain([grades.get(each, 0) for each in ranked]) / gain(sorted(grades.values(), reverse=True))


async def score(server: Turnkeep, collection: Collection, modes: Sequence[str]) -> dict[str, float]:
    """Each document counts at the place of its best chunk."""
    base, names = await _index(server, collection.corpus)
    scores = defaultdict(list)
    for query, grades in collection.grades.items():
        for mode in modes:
            request = {"knowledge_base_ids": [base], "match_count": _CHUNKS, "mode": mode}
            found = await server.post("/knowledge-search", query=collection.queries[query], **request)
            expect((found["mode"], found["unfinished"]), (mode, False), "The mode and state of a search")
            ranked = dict.fromkeys(name for hit in found["items"] for name in names[hit["document_id"]])
            scores[mode].append(ndcg(list(ranked), grades))
    return {mode: statistics.mean(each) for mode, each in scores.items()}


async def refusals(server: Turnkeep, collection: Collection, group: re.Pattern[str]) -> dict[str, float]:
    """With every other group of documents indexed, the share of questions that the quick agent turns down."""
    groups = {
        str(each["_id"]): found[0] for each in collection.corpus if (found := group.search(str(each["_id"])))
    }
    kept = set(sorted(set(groups.values()))[::2])
    base, _ = await _index(
        server, [each for each in collection.corpus if groups.get(str(each["_id"])) in kept]
    )

    refused = defaultdict(list)
    for query, grades in collection.grades.items():
        session = await server.post("/sessions", title="Benchmark", agent="quick")
        path = f"/sessions/{session['id']}/turns?wait=true"
        turn = await server.post(path, prompt=collection.queries[query], knowledge_base_ids=[base])
        expect(turn["status"], "completed", "The status of a turn")
        kind = "answerable" if any(groups.get(each) in kept for each in grades) else "unanswerable"
        refused[kind].append(turn["model"] is None)
    return {kind: statistics.mean(each) for kind, each in refused.items()}


async def _index(server: Turnkeep, corpus: Sequence[Mapping[str, str]]) -> tuple[str, dict[str, list[str]]]:
    """The base, and the collection's ids behind each document: copies are stored once."""
    base = (await server.post("/knowledge-bases", name="Benchmark"))["id"]
    names = defaultdict(list)
    for each in corpus:
        path = f"/knowledge-bases/{base}/documents"
        document = await server.post(path, title=each.get("title", "")[:1000], text=each["text"])
        names[document["id"]].append(str(each["_id"]))

    while (status := await server.get("/knowledge-status"))["queued"]:  # noqa: ASYNC110
        await asyncio.sleep(0.5)
    expect(status["embedder_error"], None, "The embedder's error")
    if failed := status["counts"]["failed"]:
        print(f"{failed:,} of the documents could not be indexed.")
    return base, names


def _lines(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig") as file:
        return [json.loads(line) for line in file if line.strip()]


async def _run(bench: Bench, collection: Collection, arguments: argparse.Namespace) -> None:
    settings = DOWNLOADING | dict(each.split("=", 1) for each in arguments.set)
    async with (
        bench.model(Script(words=1)) as model,
        Turnkeep(bench.new_folder(), model, settings).running() as server,
    ):
        if arguments.hold_out:
            for kind, share in (await refusals(server, collection, arguments.hold_out)).items():
                print(f'"Not found" for {kind:12} questions  {share:.1%}')
        else:
            for mode, value in (await score(server, collection, arguments.modes)).items():
                print(f"nDCG@10, {mode:8} {value:.4f}  ({len(collection.grades):,} queries)")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.retrieval", description="See docs/benchmarks.md."
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--modes", nargs="+", default=["hybrid"], choices=["hybrid", "keyword", "vector"])
    parser.add_argument("--hold-out", type=re.compile, metavar="REGEX", help="what groups the documents' ids")
    parser.add_argument("--set", action="append", default=[], metavar="TURNKEEP_NAME=VALUE")
    arguments = parser.parse_args()

    BUILD_FOLDER.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(prefix="run-", dir=BUILD_FOLDER.resolve()) as scratch:
            asyncio.run(_run(Bench(Path(scratch)), Collection.read(arguments.folder), arguments))
    except BenchmarkError as error:
        raise SystemExit(str(error)) from None


if __name__ == "__main__":
    main()
