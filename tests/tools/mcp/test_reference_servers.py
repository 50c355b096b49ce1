"""The protocol's own servers and conformance suite."""

import http.server
import json
import os
import shlex
import subprocess
import sys
import threading
import webbrowser
from contextlib import contextmanager, nullcontext

import httpx
import pytest
from mcp.client.oauth import OAuthError

from chatdesk.chat.attachments.pictures import header_of
from chatdesk.tools.mcp import connection, failures, sign_in
from chatdesk.tools.mcp.config import Server, ServerError
from chatdesk.tools.mcp.offers import State
from tests.support.mcp_servers import eventually, everything_on_the_web, node_command


def program(name, *arguments):
    command, *args = node_command(name, *arguments)
    return Server("sample", command, tuple(args))


def test_everything_gives_tools_pictures_prompts_and_resources(mcp):
    mcp.add(program("mcp-server-everything", "stdio"))
    assert "5" in mcp.call("get-sum", a=2, b=3).text
    assert mcp.call("get-sum", a="two").is_error
    assert header_of(mcp.call("get-tiny-image").pictures[0].data).width == 20  # Its colour profile is damaged.
    offers = {offer.name: offer for offer in mcp.servers.offers("sample").result()}
    assert "Lisbon" in mcp.servers.fetch("sample", offers["args-prompt"], {"city": "Lisbon"}).result().text
    template = next(offer for offer in offers.values() if offer.uri and offer.blanks)
    ((_, content),) = mcp.servers.fetch("sample", template, {template.blanks[0].name: "7"}).result().files
    assert b"Resource 7" in content


def test_the_filesystem_server_reads_its_folder(mcp, tmp_path):
    (note := tmp_path / "note.txt").write_text("Take the 28.")
    mcp.add(program("mcp-server-filesystem", str(tmp_path)))
    assert mcp.call("read_text_file", path=str(note)).text == "Take the 28."


def test_streamable_http_outlives_a_restart_of_the_server(mcp):
    with everything_on_the_web("streamableHttp") as port:
        mcp.add(Server("sample", url=f"http://127.0.0.1:{port}/mcp"))
        assert "one" in mcp.call("echo", message="one").text
    with everything_on_the_web("streamableHttp", port):
        assert "two" in mcp.call("echo", message="two").text
    with pytest.raises(ServerError, match="reach"):
        mcp.list()


def test_sse_whether_or_not_the_json_says_so(mcp):
    with everything_on_the_web("sse") as port:
        for transport in ("sse", "http"):
            mcp.add(Server("sample", url=f"http://127.0.0.1:{port}/sse", transport=transport))
            assert transport in mcp.call("echo", message=transport).text


@contextmanager
def refusing(status):
    """Gives its address, and the path and headers of each request."""
    seen = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            seen.append((self.path, self.headers))
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_error(status)

        do_GET = do_CONNECT = do_POST

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()


@pytest.mark.parametrize(("status", "header"), [(401, "Authorization"), (401, "X-Key"), (404, "X-Key"), (500, "X-Key")])
def test_headers_are_sent_and_a_refusal_is_named(mcp, monkeypatch, status, header):
    monkeypatch.setenv("SAMPLE_TOKEN", "hunter2")
    with refusing(status) as (address, seen):
        mcp.add(Server("sample", url=f"{address}/mcp?key=hunter2", headers={header: "Bearer ${env:SAMPLE_TOKEN}"}))
        with pytest.raises(ServerError, match=f"HTTP {status}") as failure:
            mcp.list()
    assert seen[0][1][header] == "Bearer hunter2" and "hunter2" not in str(failure.value)


def test_the_proxy_and_certificate_settings_apply(mcp, monkeypatch, tmp_path):
    with refusing(403) as (proxy, seen):
        for name in ("https_proxy", "http_proxy"):
            monkeypatch.setenv(name, proxy)
        monkeypatch.setenv("no_proxy", "nothing.invalid")
        mcp.add(Server("sample", url="https://tools.invalid/mcp"))
        with pytest.raises(ServerError, match="proxy"):
            mcp.list()
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "absent.pem"))
        with pytest.raises(ServerError, match="REQUESTS_CA_BUNDLE"):
            mcp.list()
    assert [path for path, _ in seen] == ["tools.invalid:443"]


