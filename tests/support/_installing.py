"""Installing chatdesk with pip, away from the checkout."""

import subprocess

from tests.support._command import Chatdesk
from tests.support._main_job import do_the_main_job
from tests.support.parts import PROJECT


def run(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout.strip()


def try_the_installation(env, x_server, keyring, tiny_model_file):
    """`env` is a virtual environment that has chatdesk."""
    python = env / "bin" / "python"
    assert run(python, "-P", "-c", "import chatdesk; print(chatdesk.__file__)").startswith(str(env))
    assert not env.is_relative_to(PROJECT)
    with Chatdesk([env / "bin" / "chatdesk"], cwd=env.parent) as chatdesk:
        chatdesk("selftest")
    with Chatdesk([python, "-m", "chatdesk"], cwd=env.parent) as chatdesk:
        do_the_main_job(chatdesk, x_server, keyring, tiny_model_file)
