"""An OpenAI-compatible server on loopback, with scripted replies. The benchmark uses it too."""

import json
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    body: dict
    key: str
    at: float

    @property
    def text(self) -> str:
        return self.body["messages"][-1]["content"]

    @property
    def criterion(self) -> str:
        return self.text.rpartition("Criterion: ")[2]

    def fenced(self, name: str) -> str:
        return re.search(rf"<({name}-\w+)>\n(.*)\n</\1>", self.text, re.DOTALL)[2]


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def completion(content, finish="stop", refusal=None, prompt_tokens=1000) -> Response:
    text = content if content is None or isinstance(content, str) else json.dumps(content)
    choice = {"message": {"content": text, "refusal": refusal}, "finish_reason": finish}
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 20}
    return Response({"choices": [choice], "usage": usage})


def failure(status, message, **headers) -> Response:
    return Response({"error": {"message": message}}, status, headers)


def by_last_word(call: Call) -> Response:
    """A judge that says yes when the answer holds the criterion's last word."""
    word = call.criterion.split()[-1].strip(".")
    if "<first-" in call.text:
        held = tuple(word in call.fenced(name) for name in ("first", "second"))
        choice = {(True, False): "first", (False, True): "second"}.get(held, "tie")
        return completion({"reason": "Looked.", "verdict": choice})
    quote = word if word in call.fenced("answer") else ""
    verdict = "yes" if quote else "no"
    return completion({"reason": f"Looked for {word}.", "quote": quote, "verdict": verdict})


class Endpoint(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, script: Callable[[Call], Response]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.calls = script, []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.closing = threading.Event()

    def replies(self, *responses: Response) -> None:
        """These in turn, and the last for ever."""
        waiting = list(responses)
        self.script = lambda _: waiting.pop(0) if waiting[1:] else waiting[0]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        call = Call(body, self.headers["Authorization"].removeprefix("Bearer "), time.monotonic())
        self.server.calls.append(call)
        response = self.server.script(call)
        is_raw = isinstance(response.body, bytes)
        data = response.body if is_raw else json.dumps(response.body).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(data)}
        self.send_response(response.status)
        for name, value in {**headers, **response.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def handle(self) -> None:
        with suppress(ConnectionError):  # The client gave up.
            super().handle()

    def log_message(self, *_) -> None:
        pass


@contextmanager
def serving(script: Callable[[Call], Response] = by_last_word) -> Iterator[Endpoint]:
    with Endpoint(script) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
