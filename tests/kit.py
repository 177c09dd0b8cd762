"""What the tests share: a small task, a scripted model, and a loopback server that plays an endpoint."""

import asyncio
import inspect
import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from xpshifu.languages import read_task
from xpshifu.models.model import Finish, Tokens
from xpshifu.session.logs import latest_log
from xpshifu.session.loop import Budget, go, take_step
from xpshifu.session.session import Session
from xpshifu.user.config import Config

SETTINGS = 'target: maths.py\nentry: "double(n: int) -> int"\n'
CASES = """\
# The Shifu's own comment.
- name: two
  input: [2]
  output: 4

- name: three   # and another
  input: [3]
  output: 6

- name: negative
  input: [-1]
  raises: ValueError
"""
SQUARE = "def double(n: int) -> int:\n    return n * n\n"  # passes two
TWICE = "def double(n: int) -> int:\n    return n * 2\n"  # passes two and three
RIGHT = "def double(n: int) -> int:\n    if n < 0:\n        raise ValueError(n)\n    return n * 2\n"
REFUSES = "def double(n: int) -> int:\n    raise ValueError(n)\n"  # passes negative
WRONG = "def double(n: int) -> int:\n    return 0\n"


def fenced(code):
    return f"```python\n{code}```"


def make_task(path, **files):
    """A file's name is written with `_` for its dot: `cases_yaml`. None leaves it out."""
    defaults = {"xpshifu_yaml": SETTINGS, "spec_md": "Double a number that is not negative.\n", "cases_yaml": CASES}
    for name, text in (defaults | files).items():
        file = path / ".".join(name.rsplit("_", 1))
        file.parent.mkdir(parents=True, exist_ok=True)
        if text is not None:
            file.write_text(text, encoding="utf-8")
    return path


def task_of(cases=CASES, settings=SETTINGS, **files):
    named = {name.replace("_", "."): text for name, text in files.items()}
    return read_task({"xpshifu.yaml": settings, "cases.yaml": cases, **named})


class Scripted:
    """Each reply is text, or a list of text, stream parts, errors to raise and functions to call on the way."""

    name = "scripted"

    def __init__(self, *replies):
        self.replies = list(replies)
        self.requests = []
        self.parts_sent = 0

    async def prepare(self, progress):
        pass

    async def stream(self, request):
        self.requests.append(request)
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        if isinstance(reply, str):
            reply = [fenced(reply) if reply.startswith(("def ", "import ", "from ")) else reply]
        for part in reply:
            self.parts_sent += 1
            if isinstance(part, Exception):
                raise part
            if callable(part):
                if inspect.isawaitable(result := part()):
                    await result
            else:
                yield Tokens(part) if isinstance(part, str) else part
        if not isinstance(reply[-1], Finish):
            yield Finish("stop", 100, 20)

    async def aclose(self):
        pass


def forever():
    return asyncio.Event().wait()


def open_session(folder, *replies, model=None, config=None):
    model = model or Scripted(*replies)
    session = Session(folder, config or Config(), lambda: model, log=latest_log(folder))
    session.scripted = model
    return session


async def rounds(session, number=1):
    for _ in range(number):
        await go(session, Budget(20, 100_000, 60), "round")
    return session.state


async def to_green(session, calls=20, tokens=100_000, seconds=60):
    await go(session, Budget(calls, tokens, seconds), "green")
    return session.state


async def check(session):
    await go(session, Budget(0, 0, 60), "run")
    return session.state


async def step(session, make, calls=20):
    await take_step(session, Budget(calls, 100_000, 60), make, needs_model=False)
    return session.state


def planned(name, kind, call, expected, **more):
    return {"name": name, "kind": kind, "input": call, "expected": expected, "reason": f"about {name}", **more}


PLAN = [
    planned("usual", "normal", "double(21)", "42"),
    planned("zero", "boundary", "double(0)", "0"),
    planned("below zero", "invalid", "double(-5)", "raises ValueError"),
]


def plan(cases=PLAN):
    return json.dumps({"cases": cases})


def command(*words, **options):
    """The real command, in a process of its own."""
    words = [sys.executable, "-m", "xpshifu", *map(str, words)]
    return subprocess.run(words, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=120, **options)


def chunk(content=None, finish=None, **delta):
    return {"choices": [{"index": 0, "delta": {"content": content, **delta}, "finish_reason": finish}]}


def usage(tokens_in, tokens_out, **more):
    return {"choices": [], "usage": {"prompt_tokens": tokens_in, "completion_tokens": tokens_out, **more}}


def says(text):
    return [chunk(text), chunk(finish="stop"), usage(100, 20)]


def fails(status, message, headers=None, **error):
    return status, {"error": {"message": message, **error}}, headers or {}


class Server(ThreadingHTTPServer):
    """Each answer is a list of chunks, a (status, body, headers), or a function from the request to either.

    Among the chunks, "die" drops the connection, "end" closes it without `[DONE]`, and "hang" sends nothing more.
    """

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answers, self.requests, self.headers, self.paths = [], [], [], []
        self.models = (200, {"data": [{"id": "big"}, {"id": "small"}]}, {})
        self.hanging, self.hung_up = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        pass  # a client that hangs up


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.headers.append(self.headers)
        self._whole(*self.server.models)

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.paths.append(self.path)
        server.requests.append(request)
        server.headers.append(self.headers)
        answer = server.answers.pop(0) if len(server.answers) > 1 else server.answers[0]
        answer = answer(request) if callable(answer) else answer
        if isinstance(answer, tuple):
            self._whole(*answer)
            return
        self.send_response(200)
        is_ollamas = self.path == "/api/chat"
        self.send_header("Content-Type", "application/x-ndjson" if is_ollamas else "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for part in answer if is_ollamas else [*answer, "[DONE]"]:
            if part == "hang":
                server.hanging.set()
                self.rfile.read(1)
                server.hung_up.set()
            if part == "end":
                break
            if part in ("die", "hang"):
                self.close_connection = True
                return
            text = part if isinstance(part, str) else json.dumps(part)
            data = (f"{text}\n" if is_ollamas else f"data: {text}\n\n").encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")

    def _whole(self, status, body, headers):
        data = body.encode() if isinstance(body, str) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def calls(*made):
    """A reply of tool calls, each a name and its arguments, streamed in pieces as OpenAI does."""
    chunks = []
    for index, (name, arguments) in enumerate(made):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        chunks.append(chunk(tool_calls=[{"index": index, "id": f"call_{index}", "function": {"name": name}}]))
        chunks += [
            chunk(tool_calls=[{"index": index, "function": {"arguments": each}}]) for each in (text[:3], text[3:])
        ]
    return [*chunks, chunk(finish="tool_calls"), usage(100, 20)]
