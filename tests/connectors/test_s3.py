import gzip
import json
import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import servers
from tests.support.project import stamp

pytestmark = pytest.mark.servers


@pytest.fixture(scope="module")
def store():
    with servers.seaweedfs() as (url, files):

        def put(key, content):
            with files.open_output_stream(f"logs/{key}", compression=None) as stream:
                stream.write(gzip.compress(content.encode()) if key.endswith(".gz") else content.encode())

        put("web/2027-01-02/03/broken.jsonl.gz", "no event in this hour is readable\n" * 20)
        put("web/2027-01-02/09/pod a.jsonl.gz", line("09:59", "before") + line("10:00:30", "strayed"))
        put("web/2027-01-02/10/pod-b.jsonl.gz", line("10:05", "during"))
        put("web/2027-01-02/10/notes.txt", "not a log")
        put("flat/deep/er/app.jsonl", line("10:01", "deep"))
        put("old/app.jsonl", line(datetime.now(UTC) - timedelta(minutes=1), "fresh"))
        put("old/broken.jsonl", "nothing here is readable\n" * 20)
        yield url


def line(clock, message):
    return json.dumps({"time": stamp(clock), "message": message}) + "\n"


@pytest.fixture
def bucket(source, store):
    return lambda path, **settings: source(type="file", path=f"s3://logs/{path}", s3_endpoint=store, **settings)


@pytest.mark.parametrize("path", ["web/{date}/{hour}/*.jsonl.gz", "web/%Y-%m-%d/%H/*.gz"])
def test_only_the_windows_own_hours_are_read(bucket, path):
    events = bucket(path, labels={"pod": {"path": r"/(pod.\w)\."}}).events()
    assert [(event["message"], event["labels"]["pod"]) for event in events] == [
        ("strayed", "pod a"),
        ("during", "pod-b"),
    ]


@pytest.mark.parametrize("path", ["flat/**/*.jsonl", "flat/", "flat/*/er/app.jsonl", "flat/deep/er/app.jsonl"])
def test_globs_folders_and_single_objects(bucket, path):
    assert [event["message"] for event in bucket(path).events()] == ["deep"]


def test_an_object_written_long_before_the_window_is_not_downloaded(bucket, monkeypatch):
    now = datetime.now(UTC)
    later = now + timedelta(hours=3)
    monkeypatch.setattr(time, "time", later.timestamp)

    assert [event["message"] for event in bucket("old/app*").events(now - timedelta(minutes=30), now)] == ["fresh"]
    assert bucket("old/*").events(later - timedelta(minutes=10), later) == []


def test_an_empty_hour_is_quiet_but_a_path_that_never_matched_fails(bucket):
    assert bucket("web/{date}/{hour}/*.gz").events("15:20", "15:30") == []
    assert "no object matches s3://logs/web/{date}/{hour}/*.zst" in bucket("web/{date}/{hour}/*.zst").failure()


def test_wrong_keys_fail_the_source(bucket, monkeypatch):
    monkeypatch.setenv("OTHER_SECRET", "not-the-secret-key")
    failure = bucket("flat/", secret_key_env="OTHER_SECRET").failure()
    assert "cannot read from S3" in failure and "not-the-secret-key" not in failure
