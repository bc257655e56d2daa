"""Record the example's logs: python scripts/record_example.py catalog/logs

Runs a small shop behind a real nginx and on a real PostgreSQL, all on loopback, for 40 minutes, and breaks it
three times. Needs nginx, initdb, postgres and psql on PATH. The dates in catalog/README.md and catalog/evals/
belong to one recording, so change them after making another.
"""

import argparse
import gzip
import http.client
import json
import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime
from pathlib import Path

MINUTES = 40
SLOT_MINUTES = 5
RELEASES = {"storefront": "5.1.2", "search": "1.8.3", "orders": "3.0.7", "checkout": "2.3.1"}
REQUESTS_PER_MINUTE = {
    ("storefront", "/products"): 70,
    ("storefront", "/wishlist"): 2,  # An old link: the 404s of any healthy site.
    ("search", "/search"): 35,
    ("orders", "/orders"): 20,
    ("checkout", "/cart"): 25,
    ("checkout", "/pay"): 15,
}
SCHEMA = """
CREATE TABLE products AS SELECT n AS id, 'product ' || n AS name, n % 90 + 9 AS price FROM generate_series(1, 5000) n;
CREATE TABLE carts AS SELECT n AS id, n AS product_id, n % 3 + 1 AS quantity FROM generate_series(1, 5000) n;
CREATE TABLE orders AS SELECT n AS id, n % 200000 AS customer_id, n % 400 AS total FROM generate_series(1, 4000000) n;
CREATE INDEX ON products (id);
CREATE INDEX ON carts (id);
CREATE INDEX orders_customer_id_idx ON orders (customer_id);
ALTER TABLE orders OWNER TO orders;
GRANT SELECT ON products, carts, orders TO PUBLIC;
VACUUM ANALYZE;
CHECKPOINT;
"""
POSTGRES = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "log_line_prefix": "%m [%p] %q%u@%d ",  # Debian's.
    "log_min_duration_statement": "100ms",
    "log_statement": "ddl",
    "log_timezone": "UTC",
    "max_parallel_workers_per_gather": "0",
    "jit": "off",
}
NGINX = """
daemon off;
pid nginx.pid;
error_log nginx-error.log warn;
events {}
http {
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    log_format json escape=json '{"time":"$time_iso8601","service":"$server_name","message":"$request",'
                                '"status":$status,"bytes":$body_bytes_sent,"request_time":$request_time}';
    access_log nginx-access.jsonl json;
    include servers/*;
}
"""
SERVER = (
    "server {{ listen 127.0.0.1:{front}; server_name {name}; location / {{ proxy_pass http://127.0.0.1:{port}; }} }}"
)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Shop:
    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        self.front = free_port()
        self.services = {}
        self.nginx = None

    def start(self, *command, **options):
        process = self.stack.enter_context(subprocess.Popen(command, cwd=self.folder, text=True, **options))
        self.stack.callback(process.terminate)
        return process

    def open(self):
        os.environ.update(PGHOST="127.0.0.1", PGPORT=str(free_port()), PGDATABASE="shop", TZ="UTC")
        owner = "postgres" if os.geteuid() == 0 else None  # PostgreSQL will not run as root.
        if owner:
            shutil.chown(self.folder, owner)
        initdb = ["initdb", "-D", "data", "-U", "postgres", "-A", "trust", "--no-locale", "--no-sync"]
        subprocess.run(initdb, cwd=self.folder, user=owner, check=True, stdout=subprocess.DEVNULL)
        log = self.stack.enter_context((self.folder / "postgresql.log").open("a"))
        settings = [f"--{name}={value}" for name, value in POSTGRES.items()]
        self.start("postgres", "-D", "data", *settings, user=owner, stderr=log)
        while subprocess.run(["pg_isready", "-q", "-U", "postgres", "-d", "postgres"]).returncode:
            time.sleep(0.5)
        roles = "".join(f"CREATE ROLE {name} LOGIN;" for name in [*RELEASES, "reports"])
        self.sql("postgres", f"CREATE DATABASE shop; {roles}", database="postgres")
        self.sql("postgres", SCHEMA)
        (self.folder / "servers").mkdir()
        (self.folder / "nginx.conf").write_text(NGINX)
        for name, version in RELEASES.items():
            self.deploy(name, version, "first release")
        self.nginx = self.start("nginx", "-p", str(self.folder), "-c", "nginx.conf", "-e", "nginx-error.log")

    def sql(self, user, statements, database="shop"):
        psql = ["psql", "-qX", "-v", "ON_ERROR_STOP=1", "-U", user, database]
        subprocess.run(psql, input=statements, text=True, check=True, stdout=subprocess.DEVNULL)

    def deploy(self, name, version, title):
        """Start the release beside the old one, and move traffic over only if it comes up."""
        port = free_port()
        program = Path(__file__).resolve().with_name("example_service.py")
        with tempfile.TemporaryFile("w+") as errors:
            new = self.start(sys.executable, program, name, version, str(port), stdout=subprocess.PIPE, stderr=errors)
            if not new.stdout.readline():
                errors.seek(0)
                reason = f"exited with code {new.wait()} on start: {errors.readlines()[-1].strip()}"
                self.log_deploy(name, version, "failed", f"deploy of {name} {version} failed ({title}): {reason}")
                return
        (self.folder / "servers" / name).write_text(SERVER.format(front=self.front, name=name, port=port))
        old, self.services[name] = self.services.get(name), new
        if old:
            subprocess.run(["kill", "-HUP", str(self.nginx.pid)], check=True)
            self.log_deploy(name, version, "success", f"deployed {name} {version} ({title})")
            time.sleep(5)  # Lets nginx's old workers finish.
            old.terminate()

    def log_deploy(self, name, version, status, message):
        now = datetime.now(UTC).isoformat(timespec="seconds")
        with (self.folder / "deploys.jsonl").open("a") as log:
            event = {"time": now, "service": name, "version": version, "status": status, "message": message}
            print(json.dumps(event), file=log)

    def request(self, name, path):
        connection = http.client.HTTPConnection("127.0.0.1", self.front, timeout=5)
        with closing(connection), suppress(TimeoutError):  # A shopper who gives up is a 499 in nginx's log.
            connection.request("GET", path, headers={"Host": name})
            connection.getresponse().read()


