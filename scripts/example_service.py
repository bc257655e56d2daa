"""One service of the shop that record_example.py runs: example_service.py NAME VERSION PORT.

Two releases are broken on purpose. Nothing here writes a log line: nginx and PostgreSQL do that.
"""

import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

NAME, VERSION, PORT = sys.argv[1:]
QUERIES = {
    "/products": "SELECT name, price FROM products WHERE id = {id}",
    "/search": "SELECT id, name FROM products WHERE name LIKE 'product {id}%' LIMIT 10",
    "/orders": "SELECT id, total FROM orders WHERE customer_id = {id} ORDER BY total DESC LIMIT 20",
    "/cart": "SELECT product_id, quantity FROM carts WHERE id = {id}",
    "/pay": "SELECT quantity FROM carts WHERE id = {id}",
}

if (NAME, VERSION) == ("checkout", "2.4.0"):  # Shipped without its migration.
    QUERIES["/pay"] = "SELECT quantity, discount_code FROM carts WHERE id = {id}"
if (NAME, VERSION) == ("search", "1.9.0"):  # Needs a setting that nobody made.
    SYNONYMS = os.environ["SYNONYMS_FILE"]

database = subprocess.Popen(["psql", "-qAtX", "-U", NAME], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def query(sql):
    print(f"{sql};\n\\echo failed :ERROR", file=database.stdin, flush=True)
    rows = []
    while not (row := database.stdout.readline()).startswith("failed"):
        rows.append(row)
    if row.strip() == "failed true":
        raise RuntimeError(sql)  # Unhandled, so the connection drops and nginx answers 502.
    return "".join(rows)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        route, _, number = self.path.rpartition("/")
        body = query(QUERIES[route].format(id=int(number))) if route in QUERIES else ""
        self.send_response(200 if route in QUERIES else 404)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


with HTTPServer(("127.0.0.1", int(PORT)), Handler) as server:
    print("ready", flush=True)
    server.serve_forever()
