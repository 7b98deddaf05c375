"""Each way in which a participant gets the tools."""

import asyncio
import json
from datetime import date

import pytest
from mcp import Client
from mcp.client.sse import sse_client
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from agent_kit.errors import InputError
from green_agent.participants import check_route
from green_agent.participants.spec import ParticipantSpec
from tests.support.agents import APPLE_REVENUE, call_tool
from tests.support.participants import RIGHT, TASK, message, messages_to, said, task, wire_agent

LOOK_UP = {"type": "call_tools", "calls": [{"name": "get_financial_metric", "arguments": APPLE_REVENUE}]}


def relaying(rpc):
    sent = json.loads(said(rpc))
    if sent.get("type") == "tool_results":
        return task("completed", f"${sent['results'][0]['result']['value']:,.0f}")
    if "tools" in sent:
        assert "get_financial_metric" in [tool["name"] for tool in sent["tools"]]
        return task("input-required", LOOK_UP)
    assert sent["relay"]
    return task("input-required", json.dumps({"type": "list_tools"}))


@pytest.mark.parametrize(("option", "turns"), [("", 3), (",tools=relay", 2)])
async def test_tools_are_relayed_when_either_side_asks(bench, option, turns):
    agent = wire_agent(relaying)

    attempt = await bench.attempt(await bench.serve(agent) + option)

    assert (attempt.verdict, [call.tool for call in attempt.calls]) == ("correct", ["get_financial_metric"])
    assert len(messages_to(agent)) == turns
    assert ("mcp_url" in said(agent.state.requests[0])) == (not option)


async def test_the_profile_decides_what_is_offered(bench):
    agent = wire_agent(lambda _: message(RIGHT))
    participant = await bench.connect(await bench.serve(agent) + ",tools=relay")

    attempts = [await bench.attempt(participant, tool_profile=profile) for profile in ("raw", "none")]

    raw, none = (json.loads(said(rpc)) for rpc in agent.state.requests)
    assert {"calculate", "get_financial_metric"} & {tool["name"] for tool in raw["tools"]} == {"calculate"}
    assert none == {"question": TASK.question}
    assert [attempt.answered.tools_observable for attempt in attempts] == [True, False]


async def test_attempts_take_turns_at_the_fixed_url_and_the_wait_is_not_theirs(bench):
    async def reply(_):
        await asyncio.sleep(0.05)
        return message((await call_tool(f"{bench.url}/mcp", "get_current_date", {})).content[0].text)

    participant = await bench.connect(await bench.serve(wire_agent(reply)) + ",format=bare")
    days = [date(2024, 1, day) for day in (1, 2, 3)]
    async with bench.tools.fixed_url():
        waiting = asyncio.gather(*(bench.attempt(participant, TASK.model_copy(update={"as_of": d})) for d in days))
        await asyncio.sleep(0.1)
        assert bench.events == []

    attempts = await waiting
    assert [attempt.answered.answer for attempt in attempts] == [f"Today is {day}." for day in days]
    assert [event.type for event in bench.events if event.type != "verdict"] == ["started", "tool_call", "answered"] * 3
    assert all(attempt.answered.tools_observable for attempt in attempts)


@pytest.mark.parametrize(("option", "answer"), [(",submit_answer=true", RIGHT), ("", "Submitted.")])
async def test_submit_answer_works_only_where_it_is_asked_for_and_even_past_the_budget(bench, option, answer):
    async def reply(rpc):
        async with Client(json.loads(said(rpc))["mcp_url"]) as tools:
            assert ("submit_answer" in [tool.name for tool in (await tools.list_tools()).tools]) == bool(option)
            await tools.list_resources()
            for text in ("$1", RIGHT):
                await tools.call_tool("submit_answer", {"answer": text})
        return message("Submitted.")

    attempt = await bench.attempt(await bench.serve(wire_agent(reply)) + option, max_tool_calls=1)

    assert attempt.answered.answer == answer


def plain_agent(reply):
    async def answer(request):
        return JSONResponse(await reply(await request.json()))

    card = Route("/card", lambda _: JSONResponse({"name": "Plain", "skills": []}))
    return Starlette(routes=[card, Route("/a2a", answer, methods=["POST"])])


@pytest.mark.parametrize("option", ["", "/a2a,protocol=http"])
async def test_a_plain_http_agent_gets_its_tools_over_sse(bench, option):
    async def reply(request):
        async with Client(sse_client(request["mcp_url"])) as tools:
            result = await tools.call_tool("get_financial_metric", APPLE_REVENUE)
        return {"status": "completed", "answer": f"${result.structured_content['value']:,.0f}"}

    participant = await bench.connect(await bench.serve(plain_agent(reply)) + option)
    attempt = await bench.attempt(participant)

    assert (participant.spec.protocol, attempt.verdict, len(attempt.calls)) == ("http", "correct", 1)


async def test_a_plain_http_agent_is_reminded_of_earlier_turns_and_can_fail(bench):
    async def reply(request):
        first = request["question"] == "And in 2023?"
        return {"answer": "$383 billion"} if first else {"status": "error", "message": request["question"]}

    two_turns = TASK.model_copy(update={"earlier_turns": ("And in 2023?",)})
    attempt = await bench.attempt(await bench.serve(plain_agent(reply)), two_turns)

    assert attempt.answered.failure == "agent_error"
    assert all(text in attempt.reason for text in ("And in 2023?", "$383 billion", TASK.question))


@pytest.mark.parametrize(
    ("flag", "tools"),
    [
        ("http://localhost:1", "http://127.0.0.1:9000"),
        ("http://192.0.2.1", "http://192.0.2.2:9000"),
        ("http://192.0.2.1,tools=relay", "http://127.0.0.1:9000"),
        ("http://192.0.2.1,model=m,tools=functions", "http://127.0.0.1:9000"),
    ],
)
async def test_an_agent_that_can_get_the_tools_may_start(flag, tools):
    assert await check_route(ParticipantSpec.from_flag(flag), tools) is None


@pytest.mark.parametrize("option", ["", ",tools=fixed"])
async def test_an_agent_on_another_machine_cannot_use_loopback_tools(option):
    with pytest.raises(InputError, match=r"another machine.*TOOL_BASE_URL.*tools=relay"):
        await check_route(ParticipantSpec.from_flag(f"http://192.0.2.1{option}"), "http://127.0.0.1:9000")
