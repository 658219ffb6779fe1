"""A scripted model on loopback that speaks the Anthropic, both OpenAI and the Gemini wire formats.

with ModelServer([shell("ls"), refuse(429), say("Hello")]) as server:
    workspace.matcha("-p", "go", env=server.environment())
"""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.scripted import Step, say
from tests.support.wire_formats import ROUTES

KEY = "sk-scripted-0123456789abcdef"
MODELS = {
    "anthropic": "anthropic:claude-sonnet-5-5",
    "chat": "openai-chat:scripted",
    "responses": "openai:gpt-6.2-sol",
    "gemini": "google:gemini-3.8-flash",
}


@dataclass(frozen=True)
class Answer:
    """A whole HTTP response, in place of a stream."""

    status: int
    body: str
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Cut:
    """A reply that stops before its closing frames: the connection drops, or the body ends `cleanly`."""

    step: Step
    cleanly: bool = False


@dataclass(frozen=True)
class Stalling:
    """A response that sends `start`, and then `filler` without end."""

    filler: str
    start: str = ""


def stream(*events):
    """A raw stream. An event is its data, or text that is sent as it is."""
    body = "".join(event if isinstance(event, str) else _event(None, event) for event in events)
    return Answer(200, body, {"Content-Type": "text/event-stream"})


def refuse(status, message="Scripted fault", *, retry_after=None, **fields):
    headers = {"Content-Type": "application/json"} | ({"Retry-After": retry_after} if retry_after else {})
    return Answer(status, json.dumps({"type": "error", "error": {"message": message, **fields}}), headers)


@dataclass
class Exchange:
    path: str
    headers: dict
    text: str
    arrived: float
    answered: float = 0.0
    hung_up: bool = False
    """The client closed a reply that hangs."""

    @property
    def body(self):
        return json.loads(self.text)


class ModelServer(ThreadingHTTPServer):
    """Every request takes the next step; after the last it says "done"."""

    daemon_threads = True

    def __init__(self, steps=()):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.steps = list(steps)
        self.requests = []
        self.connections = 0
        self.documents = {}
        """What a GET of each path is answered with."""
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def environment(self, wire="chat"):
        """The variables that point every provider here, and choose the model of one format."""
        return {
            "MATCHA_MODEL": MODELS[wire],
            "ANTHROPIC_BASE_URL": self.url,
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            **{f"{name}_BASE_URL": f"{self.url}/v1" for name in ("OLLAMA", "OPENROUTER", "DEEPSEEK")},
            **dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"), KEY),
        }

    def saw(self, text):
        """Whether a request held `text`, as JSON spells it."""
        spellings = [json.dumps(text, ensure_ascii=escaped)[1:-1] for escaped in (True, False)]
        return any(spelling in request.text for request in self.requests for spelling in spellings)

    def close(self):
        self.shutdown()
        self.server_close()

    def __exit__(self, *exception):
        self.close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections += 1
        try:
            super().handle()
        except ConnectionError:  # the client hung up, as it does when interrupted
            return

    def do_GET(self):
        self._begin(200 if self.path in self.server.documents else 404, {})
        self._send(json.dumps(self.server.documents.get(self.path)), last=True)

    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        headers = {name.lower(): value for name, value in self.headers.items()}
        exchange = Exchange(self.path.partition("?")[0], headers, text, time.monotonic())
        self.server.requests.append(exchange)
        step = self.server.steps.pop(0) if self.server.steps else say("done")
        if isinstance(step, Answer):
            self._begin(step.status, step.headers)
            self._send(step.body, last=True)
        elif isinstance(step, Stalling):
            self._begin(200, {"Content-Type": "text/event-stream"})
            self._send(step.start)
            while True:  # until the client hangs up
                self._send(step.filler)
                time.sleep(0.02)
        elif isinstance(step, Cut):
            self._send(self._stream(step.step, exchange)[0], last=step.cleanly)
            self.close_connection = True
        elif step.hangs:
            self._send(self._stream(step, exchange)[0])
            try:
                self.rfile.read(1)
            finally:
                exchange.hung_up = self.close_connection = True
        else:
            events = "".join(self._stream(step, exchange))
            exchange.answered = time.monotonic()
            self._send(events, last=True)

    def _stream(self, step, exchange):
        """Start the response, and give the text of its content and of its closing frames."""
        frames = next(frames for suffix, frames in ROUTES.items() if exchange.path.endswith(suffix))
        model = exchange.body.get("model") or exchange.path.rpartition("/")[2].partition(":")[0]
        self._begin(200, {"Content-Type": "text/event-stream"})
        parts = frames(step, model, len(self.server.requests))
        return ["".join(_event(*frame) for frame in part) for part in parts]

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in (headers | {"Transfer-Encoding": "chunked"}).items():
            self.send_header(name, value)
        self.end_headers()

    def _send(self, text, *, last=False):
        chunk = b"%x\r\n%b\r\n" % (len(text.encode()), text.encode()) if text else b""
        self.wfile.write(chunk + (b"0\r\n\r\n" if last else b""))

    def log_message(self, format, *arguments):
        """Stay quiet."""


def _event(name, data):
    return (
        f"event: {name}\n" if name else ""
    ) + f"data: {data if data == '[DONE]' else json.dumps(data)}\n\n"