def story(shop):
    """What happens, as (minute, function, arguments)."""
    yield 6.5, shop.deploy, ("storefront", "5.1.3", "larger product photos")
    yield 16.2, shop.deploy, ("checkout", "2.4.0", "discount codes")
    yield 22.5, shop.deploy, ("checkout", "2.3.1", "roll back")
    yield 26.3, shop.sql, ("orders", "DROP INDEX orders_customer_id_idx")
    yield 36.4, shop.deploy, ("search", "1.9.0", "synonyms")
    for minute in range(MINUTES):  # Always slow, and no incident.
        yield minute + 0.5, shop.sql, ("reports", "SELECT count(*), sum(total) FROM orders WHERE total > 100")
    chance = random.Random(1)
    for (name, route), rate in REQUESTS_PER_MINUTE.items():
        minute = 0
        while (minute := minute + chance.expovariate(rate)) < MINUTES:
            yield minute, shop.request, (name, f"{route}/{chance.randint(1, 5000)}")


def record(output, seconds_per_minute):
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack, ThreadPoolExecutor(16) as pool:
        shop = Shop(Path(scratch), stack)
        shop.open()
        slot = SLOT_MINUTES * seconds_per_minute
        start = (time.time() + 2) // slot * slot + slot
        print(f"Recording in {scratch} from {datetime.fromtimestamp(start, UTC)}", flush=True)
        time.sleep(start - time.time())
        os.truncate(shop.folder / "postgresql.log", 0)  # Setting up is no part of the story.
        steps = []
        for minute, function, arguments in sorted(story(shop), key=lambda step: step[0]):
            time.sleep(max(0, start + minute * seconds_per_minute - time.time()))
            steps.append(pool.submit(function, *arguments))
        for step in steps:
            step.result()
        output.mkdir(parents=True, exist_ok=True)
        shutil.copy(shop.folder / "deploys.jsonl", output)
        for name in ("nginx-access.jsonl", "nginx-error.log", "postgresql.log"):
            (output / f"{name}.gz").write_bytes(gzip.compress((shop.folder / name).read_bytes(), mtime=0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--seconds-per-minute", type=float, default=60, help="less than 60 to try the script out")
    record(**vars(parser.parse_args()))
