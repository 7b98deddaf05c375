import json

import pytest
import typer
from typer.testing import CliRunner

from agent_kit.errors import InputError
from tieout import cli
from tieout.commands.tool import MAX_LINE_BYTES, tool


def run(arguments, lines=()):
    app = typer.Typer()
    app.command()(tool)
    result = CliRunner().invoke(app, arguments, input="\n".join(lines), catch_exceptions=False)
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_each_line_gets_one_reply_in_order():
    good = json.dumps({"company": "AAPL", "metric": "eps_diluted", "fiscal_year": 2024})
    bad = ["not json", "[]", "{}", "[" * 100_000, good + " " * 2 * MAX_LINE_BYTES]
    replies = run(["get_financial_metric", "--offline"], [good, *bad, "", good])
    assert [reply.get("value") for reply in replies] == [6.08, *[None] * len(bad), 6.08]
    assert all(list(reply) == ["error"] for reply in replies[1:-1])


def test_the_date_is_the_one_given():
    assert run(["get_current_date", "--as-of", "2020-02-29"], ["{}"]) == [{"today": "2020-02-29"}]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing"], "Use one of"),
        (["run_sql"], "set SEC_USER_AGENT"),
        (["calculate", "--tool-profile", "some"], "no tool profile"),
        (["calculate", "--as-of", "soon"], "not a date"),
        (["calculate", "--snapshot", ""], "folder"),
    ],
)
def test_bad_flags_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        run(arguments)


def test_with_no_name_the_tools_are_listed():
    listed = CliRunner().invoke(cli.app, ["tool", "--offline"], catch_exceptions=False).stdout
    assert "calculate(expression)" in listed
    assert "Not available: run_sql needs more than the starter figures" in listed
