"""A scripted judge model that passes the qualification."""

import json

from green_agent.judge.qualification import known_cases
from tests.support.models import scripted_model


def vote(verdict, reason="Scripted."):
    return json.dumps({"reason": reason, "verdict": verdict})


def scripted_judge(reply, **info):
    """Like `scripted_model`. `reply(body)` sees only real cases, whose prompts collect in `app.state.cases`."""
    known = {case.messages()[-1]["content"]: case.passes for case in known_cases()}

    def answer(body):
        prompt = body["messages"][-1]["content"]
        if "response_format" not in body:
            return "OK"
        if prompt in known:
            return vote("correct" if known[prompt] else "incorrect")
        app.state.cases.append(prompt)
        return reply(body)

    app = scripted_model(answer, **info)
    app.state.cases = []
    return app
