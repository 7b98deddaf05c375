"""`tieout chats`."""

import json

import pytest
from typer.testing import CliRunner

from agent_kit.errors import InputError
from agent_kit.paths import home
from tieout.cli import app
from white_agent.chats import ChatStore


def chats(*arguments, **options):
    return CliRunner().invoke(app, ["chats", *arguments], catch_exceptions=False, **options)


@pytest.fixture
def store():
    store = ChatStore()
    store.add("old", "What is a bond?", "A loan.", intent="study", user={"portfolio": [{"symbol": "ZQXW"}]})
    store.add("new", "Price\x1b[2J?", "High.")
    store.add("old", "And a share?", "A part.", intent="study")
    return store


def test_with_no_chats_nothing_is_created():
    assert chats("list").output == chats("clear").output == "There are no chats.\n"
    assert not home().exists()


def test_list_and_show(store):
    rows = [json.loads(line) for line in chats("list", "--json").output.splitlines()]

    assert [(row["session_id"], row["turns"]) for row in rows] == [("old", 2), ("new", 1)]
    assert "What is a bond?" in chats("list").output
    assert "User: And a share?\nWhite: A part." in chats("show", "old").output
    assert "\x1b" not in chats("list", color=True).output + chats("show", "new", color=True).output


def test_delete_leaves_no_trace_of_that_chat_and_keeps_the_others(store):
    chats("delete", "old")

    assert [chat.session_id for chat in store.chats()] == ["new"]
    assert not any(word in store.path.read_bytes() for word in (b"bond", b"ZQXW"))
    for command in ("show", "delete"):
        with pytest.raises(InputError, match="There is no chat 'old'"):
            chats(command, "old")


@pytest.mark.parametrize(("flags", "typed", "left"), [([], "n\n", 2), ([], "", 2), ([], "y\n", 0), (["--yes"], "", 0)])
def test_clear_asks_first(store, flags, typed, left):
    done = chats("clear", *flags, input=typed)

    assert len(store.chats()) == left
    assert done.exit_code == (1 if left else 0)
