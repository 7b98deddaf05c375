"""A scripted chat endpoint that misbehaves on demand, and holds back each case until it is released."""

import contextlib
import json
import re
import socket
import struct
import threading
import time
from collections import defaultdict, deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from tests.support.agents import APPLE_REVENUE, tool_call

HOLD_SECONDS = 3
RIGHT = "Apple's revenue in fiscal 2024 was $391,035 million."
_CRITIQUE = "Give the figure itself."


def case(number: int) -> dict[str, str]:
    """In turn: answered rightly, answered wrongly, declined, and right only after a review."""
    question = f"What was Apple's revenue in fiscal 2024? (Case {number})"
    return {"id": str(number), "question": question, "answer": "$5 million" if number % 4 == 1 else "$391,035 million"}


class FaultyModel(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, cases: int) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.planned: dict[int, deque[str | None]] = defaultdict(deque)
        """For each case, what befalls its next calls."""
        self.down_until = 0.0
        self._released, self._last = 0, cases - 1
        self._releasing = threading.Condition()

    def release(self, cases: int) -> None:
        with self._releasing:
            self._released = cases
            self._releasing.notify_all()

    def fault_for(self, number: int) -> str | None:
        with self._releasing:
            # Not for ever, since after a 429 the held cases may take up all the room that a retry needs.
            self._releasing.wait_for(lambda: number < self._released, None if number == self._last else HOLD_SECONDS)
            if time.monotonic() < self.down_until:
                return "reset"
            return self.planned[number].popleft() if self.planned[number] else None

    def handle_error(self, *_: object) -> None:
        """Callers are killed in mid-call."""


class _Handler(BaseHTTPRequestHandler):
    server: FaultyModel
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        number = int(match[1]) if (match := re.search(r"Case (\d+)", text)) else -1
        fault = self.server.fault_for(number)
        if fault == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            with contextlib.suppress(OSError):
                socket.close(self.connection.detach())
            self.close_connection = True
        elif fault in ("429", "500"):
            self._send(int(fault), {"error": {"message": "Not now."}})
        else:
            time.sleep(1 if fault == "stall" else 0)
            choice = {"index": 0, "message": {"role": "assistant", **_message(number, text)}, "finish_reason": "stop"}
            self._send(200, {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 5}})

    def log_message(self, *_: object) -> None:
        pass

    def _send(self, status: int, body: dict[str, Any]) -> None:
        content = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(content),
            "Retry-After": 0.1,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)


def _message(number: int, text: str) -> dict[str, Any]:
    body, needs_review = json.loads(text), number % 4 == 3 and RIGHT not in text
    if "response_format" in body:
        return {"content": json.dumps({"score": 3 if needs_review else 9, "critique": _CRITIQUE})}
    if not body.get("tools"):
        return {"content": "OK"}
    if all(message["role"] != "tool" for message in body["messages"]):
        return {"tool_calls": [tool_call("get_financial_metric", APPLE_REVENUE)]}
    if needs_review and _CRITIQUE not in text:
        return {"content": "Apple's revenue is in its annual report."}
    return {"content": "I cannot answer that from the data." if number % 4 == 2 else RIGHT}
