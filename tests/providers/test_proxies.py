"""Every proxy is on loopback and passes nothing on. Desktop settings are files in the test's own folder."""

import asyncio
import socket
import sys

import pytest

from chatdesk.providers.errors import UnreachableError
from chatdesk.providers.http import proxies
from chatdesk.providers.http.desktop_proxy import DesktopProxy, from_macos, from_windows
from chatdesk.providers.http.endpoint import Endpoint
from tests.support.parts import require_program
from tests.support.scripted_server_raw import http

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="The desktops of Linux")


@pytest.fixture(autouse=True)
def _no_setting(monkeypatch, tmp_path):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(tmp_path / "system"))
    monkeypatch.setenv("GSETTINGS_BACKEND", "keyfile")
    proxies.desktop_proxy.cache_clear()
    yield
    proxies.desktop_proxy.cache_clear()


@pytest.fixture
def far(other_server, monkeypatch):
    """A server on loopback that is taken for another computer."""
    monkeypatch.setattr(proxies, "is_loopback", lambda _: False)
    return other_server


def through(*urls):
    return [proxies.route_to(url).proxy for url in urls]


def ask(url):
    return asyncio.run(Endpoint("Far", url).ask("/models"))


@on_linux
def test_gnomes_setting_and_its_exceptions(tmp_path, monkeypatch):
    require_program("gsettings")
    monkeypatch.setenv("XDG_CURRENT_DESKTOP", "ubuntu:GNOME")
    (tmp_path / "glib-2.0/settings").mkdir(parents=True)
    (tmp_path / "glib-2.0/settings/keyfile").write_text(
        "[system/proxy]\nmode='manual'\nignore-hosts=['*.corp.example', '10.0.0.0/8', 'one.example:8443']\n"
        "[system/proxy/http]\nhost='proxy.example'\nport=3128\nuse-authentication=true\n"
        "authentication-user='me'\nauthentication-password=\"it's@\"\n"
    )
    proxy = "http://me:it%27s%40@proxy.example:3128"
    assert through("https://a.example", "http://one.example", "https://notcorp.example") == [proxy] * 3
    assert not any(through("https://a.corp.example", "http://10.1.1.1", "https://one.example:8443", "http://[::1]"))
    monkeypatch.setenv("no_proxy", "a.example")
    monkeypatch.setenv("http_proxy", "other.example:1")
    assert through("https://a.example", "https://b.example", "http://b.example") == [
        None,
        proxy,
        "http://other.example:1",
    ]


@on_linux
@pytest.mark.parametrize(
    ("more", "routes"),
    [
        ("", ["http://proxy.example:3128", "socks5://socks.example:1080", None]),
        ("ReversedException=true", [None, None, "http://proxy.example:3128"]),
        ("ProxyType=0", [None, None, None]),
    ],
)
def test_kdes_setting_and_its_exceptions(tmp_path, monkeypatch, more, routes):
    monkeypatch.setenv("XDG_CURRENT_DESKTOP", "KDE")
    (tmp_path / "kioslaverc").write_text(
        "ProxyUrlDisplayFlags=15\n\n[Proxy Settings]\nNoProxyFor=.corp.example,box\nProxyType=1\nhttpProxy=\n"
        f"httpsProxy[$e]=http://proxy.example 3128\nsocksProxy=socks://socks.example 1080\n{more}\n"
    )
    assert through("https://a.example", "http://a.example", "https://a.corp.example") == routes


MACOS = """<dictionary> {
  ExceptionsList : <array> {
    0 : *.corp.example
    1 : 169.254/16
  }
  ExcludeSimpleHostnames : 1
  HTTPEnable : 0
  HTTPSEnable : 1
  HTTPSPort : 3128
  HTTPSProxy : proxy.example
  SOCKSEnable : 1
  SOCKSPort : 1080
  SOCKSProxy : socks.example
}"""
WINDOWS = {
    "ProxyEnable": 1,
    "ProxyServer": "https=proxy.example:3128;socks=socks.example:1080",
    "ProxyOverride": "*.corp.example;169.254.*;<local>",
}


