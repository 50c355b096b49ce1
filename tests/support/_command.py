"""Runs the chatdesk command as a user's script would."""

import json
import os
import subprocess
import sys

from tests.support._processes import end

PASSPHRASE = "a passphrase for tests"


class Chatdesk:
    """`env` is added to the environment of every run, where a value of None removes a variable.

    It starts with a passphrase. `program` and `base_env` point it at an installed chatdesk instead of this checkout's.
    """

    def __init__(self, program=(sys.executable, "-m", "chatdesk"), base_env=None, cwd=None):
        self.program = [str(word) for word in program]
        self.env = {"CHATDESK_PASSPHRASE": PASSPHRASE}
        self._base_env = base_env
        self._cwd = cwd
        self._started = []

    def __call__(self, *arguments, input=None, env=None, check=True):
        """The finished process, with its output as text. With `check`, anything but success fails the test."""
        feeding = {"stdin": subprocess.DEVNULL} if input is None else {"input": input}
        options = {"capture_output": True, "encoding": "utf-8", "timeout": 280, **feeding}
        result = subprocess.run([*self.program, *map(str, arguments)], **self._options(env), **options)
        assert "Traceback (most recent call last)" not in result.stderr, result.stderr
        assert not check or result.returncode == 0, f"{arguments} exited {result.returncode}:\n{result.stderr}"
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def start(self, *arguments, env=None, program=None, **options):
        """A running process, ended with the test. `options` go to Popen."""
        options = {"stdin": subprocess.DEVNULL, **self._options(env), **options}
        self._started.append(subprocess.Popen([*(program or self.program), *map(str, arguments)], **options))
        return self._started[-1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            end(process)

    def _options(self, env):
        merged = {**(os.environ if self._base_env is None else self._base_env), **self.env, **(env or {})}
        # A session of its own, so that it cannot ask on the terminal of whoever runs the tests.
        values = {name: str(value) for name, value in merged.items() if value is not None}
        return {"env": values, "cwd": self._cwd, "start_new_session": True}
