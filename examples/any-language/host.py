"""An application that uses cronqueue with nothing but Python's standard library.

GET  /schedules   lists what should be scheduled: the source
POST /jobs        does a job: the webhook
POST /signups     stands for the application's own work, and enqueues a job
"""

import base64
import hashlib
import hmac
import json
import os
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

HOST = urlsplit(os.environ["HOST_URL"])
ENGINE_URL = os.environ.get("CRONQUEUE_URL", "http://127.0.0.1:4280")
ADMIN_TOKEN = os.environ["CRONQUEUE_ADMIN_TOKEN"]
SIGNING_KEY = base64.b64decode(os.environ["WEBHOOK_SECRET"].removeprefix("whsec_"))

# Stand-ins for the application's tables.
customers = {
    "1": {"name": "Budapest office", "zone": "Europe/Budapest", "active": True},
    "2": {"name": "Lisbon office", "zone": "Europe/Lisbon", "active": False},
}
done = set()


def schedules():
    """Deactivate a customer and its schedule is gone within a minute."""
    return [
        {"key": id, "tenant": id, "cron": "0 8 * * MON", "zone": c["zone"], "payload": {"name": c["name"]}}
        for id, c in customers.items()
        if c["active"]
    ]


def enqueue(job):
    request = urllib.request.Request(
        f"{ENGINE_URL}/api/v1/jobs",
        data=json.dumps(job).encode(),
        headers={"Authorization": f"Bearer {ADMIN_TOKEN}", "Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request, timeout=10) as response:
        return json.load(response)


def is_signed(headers, body):
    """Checks a Standard Webhooks signature, and refuses one that is over five minutes old."""
    message_id, timestamp = headers.get("webhook-id", ""), headers.get("webhook-timestamp", "")
    if not timestamp.isdecimal() or abs(time.time() - int(timestamp)) > 300:
        return False
    digest = hmac.digest(SIGNING_KEY, f"{message_id}.{timestamp}.".encode() + body, hashlib.sha256)
    expected = b"v1," + base64.b64encode(digest)
    return any(hmac.compare_digest(expected, given.encode()) for given in headers.get("webhook-signature", "").split())


def greet(job):
    # Delivery is at least once, so a job's id may come again.
    if job["id"] not in done:
        print(f"Hello, {job['payload']['name']}", flush=True)
        done.add(job["id"])
    return {"summary": f"Greeted {job['payload']['name']}"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/schedules":
            return self.reply(404, {"error": "not found"})
        if not is_signed(self.headers, b""):
            return self.reply(401, {"error": "bad signature"})
        self.reply(200, schedules())

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path == "/signups":
            name = json.loads(body)["name"]
            return self.reply(200, enqueue({"type": "greet", "payload": {"name": name}, "key": name}))
        if self.path != "/jobs":
            return self.reply(404, {"error": "not found"})
        if not is_signed(self.headers, body):
            return self.reply(401, {"error": "bad signature"})
        self.reply(200, greet(json.loads(body)))

    def reply(self, status, value):
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    server = ThreadingHTTPServer((HOST.hostname, HOST.port), Handler)
    print(f"Listening on {HOST.geturl()}", flush=True)
    server.serve_forever()
