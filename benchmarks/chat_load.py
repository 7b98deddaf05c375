"""How soon a chat's first event arrives (target: 100 ms), and whether chats at once lose or mix a turn (target: none).

It runs `tieout serve white`, its router and the starter tools as processes, on a scripted model that calls a tool and
then answers with the tags of all the questions that it was shown.

Usage: python benchmarks/chat_load.py [CHATS [TURNS]]
"""

import asyncio
import json
import os
import re
import statistics
import sys
import tempfile
import time
from typing import Any

import httpx2

from agent_kit.http import http_client
from agent_kit.paths import ROOT
from agent_kit.settings import Settings
from tieout.processes.supervisor import Supervisor
from white_agent.chats import ChatStore

sys.path.insert(0, str(ROOT))

from tests.support.agents import look_up_then_answer
from tests.support.models import scripted_model
from tests.support.servers import free_port, running

ALONE = 30
TAG = re.compile(r"ref_[a-z]+_[a-z]+")


def reply(body: dict[str, Any]) -> Any:
    if body["messages"][-1]["role"] != "tool":
        return look_up_then_answer(body)
    return " ".join(tag for each in body["messages"] if each["role"] == "user" for tag in TAG.findall(each["content"]))


def letters(number: int) -> str:
    """Digits in an answer would be figures that no tool gave."""
    return "".join(chr(ord("a") + int(digit)) for digit in str(number))


async def converse(url: str, chat: int, turns: int) -> tuple[list[float], int]:
    """The milliseconds to each turn's first event, and how many turns were streamed or stored wrongly."""
    waits, streamed, expected, tags = [], [], [], []
    async with http_client(url, timeout=600) as http:
        for turn in range(turns):
            tags.append(f"ref_{letters(chat)}_{letters(turn)}")
            body = {"session_id": f"chat-{chat}", "query": f"What was Apple's revenue in fiscal 2024? {tags[-1]}"}
            began, events = time.perf_counter(), []
            async with http.stream("POST", f"{url}/chat", json=body) as response:
                async for event in httpx2.EventSource(response):
                    events.append((time.perf_counter(), json.loads(event.data)))
            waits.append((events[0][0] - began) * 1000)
            for _, event in events:
                if event["type"] == "error":
                    print(f"Chat {chat}, turn {turn}: {event['message']}", file=sys.stderr)
            tokens = "".join(event["content"] for _, event in events if event["type"] == "token")
            streamed.append([tokens, *(event["content"] for _, event in events if event["type"] == "response")])
            expected.append(" ".join(tags))
    stored = [turn.answer for turn in await asyncio.to_thread(ChatStore().turns, f"chat-{chat}")]
    wrong = [n for n, text in enumerate(expected) if streamed[n] != [text, text] or stored[n : n + 1] != [text]]
    return waits, len(wrong) + max(0, len(stored) - turns)


def spread(waits: list[float]) -> str:
    return f"first event after {statistics.median(waits):.0f} ms at the median and {max(waits):.0f} ms at most"


async def measure(url: str, chats: int, turns: int) -> int:
    await converse(url, chats, 1)  # waits for the router and the embedder
    alone = [await converse(url, chats + 1 + number, 1) for number in range(min(ALONE, chats))]
    print(f"One chat at a time, {len(alone)} turns: {spread([waits[0] for waits, _ in alone])}")
    began = time.perf_counter()
    together = await asyncio.gather(*(converse(url, chat, turns) for chat in range(chats)))
    seconds, wrong = time.perf_counter() - began, sum(wrong for _, wrong in [*alone, *together])
    print(f"{chats} chats at once, {turns} turns each: {spread([each for waits, _ in together for each in waits])}")
    print(f"{wrong} turns lost or mixed; {chats * turns / seconds:.1f} turns a second")
    return 1 if wrong else 0


def main(chats: int = 100, turns: int = 3) -> int:
    with tempfile.TemporaryDirectory() as folder, running(scripted_model(reply)) as model:
        os.environ.update(TIEOUT_HOME=folder, TIEOUT_SECRETS_FILE=f"{folder}/none")
        with Supervisor() as supervisor:
            tools = supervisor.start("tools", Settings(snapshot="starter"), "127.0.0.1", free_port())
            settings = Settings(llm_model="scripted", llm_base_url=f"{model}/v1", mcp_url=f"{tools.url}/mcp")
            white = supervisor.start("white", settings, "127.0.0.1", free_port())
            for child in (tools, white):
                supervisor.wait_for(child)
            return asyncio.run(measure(white.url, chats, turns))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
