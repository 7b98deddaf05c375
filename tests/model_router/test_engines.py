"""Both engines, running SmolLM2-135M behind the router."""

import asyncio
import contextlib
import hashlib
import importlib.util
import itertools
import json
import os
import shutil
import subprocess
import sys

import httpx2
import psutil
import pytest

from agent_kit.paths import ROOT
from agent_kit.serving import listen, url_of
from agent_kit.settings import Settings
from model_router.app import create_app
from model_router.check import check
from tests.support.models import small_model
from tests.support.servers import running, wait_until

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(600)]

SERVE = (
    "import sys; from agent_kit.settings import Settings; from model_router.local import serve;"
    "serve(Settings(), 'white', '127.0.0.1', int(sys.argv[1]))"
)


@pytest.fixture(scope="module", params=["llama-server", "llama-cpp-python"])
def engine(request, tmp_path_factory):
    """The engine's name, process and address."""
    upstream = request.param == "llama-server"
    if not (shutil.which("llama-server") if upstream else importlib.util.find_spec("llama_cpp")):
        pytest.skip("llama-server is not on PATH" if upstream else "llama-cpp-python is not installed")
    variables = {"LLM_MODEL": str(small_model()), "LLM_CONTEXT_SIZE": "1024", "LLM_BASE_URL": ""}
    variables |= {"TIEOUT_HOME": str(tmp_path_factory.mktemp("home")), "PATH": os.environ["PATH"] if upstream else ""}
    with listen("127.0.0.1", 0) as listener:
        url, port = url_of(listener), listener.getsockname()[1]

    def ready():
        assert process.poll() is None
        with contextlib.suppress(httpx2.HTTPError):
            return client.get(f"{url}/health").is_success

    command = [sys.executable, "-c", SERVE, str(port)]
    with subprocess.Popen(command, cwd=ROOT, env=os.environ | variables) as process:
        try:
            with httpx2.Client(trust_env=False) as client:
                wait_until(ready, 120)
            yield request.param, process, url
        finally:
            process.terminate()


@pytest.fixture
def router(engine):
    with running(create_app(Settings(white_server_url=engine[2]))) as url:
        yield url


def ask(router, question, system="Answer briefly.", **options):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
    body = {"messages": messages, "max_tokens": 16, **options}
    return httpx2.post(f"{router}/v1/chat/completions", json=body, timeout=300, trust_env=False)


def text(response):
    return response.json()["choices"][0]["message"]["content"]


def test_it_describes_itself_and_is_a_single_process(engine, router):
    info = asyncio.run(check(router, "white"))
    assert info.server.startswith(engine[0])
    assert info.sha256 == hashlib.sha256(small_model().read_bytes()).hexdigest()
    assert (info.name, info.native_tools, info.context_size) == ("SmolLM2-135M-Instruct", False, 1024)
    assert not psutil.Process(engine[1].pid).children()


def test_the_converted_model_answers_streamed_and_not(router):
    question = "What is the capital of France?"
    assert "Paris" in text(ask(router, question))
    assert "Paris" not in text(ask(router, question, stop=["Paris"]))
    lines = ask(router, question, stream=True).text.split("\n\n")
    chunks = [json.loads(line.removeprefix("data: ")) for line in lines if "choices" in line]
    assert "Paris" in "".join(chunk["choices"][0]["delta"].get("content") or "" for chunk in chunks)


@pytest.mark.parametrize("temperature", [0, 1])
def test_replies_follow_a_schema(router, temperature):
    schema = {"type": "object", "properties": {"city": {"enum": ["Oslo", "Lima"]}}, "required": ["city"]}
    form = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema | {"additionalProperties": False}}}
    reply = ask(router, "Name a city.", response_format=form, temperature=temperature, max_tokens=60)
    assert json.loads(text(reply)) in [{"city": "Oslo"}, {"city": "Lima"}]


def test_a_prefix_survives_another_conversation(router):
    rules = "Answer questions on geography in one short sentence. " * 15
    first = ask(router, "What is the capital of France?", rules).json()
    ask(router, "Is this draft right?", "You review drafts.", max_tokens=1)
    again = ask(router, "What is the capital of Japan?", rules)
    assert again.json()["usage"]["prompt_tokens_details"]["cached_tokens"] > first["usage"]["prompt_tokens"] - 15
    assert "Tokyo" in text(again)


def test_overflow_is_a_400(router):
    response = ask(router, "word " * 2000)
    assert (response.status_code, response.json()["error"]["code"]) == (400, "context_length_exceeded")


def test_guessing_ahead_gives_the_tokens_of_plain_decoding():
    llama_cpp = pytest.importorskip("llama_cpp")
    from model_router.local.guessing import Writer

    rows = "".join(f"Row {n}: the quick brown fox jumps over the lazy dog.\n" for n in range(1, 5))
    with contextlib.closing(llama_cpp.Llama(str(small_model()), n_ctx=256, n_threads=1, verbose=False)) as llama:
        prompt = llama.tokenize(f"{rows}Row 5:".encode())
        plain = list(itertools.islice(llama.generate(prompt, temp=0), 40))
        llama.reset()
        llama.eval(prompt)
        guessed = []
        with contextlib.closing(Writer(llama)) as writer:
            for _ in plain:
                guessed.append(int(writer.logits.argmax()))
                writer.add(guessed[-1])
        assert guessed == plain
        # It copies, so guesses are made and used.
        assert b"the quick brown fox jumps over the lazy dog.\n" in llama.detokenize(guessed)
