import time

import pytest

from tares.core.http import Http, HttpError
from tests.support.http_server import HANG_UP, Answer, HttpServer


@pytest.fixture
def http(server):
    for method in ("GET", "POST"):
        server.route(method, "/hooks/T0KEN-in-the-path", lambda _: {"fine": True})
    with Http("the hook", f"{server.url}/hooks/T0KEN-in-the-path", {"X-Key": "k3y-in-a-header"}) as http:
        yield http


@pytest.mark.parametrize("fault", [Answer(503), Answer(429), HANG_UP])
def test_a_passing_fault_is_tried_again(server, http, fault):
    server.fail(fault, times=3)
    assert http.get().json() == {"fine": True}


def test_retries_end_and_the_error_shows_no_secret(server, http):
    server.fail(Answer(500, "no route /hooks/T0KEN-in-the-path for key k3y-in-a-header"), times=99)
    with pytest.raises(HttpError, match="the hook answered 500 Internal Server Error: no route") as raised:
        http.get()
    assert "T0KEN" not in str(raised.value) and "k3y" not in str(raised.value)
    assert len(server.requests) == 4


def test_retry_after_is_obeyed(server, http, monkeypatch):
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    server.fail(Answer(429, headers={"Retry-After": 7}))
    http.get()
    assert slept == [7]


def test_a_wait_past_the_deadline_fails_at_once(server):
    server.fail(Answer(429, headers={"Retry-After": 30}))
    with Http("it", server.url, give_up_at=time.monotonic() + 20) as http, pytest.raises(HttpError, match="wait 30s"):
        http.get()


def test_a_post_that_may_have_arrived_is_not_sent_twice(server, http):
    server.fail(HANG_UP)
    with pytest.raises(HttpError, match="broke off"):
        http.request("POST", json={})
    assert len(server.requests) == 1


def test_headers_never_follow_a_redirect_or_a_link_to_another_server(server, http):
    with HttpServer() as other:
        server.fail(Answer(307, headers={"Location": other.url}))
        with pytest.raises(HttpError, match="redirects elsewhere"):
            http.get()
        with pytest.raises(HttpError, match="another host"):
            http.get(f"{other.url}/page/2")
        assert not other.requests


def test_a_path_keeps_the_base_its_query_and_its_escapes(server):
    server.route("GET", ".*", lambda request: [request.path, request.query])
    with Http("it", f"{server.url}/a%20b/?org=1") as http:
        assert http.get("c%3Fd", {"q": "x&y"}).json() == ["/a b/c?d", {"org": "1", "q": "x&y"}]


@pytest.mark.parametrize(("url", "headers"), [("hunter2", {}), ("http://127.0.0.1:9", {"X-Key": "hunter2\nmore"})])
def test_a_malformed_secret_is_refused_without_being_shown(url, headers):
    with pytest.raises(HttpError) as raised:
        Http("it", url, headers)
    assert "hunter2" not in str(raised.value)
