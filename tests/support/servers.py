"""Real servers, found on PATH and started on loopback only, with clustering and telemetry off."""

import json
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx

LOOPBACK = "127.0.0.1"
S3_KEYS = {"access_key": "dummy-access-key", "secret_key": "dummy-secret-key"}


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, f"{names[0]} is not on PATH; .ci/run installs it"
    return Path(found)


def free_ports(count):
    with ExitStack() as held:
        return [held.enter_context(socket.create_server((LOOPBACK, 0))).getsockname()[1] for _ in range(count)]


@contextmanager
def _folder():
    with tempfile.TemporaryDirectory(prefix="tares-server-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


@contextmanager
def _running(command, folder, ready, **options):
    log = folder / "server.log"
    with log.open("wb") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output, start_new_session=True, **options)
    try:
        deadline = time.monotonic() + 240
        while not _answers(ready):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()[-3000:]
            time.sleep(0.1)
        yield
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _answers(ready):
    try:
        return ready()
    except (httpx.TransportError, OSError):
        return False


@contextmanager
def alertmanager():
    address = f"{LOOPBACK}:{free_ports(1)[0]}"
    with _folder() as folder:
        (folder / "config.yml").write_text("{route: {receiver: nobody}, receivers: [{name: nobody}]}")
        command = [
            program("prometheus-alertmanager", "alertmanager"),
            "--config.file=config.yml",
            "--storage.path=data",
        ]
        command += [f"--web.listen-address={address}", "--cluster.listen-address="]
        with _running(command, folder, lambda: httpx.get(f"http://{address}/-/ready").is_success):
            yield f"http://{address}"


@contextmanager
def prometheus(open_metrics):
    """Scrapes nothing, and holds the given samples."""
    address = f"{LOOPBACK}:{free_ports(1)[0]}"
    with _folder() as folder:
        (folder / "config.yml").write_text("{}")
        (folder / "samples").write_text(open_metrics + "# EOF\n")
        backfill = [program("promtool"), "tsdb", "create-blocks-from", "openmetrics", "samples", "data"]
        subprocess.run(backfill, cwd=folder, check=True, capture_output=True)
        command = [program("prometheus"), "--config.file=config.yml", "--storage.tsdb.path=data"]
        command += [f"--web.listen-address={address}", "--storage.tsdb.retention.time=100y"]
        with _running(command, folder, lambda: httpx.get(f"http://{address}/-/ready").is_success):
            yield f"http://{address}"


@contextmanager
def seaweedfs():
    """Gives the S3 address, and a file system on it that holds an empty bucket, `logs`."""
    from pyarrow import fs

    parts = [f"-{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = dict(zip(parts, free_ports(len(parts)), strict=True))
    url = f"http://{LOOPBACK}:{ports['-s3.port']}"
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    files = fs.S3FileSystem(**S3_KEYS, region="us-east-1", endpoint_override=url, allow_bucket_creation=True)

    def ready():
        httpx.get(url)
        files.create_dir("logs")
        with files.open_output_stream("logs/ready") as stream:
            stream.write(b"ready")
        files.delete_file("logs/ready")
        return True

    with _folder() as folder:
        keys = {"accessKey": S3_KEYS["access_key"], "secretKey": S3_KEYS["secret_key"]}
        identity = {"name": "tests", "credentials": [keys], "actions": ["Admin", "Read", "List", "Write"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        command = [program("weed"), "server", "-dir=.", f"-ip={LOOPBACK}", f"-ip.bind={LOOPBACK}", "-master.peers=none"]
        command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=512", "-volume.max=50"]
        command += ["-volume.minFreeSpace=0", "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"]
        command += [f"-{part}.localSocket={folder / part}.sock" for part in ("filer", "s3")]
        with _running([*command, *(f"{flag}={port}" for flag, port in ports.items())], folder, ready):
            yield url, files


@contextmanager
def opensearch():
    launcher = program("opensearch")
    port, transport = free_ports(2)
    url = f"http://{LOOPBACK}:{port}"
    with _folder() as folder:
        # A copy, because it writes into its own installation.
        home = shutil.copytree(launcher.resolve().parents[1], folder / "home")
        settings = {
            "discovery.type": "single-node",
            "network.host": LOOPBACK,
            "http.port": port,
            "transport.port": transport,
            "cluster.routing.allocation.disk.threshold_enabled": False,
        }
        (home / "config/opensearch.yml").write_text(json.dumps(settings))
        java = launcher.with_name("java") if launcher.with_name("java").exists() else program("java")
        environment = {"PATH": os.environ["PATH"], "OPENSEARCH_JAVA_HOME": str(java.resolve().parents[1])}
        environment |= {"OPENSEARCH_JAVA_OPTS": "-XX:TieredStopAtLevel=1", "OPENSEARCH_TMPDIR": str(folder)}
        user = {}
        if os.geteuid() == 0:  # It refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in [folder, *folder.rglob("*")]:
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        health = f"{url}/_cluster/health?wait_for_status=green&timeout=1s"
        with _running([home / "bin/opensearch"], folder, lambda: httpx.get(health).is_success, env=environment, **user):
            yield url


def index_events(url, index, events, mappings=None):
    """Into a new index of three shards."""
    settings = {"number_of_shards": 3, "number_of_replicas": 0}
    httpx.put(f"{url}/{index}", json={"settings": settings, "mappings": mappings or {}}, timeout=120).raise_for_status()
    for start in range(0, len(events), 10_000):
        body = "".join(f'{{"index":{{}}}}\n{json.dumps(event)}\n' for event in events[start : start + 10_000])
        headers = {"Content-Type": "application/x-ndjson"}
        answer = httpx.post(f"{url}/{index}/_bulk?filter_path=errors", content=body, headers=headers, timeout=120)
        assert answer.json() == {"errors": False}
    httpx.post(f"{url}/{index}/_refresh", timeout=120).raise_for_status()
