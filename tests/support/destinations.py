"""Stand-ins for Telegram's Bot API and for a webhook, on one loopback server."""

from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

BOT_TOKEN = "123456:stand-in_token"
CHAT_ID = "-1001234"
HOOK_PATH = "/hooks/a-secret-path"


def telegram_error(status, description, **parameters):
    body = {"ok": False, "error_code": status, "description": description}
    return JSONResponse(body | ({"parameters": parameters} if parameters else {}), status)


class Destinations:
    """What was accepted is in `messages` and `posts`. Responses put in `script` are given first, one a request."""

    def __init__(self):
        self.messages, self.posts, self.headers, self.script = [], [], [], []
        routes = [("/bot{token}/sendMessage", self._telegram), ("/hooks/{name}", self._webhook)]
        self.app = Starlette(routes=[Route(path, endpoint, methods=["POST"]) for path, endpoint in routes])

    async def _telegram(self, request):
        self.headers.append(request.headers)
        message = await request.json()
        if self.script:
            return self.script.pop(0)
        if request.path_params["token"] != BOT_TOKEN:
            return telegram_error(401, "Unauthorized")
        if str(message.get("chat_id")) != CHAT_ID:
            return telegram_error(400, "Bad Request: chat not found")
        if not message.get("text", "").strip():
            return telegram_error(400, "Bad Request: message text is empty")
        if len(message["text"].encode("utf-16-le")) > 2 * 4096:
            return telegram_error(400, "Bad Request: message is too long")
        self.messages.append(message)
        sent = {"message_id": len(self.messages), "date": 0, "chat": {"id": int(CHAT_ID), "type": "supergroup"}}
        return JSONResponse({"ok": True, "result": sent | {"text": message["text"]}})

    async def _webhook(self, request):
        self.headers.append(request.headers)
        post = await request.json()
        if self.script:
            return self.script.pop(0)
        self.posts.append(post)
        return JSONResponse({})
