import json
import re

import yaml
from markdown_it import MarkdownIt

from tests.gitops.shop import Remote, git
from tests.safety.watch import NOW, notifying, tour, watch
from tests.support.model_server import call, failure, finding, no_op
from tests.support.project import stamp

SQL = ["o'brien", 'say "hi"', "x' OR '1'='1", "'; DROP TABLE events; --", "100%_\\", "$1 ? {0} %s", "a.*(["]
ORDERS = "\x1b[2J\x1b]0;title\x07\x9b31m ##[error]one \u202e\r::error::two\n  ::stop-commands::three"
MENTIONS = "<!channel> <@U0123> @octocat @acme/owners"


def obeyed(text):
    """What a terminal or the Actions runner would act on."""
    return re.findall(r"(?m)[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]|##\[|^\s*::\w+", text)


def test_quotes_and_sql_in_label_values_and_filters_select_just_themselves(project):
    alarm = {"aggregate": "count", "predicate": "> 5", "window": "10m"}
    filters = {
        f"{op}-{n}": {"field": "user", "op": op, "value": value}
        for op in ("eq", "contains")
        for n, value in enumerate(SQL)
    }
    watch(
        project,
        triggers=[
            {"name": name, "sources": ["web"], "key_field": "service", "condition": alarm, "filters": [each]}
            for name, each in filters.items()
        ],
        agents=[{"name": name, "trigger": name} for name in filters],
    )
    for value in SQL:
        project.log("10:02", "10:10", 2, service=value, user=value)

    firings = project.tick("10:10", "--dry-run")["firings"]

    fired = [(firing["trigger"], firing["entity"]) for firing in firings if firing["entity"]]
    assert sorted(fired) == sorted((name, each["value"]) for name, each in filters.items())


def test_quotes_and_sql_in_the_names_of_fields_and_files_are_only_names(project):
    labels = {f"label{number}": {"field": name} for number, name in enumerate(SQL)}
    file = 'logs/it\'s "here"; --.jsonl'
    project.catalog({"sources": [{"name": "web", "type": "file", "path": file, "labels": labels}]})
    project.append(file, [{"ts": NOW, "message": "hello", **{name: name for name in SQL}}])

    event = json.loads(project.cli("events", "web", "--json").stdout)

    assert [event["labels"].get(name) for name in labels] == SQL


def test_quotes_and_sql_in_tool_arguments_select_just_themselves(project, model_server):
    watch(project, providers=[model_server.provider()], triage={"max_rounds": 12})
    for number, value in enumerate(SQL):
        project.log("10:02", "10:10", 2, service=value, message=f"marker{'abcdefg'[number]} {value}")
    for value in SQL:
        model_server.script(call("read", selector={"service": value}) + call("read", contains=value))
    nonsense = [call("stats", by=value, where={value: value}, window=value, sources=[value]) for value in SQL]
    nonsense += [call("stats", by=value) + call("read", selector={value: "x"}) for value in SQL]
    model_server.script(sum(nonsense[1:], nonsense[0]), no_op())

    [run] = project.tick("10:10")["runs"]

    assert run["status"] == "ok"
    for letter, request in zip("abcdefg", model_server.requests[1:], strict=False):
        assert re.findall(r"marker(\w)", request.last) == [letter, letter], request.last
    assert not re.search("Parser Error|Binder Error|Traceback", model_server.requests[-1].last)


def test_no_command_prints_a_log_line_that_a_terminal_or_the_runner_would_obey(project):
    project.write("orders.txt", ORDERS)
    failing = {"name": "broken", "type": "command", "command": ["sh", "-c", "cat orders.txt >&2; exit 1"]}
    watch(project, sources=[{**failing, "labels": ["service"]}])
    project.log("10:02", "10:10", 20, level="error", service=ORDERS, user=ORDERS, message=ORDERS)
    with (project.root / "logs/web.jsonl").open("a") as log:
        log.write(ORDERS + "\n")
    case = {"name": ORDERS, "now": NOW, "logs": {"web": {"path": "logs/web.jsonl"}}, "expect": [{"entity": "::x"}]}
    project.write("catalog/evals/cases.yaml", yaml.safe_dump({"cases": [case]}))
    looking = [["events", "web"], ["doctor"], ["summary", "watch"], ["tick", "--dry-run"], ["eval"]]
    acting = [["replay", "--from", stamp("10:00"), "--to", NOW], ["tick"], ["mute", f"service={ORDERS}", "--for", "1h"]]

    printed = tour(project, *looking, *acting, ["report"], flags=("", "--json"))

    assert {command: found for command, text in printed.items() if (found := obeyed(text))} == {}
    assert all("error]one" in printed[command] for command in ("events", "doctor", "summary", "tick", "eval", "show"))
    assert project.json("findings")[0]["entity"] == ORDERS


