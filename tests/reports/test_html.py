import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from contrail.reports import Depth
from tests.reports.hostile import LOGO, hostile_case, markup
from tests.reports.samples import as_page

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--no-proxy-server"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
)


@pytest.fixture
def server():
    """The address of a loopback server, and the paths that were asked of it."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(204)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{listening.server_port}", asked
        listening.shutdown()


def in_chromium(path):
    command = [CHROMIUM, *FLAGS, f"--user-data-dir={path.with_suffix('.profile')}", "--dump-dom", path.as_uri()]
    return subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()


def test_markup_stays_text(evidence, tmp_path, server):
    address, _ = server
    with hostile_case(evidence, address) as case:
        page = as_page(case, tmp_path, detail=Depth.OUTPUT)
    tags = [tag for tag, _ in page.tags]
    assert not {"script", "img", "iframe", "link", "svg", "object", "form", "base"} & set(tags)
    assert tags.count("style") == 1
    assert not [name for _, attributes in page.tags for name in attributes if name.startswith("on") or name == "src"]
    assert all(href.startswith("#") for href in page.values("href"))
    assert page.values("content")[0].startswith("default-src 'none';")
    assert all(line in page.card("1  User") for line in markup(address).split("\n"))


def test_a_logo_is_inside_the_file(demo_case, tmp_path):
    (tmp_path / "logo.png").write_bytes(LOGO)
    (source,) = as_page(demo_case, tmp_path, logo=tmp_path / "logo.png").values("src")
    assert source.startswith("data:image/png;base64,")


@pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")
def test_in_a_browser_nothing_runs_and_nothing_is_requested(evidence, tmp_path, server):
    address, asked = server
    with hostile_case(evidence, address) as case:
        html = as_page(case, tmp_path, detail=Depth.OUTPUT).html
    # Live markup, put in by hand, tests the policy as a second defence; without the policy, it tests this test.
    live = html.replace("</main>", f'<img src="{address}/live"><script>document.title="RAN"</script></main>')
    (tmp_path / "live.html").write_text(live, encoding="utf-8")
    (tmp_path / "open.html").write_text(live.replace("Content-Security-Policy", "none"), encoding="utf-8")

    assert "<title>Examination report" in in_chromium(tmp_path / "live.html")
    assert asked == []
    assert "<title>RAN</title>" in in_chromium(tmp_path / "open.html")
    assert asked == ["/live"]
