import os

import pytest

from agent_kit.errors import InputError
from agent_kit.settings import load_settings


def test_flags_come_before_the_environment_and_that_before_the_secrets_file(tmp_path):
    (tmp_path / "secrets.env").write_text("\ufeffLLM_MODEL=file\r\nJUDGE_MODEL=file\r\nDATASET='my file'\r\n")
    os.environ.update(LLM_MODEL="environment", JUDGE_MODEL="environment")

    settings = load_settings(llm_model="flag", judge_model=None)

    assert (settings.llm_model, settings.judge_model, settings.dataset) == ("flag", "environment", "my file")


def test_a_bad_value_is_named():
    os.environ["GREEN_AGENT_PORT"] = "many"

    with pytest.raises(InputError, match="GREEN_AGENT_PORT is not valid"):
        load_settings()


def test_keys_and_passwords_are_redacted():
    settings = load_settings(llm_api_key="sk-very-secret")

    assert settings.redact("sk-very-secret at http://me:pw@host/v1") == "[redacted] at http://host/v1"
