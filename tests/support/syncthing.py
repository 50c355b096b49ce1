"""A real Syncthing that can reach nothing but its one peer on loopback."""

import os
import re
import signal
import socket
import subprocess

from tests.support.parts import require_program

_CONFIG = """<configuration version="36">
<folder id="chats" path="{folder}" type="sendreceive" rescanIntervalS="2" fsWatcherEnabled="false">
  <device id="{own}"/><device id="{peer}"/><minDiskFree unit="%">0</minDiskFree><pullerPauseS>1</pullerPauseS>
</folder>
<device id="{own}"><address>tcp://127.0.0.1:{port}</address></device>
<device id="{peer}"><address>tcp://127.0.0.1:{peer_port}</address></device>
<gui enabled="false"><address>127.0.0.1:0</address></gui>
<options>
  <listenAddress>tcp://127.0.0.1:{port}</listenAddress>
  <globalAnnounceEnabled>false</globalAnnounceEnabled><localAnnounceEnabled>false</localAnnounceEnabled>
  <relaysEnabled>false</relaysEnabled><natEnabled>false</natEnabled><stunKeepaliveStartS>0</stunKeepaliveStartS>
  <announceLANAddresses>false</announceLANAddresses><autoUpgradeIntervalH>0</autoUpgradeIntervalH>
  <urAccepted>-1</urAccepted><crashReportingEnabled>false</crashReportingEnabled><startBrowser>false</startBrowser>
  <reconnectionIntervalS>5</reconnectionIntervalS><minHomeDiskFree unit="%">0</minHomeDiskFree>
</options>
</configuration>"""


class Syncthing:
    def __init__(self, root):
        self._program, self._home, self._process = require_program("syncthing"), root / "syncthing", None
        self.folder = root / "Sync"
        self.folder.mkdir(parents=True)
        # This only writes a key and a configuration, which `pair_with` replaces before the first start.
        generate = [self._program, "generate", f"--home={self._home}", "--no-default-folder", "--skip-port-probing"]
        subprocess.run(generate, check=True, capture_output=True)
        self.id = re.search(r'<device id="([^"]+)"', (self._home / "config.xml").read_text())[1]
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def pair_with(self, peer):
        config = _CONFIG.format(folder=self.folder, own=self.id, port=self.port, peer=peer.id, peer_port=peer.port)
        (self._home / "config.xml").write_text(config)

    def start(self):
        command = [self._program, "serve", f"--home={self._home}", "--no-browser", "--no-restart", "--no-upgrade"]
        with (self._home / "log").open("ab") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)

    def stop(self):
        if self._process:
            os.killpg(self._process.pid, signal.SIGTERM)
            self._process.wait()
        self._process = None
