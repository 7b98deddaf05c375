"""How often filing search has the evidence in its top five passages.

Usage: python benchmarks/filing_recall.py DATA [--only questions|financebench] [--misses]

DATA holds the snapshot `sec` and `questions/financebench.jsonl`. The first run embeds some thousands of passages,
which takes minutes; later runs find them in the index. EMBEDDING_MODEL=none measures BM25 alone.
"""

import argparse
import asyncio
import json
from collections import defaultdict
from pathlib import Path

from agent_kit.settings import load_settings
from tools.catalog import call_tool
from tools.filings.document import Document
from tools.filings.library import Library
from tools.filings.locate import ARCHIVES
from tools.sources import Sources, open_sources
from tools.tool import Context

QUESTIONS = Path(__file__).with_name("filing_questions.jsonl")
HALVES = {"tuning": "first half", "held-out": "second half"}  # both have been tuned on
DISTRACTOR = f"{ARCHIVES}/104169/000010416925000021/wmt-20250131.htm"


def read_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def report(title: str, found: list[bool]) -> None:
    print(f"{title}: {sum(found)} of {len(found)} ({sum(found) / len(found):.1%})")


async def questions(sources: Sources, show_misses: bool) -> None:
    """A passage is the evidence if it holds every one of the question's keys."""
    groups = defaultdict(list)
    for row in read_lines(QUESTIONS):
        arguments = {"query": row["question"], "url": f"{ARCHIVES}/{row['document']}"}
        outcome = await call_tool(Context(sources), "search_filings", arguments)
        if outcome.result is None:
            raise SystemExit(outcome.text)
        texts = [passage["text"].lower() for passage in outcome.result["passages"]]
        found = any(all(key.lower() in text for key in row["evidence"]) for text in texts)
        for group in ("all", HALVES[row["half"]], row["kind"]):
            groups[group].append(found)
        if show_misses and not found:
            print("missed:", row["question"])
    for group, found in sorted(groups.items()):
        report(f"Questions, {group}", found)


async def financebench(sources: Sources, path: Path) -> None:
    """Its filings are not in the snapshot, so its evidence pages are searched for among other text."""
    library, rows = sources.shared(Library), read_lines(path)
    texts = [
        list(dict.fromkeys(" ".join(each["evidence_text_full_page"].split()) for each in row["evidence"]))
        for row in rows
    ]
    pages = {text: Document(text.encode()) for own in texts for text in own}
    distractor = await library.document(DISTRACTOR)
    for title, pooled in ((f"among all {len(pages)} evidence pages", True), ("beside a whole 10-K", False)):
        some, every = [], []
        for row, own in zip(rows, texts, strict=True):
            evidence = [pages[text] for text in own]
            searched = list(pages.values()) if pooled else [distractor, *evidence]
            hits, _ = await library.search(row["question"], searched)
            found = [any(searched[hit.document] is page for hit in hits[:5]) for page in evidence]
            some.append(any(found))
            every.append(all(found))
        report(f"FinanceBench, {title}, an evidence page", some)
        report(f"FinanceBench, {title}, every evidence page", every)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["questions", "financebench"])
    parser.add_argument("--misses", action="store_true", help="list the questions that were missed")
    arguments = parser.parse_args()
    sources = open_sources(load_settings(), str(arguments.data / "sec"), offline=True)
    if arguments.only != "financebench":
        await questions(sources, arguments.misses)
    if arguments.only != "questions":
        await financebench(sources, arguments.data / "questions" / "financebench.jsonl")
    await sources.aclose()


if __name__ == "__main__":
    asyncio.run(main())
