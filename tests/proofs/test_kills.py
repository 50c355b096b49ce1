import subprocess
import sys

import pytest

from tests.support.parts import PROJECT
from tests.support.proofs import scale


@pytest.mark.skipif(sys.platform == "win32", reason="Needs fork and SIGKILL")
def test_no_acknowledged_message_is_lost_when_writers_are_killed(tmp_path):
    kills = scale(100, 1000)
    command = [sys.executable, "-m", "tests.support._killing", str(tmp_path), str(kills)]
    result = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True, check=False)
    print(result.stdout)
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith(f"{kills} kills")
