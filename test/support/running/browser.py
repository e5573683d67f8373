"""Opens a page in headless Chromium, and waits for what it posts back."""

import functools
import http.server
import json
import os
import queue
import signal
import subprocess
import tempfile
import threading
from pathlib import Path

# Chromium's sandbox can't start as root or in most containers. Only loopback resolves.
FLAGS = (
    "--headless",
    "--no-sandbox",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-gpu-watchdog",
    "--enable-unsafe-webgpu",
    "--use-webgpu-adapter=swiftshader",
    "--enable-logging=stderr",
)
# Only to end a page that hangs.
PATIENCE_SECONDS = 600


class _Handler(http.server.SimpleHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()
        self.server.reports.put(json.loads(body))

    def log_message(self, *_):
        pass


def _wait_for_report(reports, browser, log):
    for _ in range(PATIENCE_SECONDS):
        try:
            return reports.get(timeout=1)
        except queue.Empty:
            if browser.poll() is not None or "Uncaught" in log.read_text(errors="replace"):
                break
    raise RuntimeError(f"the page posted nothing\n{log.read_text(errors='replace')[-3000:]}")


def visit(folder, page):
    """Serves `folder` on loopback, and gives the JSON that `page` posts."""
    handler = functools.partial(_Handler, directory=folder)
    with (
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
    ):
        server.reports = queue.Queue()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/{page}"
        log = Path(profile) / "log"
        with log.open("w") as output:
            browser = subprocess.Popen(
                ["chromium", *FLAGS, f"--user-data-dir={profile}", address],
                stdout=output,
                stderr=output,
                env={**os.environ, "HOME": profile},
                start_new_session=True,
            )
        try:
            return _wait_for_report(server.reports, browser, log)
        finally:
            if browser.poll() is None:
                os.killpg(browser.pid, signal.SIGKILL)
            browser.wait()
            server.shutdown()