@pytest.mark.parametrize("setting", [from_macos(MACOS), from_windows(WINDOWS)])
def test_the_settings_of_macos_and_windows(setting, monkeypatch):
    monkeypatch.setattr(proxies, "read_desktop_proxy", lambda: setting)
    assert through("https://a.example", "http://a.example") == [
        "http://proxy.example:3128",
        "socks5://socks.example:1080",
    ]
    assert not any(through("https://a.corp.example", "http://169.254.3.4", "http://box:1"))
    assert not from_windows(WINDOWS | {"ProxyEnable": 0}).proxies


@on_linux
def test_a_request_goes_through_the_desktops_proxy(tmp_path, monkeypatch, raw_server, far):
    monkeypatch.setenv("XDG_CURRENT_DESKTOP", "KDE")
    (tmp_path / "kioslaverc").write_text(f"[Proxy Settings]\nProxyType=1\nhttpProxy=127.0.0.1 {raw_server.port}")
    raw_server.routes[f"{far.root}/models"] = http(200, {"by": "proxy"})
    assert ask(far.root) == {"by": "proxy"} and far.seen == []


def test_a_script_is_not_run_and_a_failure_says_so(monkeypatch, far):
    monkeypatch.setattr(proxies, "read_desktop_proxy", lambda: DesktopProxy(has_script=True))
    far.routes["/models"] = http(200, {"by": "itself"})
    assert ask(far.root) == {"by": "itself"}
    far.close()
    with pytest.raises(UnreachableError, match=r"script \(PAC\).*HTTPS_PROXY"):
        ask(far.root)


@pytest.mark.parametrize(
    ("kind", "scheme", "answers", "words"),
    [
        ("http", "http", [http(407)], "needs a name and password"),
        ("http", "https", [http(407)], "needs a name and password"),
        ("http", "https", [http(403)], r"could not connect to 127.*HTTP 403"),
        ("socks5", "https", [b"\5\xff"], "needs a name and password"),
        ("socks5h", "http", [b"\5\2", b"\1\1"], "needs a name and password"),
        ("socks", "https", [b"\5\2", b"\1\0", b"\5\5\0\1\0\0\0\0\0\0"], "could not connect to 127"),
        ("socks5", "https", [http(400)], "did not answer as a SOCKS5 proxy"),
        ("socks5", "https", [b""], "did not answer as a SOCKS5 proxy"),
        ("socks5", "https", [b"", b""], "did not answer as a SOCKS5 proxy"),
    ],
)
def test_a_proxys_failure_is_named(monkeypatch, far, kind, scheme, answers, words):
    if answers == [b"", b""]:  # It stays silent.
        monkeypatch.setattr(proxies, "SOCKS_SECONDS", 0.05)

    serving = []

    async def serve(reader, writer):
        serving.append(asyncio.current_task())
        try:
            for answer in answers:
                await reader.read(4096)
                writer.write(answer)
        finally:
            writer.close()

    async def fail():
        async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
            place = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
            monkeypatch.setenv("all_proxy", f"{kind}://me:hunter2@{place}")
            with pytest.raises(UnreachableError, match=f"^The proxy at {place} .*{words}") as raised:
                await Endpoint("Far", f"{scheme}://127.0.0.1:{far.port}").ask("/models")
            assert "hunter2" not in str(raised.value)
            await asyncio.gather(*serving)

    asyncio.run(fail())


@pytest.mark.parametrize("kind", ["http", "socks5"])
def test_a_proxy_that_is_down_is_named(monkeypatch, far, kind):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("all_proxy", f"{kind}://127.0.0.1:{unused.getsockname()[1]}")
        with pytest.raises(UnreachableError, match=r"The proxy at .* cannot be reached"):
            ask(far.root)
