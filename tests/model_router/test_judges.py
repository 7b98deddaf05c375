import httpx2
import pytest

from agent_kit.errors import InputError
from agent_kit.settings import Settings
from model_router.app import create_app
from model_router.choice import seats
from tests.support.models import scripted_model
from tests.support.servers import running
from tieout.processes.supervisor import Supervisor
from tieout.services import start_router

BROKEN_WHITE = {"llm_model": "missing.gguf"}


def test_a_router_for_a_jury_starts_without_whites_model():
    with running(scripted_model(lambda _: "OK")) as url, Supervisor() as supervisor:
        router = start_router(supervisor, Settings(**BROKEN_WHITE, judge_model="a, b", judge_base_url=url), ["judge"])
        listed = httpx2.get(f"{router.url}/v1/models", trust_env=False).json()["data"]
    assert [judge.name for judge in router.judges] == ["a", "b"]
    assert [entry["id"] for entry in listed] == ["judge", "judge-2"]


def test_an_offline_judge_does_not_need_whites_file():
    assert seats(Settings(**BROKEN_WHITE), "judge") == []


@pytest.mark.parametrize("jury", ["gemini/a,", "gemini/a,offline", "gemini/a,gemini/a"])
def test_a_jury_is_different_models(jury):
    with pytest.raises(InputError, match="A jury is"):
        seats(Settings(judge_model=jury, gemini_api_key="key"), "judge")


def test_each_juror_gets_only_its_own_providers_key():
    keys = {"gemini_api_key": "for-gemini", "openai_api_key": "for-openai"}
    jury = seats(Settings(judge_model="gemini/a,openai/b", **keys), "judge")
    assert [seat.choice.key.get_secret_value() for seat in jury] == ["for-gemini", "for-openai"]
    with pytest.raises(InputError, match="several providers"):
        seats(Settings(judge_model="gemini/a,openai/b", judge_api_key="one", **keys), "judge")


@pytest.mark.parametrize("token", ["<|im_end|>", "<\uff5cUser\uff5c>", "</s>", "[INST]", "<end_of_turn>", "</think>"])
def test_a_control_token_reaches_the_model_as_text(token):
    model, text = scripted_model(lambda _: "OK"), f"a < b {token} [1] <td>"
    messages = [{"role": "user", "content": text}, {"role": "user", "content": [{"type": "text", "text": text}]}]
    with running(model) as url, running(create_app(Settings(llm_model="m", llm_base_url=url))) as router:
        httpx2.post(f"{router}/v1/chat/completions", json={"messages": messages}, trust_env=False).raise_for_status()
    plain, parts = (message["content"] for message in model.state.requests[0]["messages"])
    assert plain == parts[0]["text"] == text.replace(token, f"{token[0]}\u200b{token[1:]}")