def test_plain_http_across_the_internet_needs_consent(mcp, monkeypatch):
    """Our own server stands in for a public one."""

    async def never(_host):
        return False

    monkeypatch.setattr(connection, "may_be_public_plain_http", lambda _url: True)
    monkeypatch.setattr(connection, "leads_to_private", never)
    with refusing(500) as (address, seen):
        for is_allowed, words in ((False, "unencrypted"), (True, "HTTP 500")):
            mcp.add(Server("sample", url=address, allows_plain_http=is_allowed))
            with pytest.raises(ServerError, match=words):
                mcp.list()
            assert bool(seen) == is_allowed


def test_a_port_that_is_taken_is_not_blamed_on_the_servers_settings():
    error = OAuthError("Could not listen for the callback on 127.0.0.1:33418", reason="port_unavailable")
    said = failures.explain(error, Server("sample", url="https://example.com/mcp"), 0)
    assert "33418" in said and "Another program" in said and "headers" not in said


# The suite starts a command for each scenario. This one hands the address to the test, which has the SDK loaded.
RELAY = 'printf "%s\\n%s" "$2" "$MCP_CONFORMANCE_CONTEXT" >"$1/part"; mv "$1/part" "$1/order"; read end <"$1/done"'
SCENARIOS = """
    initialize tools_call sse-retry auth/metadata-default auth/scope-step-up auth/scope-retry-limit
    auth/token-endpoint-auth-basic auth/pre-registration auth/resource-mismatch
    auth/2025-03-26-oauth-metadata-backcompat elicitation-sep1034-client-defaults
""".split()  # noqa: SIM905
REFUSED = ("auth/scope-retry-limit", "auth/resource-mismatch")


@pytest.mark.skipif(sys.platform == "win32", reason="It uses sh")
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_conformance(mcp, scenario, tmp_path, vault_home, monkeypatch):
    visits, pages = [], []

    def browse(url):
        visits.append(url)
        pages.append(httpx.get(url, follow_redirects=True, trust_env=False))
        return pages[-1].is_success

    monkeypatch.setattr(webbrowser, "open", browse)
    # Linux may give the real address's port to any other test's connection.
    monkeypatch.setattr(sign_in, "REDIRECT_ADDRESS", "http://127.0.0.1:0/by-hand")
    (tmp_path / "relay.sh").write_text(RELAY)
    os.mkfifo(tmp_path / "done")
    relay = shlex.join(["sh", str(tmp_path / "relay.sh"), str(tmp_path)])
    command = node_command("conformance", "client", "--command", relay, "--scenario", scenario, "--timeout", "120000")
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as suite:
        eventually(lambda: (tmp_path / "order").exists() or suite.poll() is not None)
        assert suite.poll() is None, suite.stdout.read()
        try:
            url, context = (tmp_path / "order").read_text().split("\n")
            given = json.loads(context or "{}")
            client = {name: given.get(name, "") for name in ("client_id", "client_secret")}
            mcp.add(Server("sample", url=url, **client))
            with pytest.raises(ServerError) if scenario in REFUSED else nullcontext():
                for name in mcp.list():
                    assert not mcp.call(name, a=2, b=3).is_error
            if scenario == "auth/pre-registration":
                assert eventually(lambda: pages)[0].url.path == "/by-hand"
            if scenario == "auth/metadata-default":
                assert mcp.servers.restart("sample").result()[0].state is State.RUNNING and len(visits) == 1
                assert not any(b"test-token" in file.read_bytes() for file in vault_home.rglob("*") if file.is_file())
                assert mcp.status().has_sign_in
                mcp.servers.sign_out("sample").result()
                assert not mcp.status().has_sign_in
        finally:
            mcp.servers.stop("sample").result()
            (tmp_path / "done").write_text("\n")
            report = suite.communicate()[0]
    assert suite.returncode == 0 and "OVERALL: PASSED" in report, report
