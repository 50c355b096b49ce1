"""A real Ollama on a free loopback port, with the tiny model and a home of its own."""

import os
import socket
import subprocess
import time
from contextlib import suppress

import httpx
import psutil
import pytest

from tests.support.parts import require_program

OLLAMA_MODEL = "tiny:latest"
_MODELFILE = '''FROM {path}
PARAMETER num_thread 1
PARAMETER stop <|im_end|>
TEMPLATE """{{{{ range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
"""
'''


@pytest.fixture(scope="session")
def real_ollama(tiny_model_file, tmp_path_factory):
    """Its address. The model comes from a file, so it has no reason to call out; a dead proxy makes sure."""
    program = os.environ.get("CHATDESK_TEST_OLLAMA") or require_program("ollama")
    home = tmp_path_factory.mktemp("ollama")
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        address = f"127.0.0.1:{placeholder.getsockname()[1]}"
    (home / "Modelfile").write_text(_MODELFILE.format(path=tiny_model_file))
    with socket.socket() as dead_proxy:
        dead_proxy.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{dead_proxy.getsockname()[1]}"
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "HTTP_PROXY": proxy,
            "HTTPS_PROXY": proxy,
            "OLLAMA_HOST": address,
            "OLLAMA_NO_CLOUD": "1",
            "OLLAMA_CONTEXT_LENGTH": "512",
        }
        with (home / "log").open("wb") as log:
            server = psutil.Popen([program, "serve"], env=environment, stdout=log, stderr=log)
        try:
            _wait_for(f"http://{address}/api/version", server, home / "log")
            subprocess.run(
                [program, "create", OLLAMA_MODEL], cwd=home, env=environment, check=True, capture_output=True
            )
            yield f"http://{address}"
        finally:
            with suppress(psutil.NoSuchProcess):
                for process in [*server.children(recursive=True), server]:
                    process.kill()
            server.communicate()


def _wait_for(url, server, log):
    while server.poll() is None:
        with suppress(httpx.TransportError):
            httpx.get(url, trust_env=False, timeout=60)
            return
        time.sleep(0.05)
    pytest.fail(f"Ollama did not start:\n{log.read_text()}")