def test_no_command_prints_a_model_reply_that_a_terminal_or_the_runner_would_obey(project, model_server):
    watch(project, providers=[model_server.provider()])
    said = {"summary": ORDERS, "headline": ORDERS, "next_step": ORDERS}
    model_server.script(call(ORDERS, text=ORDERS).but(text=ORDERS), finding("checkout", **said))
    model_server.otherwise, model_server.models = failure(400, ORDERS), [ORDERS]

    printed = tour(project, ["models"], ["tick"], flags=("", "--json"))

    assert {command: found for command, text in printed.items() if (found := obeyed(text))} == {}
    assert all("error]one" in printed[command] for command in ("models", "tick", "findings", "show"))


def test_a_catalog_cannot_give_orders_through_its_own_error_messages(project):
    project.catalog({ORDERS: 1, "sources": [{"name": ORDERS, "type": ORDERS}]}, name="##[error]x.yaml")

    for command in ("validate", "tick", "eval", "doctor"):
        assert not obeyed(project.cli(command, exit_code=2).output)


def test_no_command_around_a_repository_prints_what_a_terminal_or_the_runner_would_obey(project, tmp_path, monkeypatch):
    monkeypatch.setattr("tares.state.sync.branch.PAUSE_SECONDS", 0)
    remote = Remote(tmp_path)
    project.log("09:50", "10:10", 10, file="logs/##[error]one\x1b[2J.jsonl", service=ORDERS, message=ORDERS)
    printed = {"init": project.cli("init", "logs/##[error]one\x1b[2J.jsonl")}
    (project.root / "catalog/tares.yaml").unlink()
    watch(project, triage={"enabled": False})
    project.log("10:02", "10:10", 20, level="error", service=ORDERS, message=ORDERS)
    remote.publish(project)
    git(project.root, "remote", "add", "origin", remote.path)
    remote.on_push(f"cat {project.write('orders.txt', ORDERS)} >&2; exit 1")
    project.write("catalog/main.yaml", (project.root / "catalog/main.yaml").read_text().replace("enabled: false", ""))

    printed["run"] = project.cli("run", "rca", "--entity", f"service={ORDERS}", "--now", NOW)
    for flag in ((), ("--markdown",), ("--json",)):
        printed[f"plan {flag}"] = project.cli("plan", "--base", "HEAD", "--from", stamp("10:00"), *flag)
    printed["state"] = project.cli("state", "push", exit_code=1)
    printed["comment"] = project.cli("comment", project.root / "orders.txt")
    printed["demo"] = project.cli("demo", f"orders.txt/{ORDERS}", exit_code=None)

    assert {command: found for command, result in printed.items() if (found := obeyed(result.output))} == {}
    assert [command for command, result in printed.items() if not re.search(r"error\\?]one", result.output)] == []


def test_a_log_line_mentions_nobody_in_slack_or_on_github(project, hook, github):
    slack, _, issue = notifying(github)
    watch(project, notify=[slack, issue])
    project.log("10:02", "10:10", 20, level="error", service=MENTIONS, message=f"`` ` {MENTIONS}\n```\n{MENTIONS}")

    project.tick("10:10")

    [message], [opened] = hook.requests, github.issues.values()
    assert "channel" in message.json["text"] and not re.search("<[!@]", json.dumps(message.json))
    prose = [
        token.content
        for block in MarkdownIt().parse(opened["body"])
        for token in block.children or ()
        if token.type == "text"
    ]
    assert "octocat" in opened["body"] and not re.search(r"@\w", "".join(prose))
