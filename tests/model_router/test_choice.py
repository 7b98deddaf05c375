import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import SecretStr

from agent_kit.errors import InputError
from agent_kit.settings import Settings
from model_router.choice import Hosted, Local, Running, choose

KEY, URL = SecretStr("the-key"), "http://127.0.0.1:1/v1"


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"llm_model": "gemini/x", "llm_api_key": KEY}, Hosted("gemini/x", "gemini", key=KEY)),
        ({"gemini_model": "gemini-x", "gemini_api_key": KEY}, Hosted("gemini/gemini-x", "gemini", key=KEY)),
        ({"openai_model": "gpt-4o", "openai_api_key": KEY}, Hosted("openai/gpt-4o", "openai", key=KEY)),
        ({"llm_model": "claude-x", "anthropic_api_key": KEY}, Hosted("anthropic/claude-x", "anthropic", key=KEY)),
        ({"llm_model": "Qwen/Q", "llm_base_url": URL, "openai_api_key": KEY}, Hosted("Qwen/Q", base_url=URL)),
        ({"llm_model": "Me/M-GGUF:q8_0"}, Local("Me/M-GGUF:q8_0", repo="Me/M-GGUF", quant="Q8_0")),
        ({"llm_model": "hf:openai/m"}, Local("openai/m", repo="openai/m")),
        ({"llama_cpp_base_url": URL}, Running("llama.cpp", URL)),
    ],
)
def test_white(settings, expected):
    assert choose(Settings(**settings), "white") == expected


def test_stray_keys_leave_the_default_run_local():
    settings = Settings(openai_api_key=KEY, gemini_api_key=KEY, anthropic_api_key=KEY, llm_api_key=KEY)
    assert not choose(settings, "white").named
    assert choose(settings, "judge") is None


def test_the_judge_shares_whites_key_only_at_whites_host():
    white = {"llm_model": "gemini/x", "llm_api_key": KEY}
    assert choose(Settings(**white), "judge") == choose(Settings(**white), "white")
    assert choose(Settings(**white, judge_model="offline"), "judge") is None
    assert choose(Settings(**white, judge_model="gemini/y"), "judge").key == KEY
    assert choose(Settings(**white, judge_model="y", judge_base_url=URL), "judge").key is None
    with pytest.raises(InputError, match="JUDGE_API_KEY or OPENAI_API_KEY"):
        choose(Settings(**white, judge_model="openai/y"), "judge")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"llm_model": "gemini/x"}, "GEMINI_API_KEY"),
        ({"llm_model": "missing.gguf"}, "no model file"),
        ({"local_llm_model_path": "missing"}, "no model file"),
        ({"llm_model": "nonsense"}, "Unknown model"),
        ({"llm_base_url": URL}, "Set LLM_MODEL"),
        ({"llama_cpp_base_url": "localhost:8081"}, "not an address"),
        ({"llm_model": "gemini/x", "llm_api_key": "two words"}, "Copy it again"),
    ],
)
def test_mistakes_name_their_fix(settings, message):
    with pytest.raises(InputError, match=message):
        choose(Settings(**settings), "white")


@given(st.text("aB./:-~", max_size=12))
def test_a_repository_name_cannot_leave_the_models_folder(name):
    try:
        repo = choose(Settings(llm_model=f"hf:{name}/{name}"), "white").repo
    except InputError:
        return
    assert [part[0].isalpha() for part in repo.split("/")] == [True, True]
