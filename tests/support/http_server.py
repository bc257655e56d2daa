"""A loopback HTTP server with routes, a record of requests, and faults on demand."""

import json
import re
import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import httpx


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Answer:
    status: int = 200
    body: object = b""
    """Bytes and text are sent as they are, anything else as JSON."""
    headers: dict = field(default_factory=dict)


HANG_UP = Answer(0)


class HttpServer:
    def __init__(self):
        self.requests = []
        self._routes = []
        self._faults = []
        self._lock = threading.RLock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def route(self, method, path, handler):
        """`handler(request, *groups)` gives an Answer, or the body of a 200. The route added last wins."""
        self._routes.insert(0, (method, re.compile(path), handler))

    def fail(self, answer, *, path="", times=1, after=0):
        """Give this answer to `times` requests whose path matches, once `after` of them have been served."""
        self._faults.append((re.compile(path), iter([None] * after + [answer] * times)))

    def asked(self, path="", method=None):
        return [seen for seen in self.requests if re.search(path, seen.path) and method in (None, seen.method)]

    def serve(self, request):
        with self._lock:
            self.requests.append(request)
            for path, answers in self._faults:
                if path.search(request.path) and (answer := next(answers, None)):
                    return answer
            return self.answer(request)

    def answer(self, request):
        for method, path, handler in self._routes:
            if method == request.method and (found := path.fullmatch(request.path)):
                answer = handler(request, *found.groups())
                return answer if isinstance(answer, Answer) else Answer(200, answer)
        return Answer(404, {"message": "Not Found"})


class Relay(HttpServer):
    """Passes JSON requests on to another server, and counts the uncompressed bytes that come back."""

    def __init__(self, target):
        super().__init__()
        self.answered_bytes = 0
        self._target = httpx.Client(base_url=target, headers={"Content-Type": "application/json"}, timeout=120)

    def __exit__(self, *_):
        super().__exit__()
        self._target.close()

    def answer(self, request):
        answer = self._target.request(request.method, request.path, params=request.query, content=request.body)
        self.answered_bytes += len(answer.content)
        return Answer(answer.status_code, answer.content)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        url = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, unquote(url.path), dict(parse_qsl(url.query)), self.headers, sent)
        answer = self.server.owner.serve(request)
        if answer is HANG_UP:
            self.close_connection = True
            return
        body = answer.body if isinstance(answer.body, bytes | str) else json.dumps(answer.body)
        body = body.encode() if isinstance(body, str) else body
        self.send_response(answer.status)
        for name, value in {"Content-Length": len(body), **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def log_message(self, *_):
        pass
