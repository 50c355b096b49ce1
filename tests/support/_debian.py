"""A clean, minimal Debian in a folder, entered with chroot. It needs root."""

import os
import shutil
import ssl
import subprocess
import tempfile
from pathlib import Path

from tests.support.parts import cache_folder, require_program

SUITE = "bookworm"
# D-Bus admits only users that this computer knows, so the id is that of its `nobody`.
USER, USER_ID = "visitor", 65534
_CERTIFICATES = "/etc/host-certificates.pem"
_NETWORK_VARIABLES = ("http_proxy", "https_proxy", "no_proxy", "hf_", "pip_index_url", "pip_default_timeout")
# The mounts live in a namespace that ends with the command, so none is left behind, even after a kill.
_ENTER = """
set -e
root=$1 user=$2 shared=$3
shift 3
mount -t proc proc "$root/proc"
mount --rbind /sys "$root/sys"
mount --rbind /dev "$root/dev"
mount -t tmpfs tmpfs "$root/dev/shm"
for folder in $shared; do mkdir -p "$root$folder"; mount --bind "$folder" "$root$folder"; done
exec chroot --userspec="$user:$user" --groups="$user" "$root" "$@"
"""


class CleanDebian:
    """It has empty package lists, one ordinary user, and this computer's way to the network.

    Folders added to `shared` appear inside under the same path.
    """

    def __enter__(self):
        base = _base_system()
        self._folder = tempfile.TemporaryDirectory(prefix="debian-")
        self.root = Path(self._folder.name)
        self.home = self.root / "home" / USER
        self.shared = []
        subprocess.run(["tar", "--extract", "--file", base, "--directory", self.root], check=True)
        self._share_network_settings()
        (self.root / "etc/dpkg/dpkg.cfg.d/throw-away").write_text("force-unsafe-io\n")
        (self.root / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")  # Start no service.
        (self.root / "usr/sbin/policy-rc.d").chmod(0o755)
        self.run("useradd", "--create-home", "--non-unique", "--uid", USER_ID, USER)
        return self

    def __exit__(self, *_):
        self._folder.cleanup()

    def command(self, *, as_root):
        """The words to put before a command."""
        who, shared = 0 if as_root else USER_ID, " ".join(map(str, self.shared))
        return [require_program("unshare"), "--mount", "sh", "-c", _ENTER, "enter", str(self.root), str(who), shared]

    def env(self, *, as_root):
        network = {name: value for name, value in os.environ.items() if name.lower().startswith(_NETWORK_VARIABLES)}
        return {
            "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
            "HOME": "/root" if as_root else f"/home/{USER}",
            "LANG": "C.UTF-8",
            "CHATDESK_LOCAL_SERVERS": "",
            **dict.fromkeys(("SSL_CERT_FILE", "PIP_CERT", "NODE_EXTRA_CA_CERTS"), _CERTIFICATES),
            **network,
        }

    def run(self, *command, as_root=True, check=True):
        result = subprocess.run(
            [*self.command(as_root=as_root), *map(str, command)],
            env=self.env(as_root=as_root),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            start_new_session=True,
        )
        assert not check or result.returncode == 0, f"{command} failed:\n{result.stdout[-3000:]}{result.stderr[-3000:]}"
        return result

    def install(self, *packages):
        """Without recommendations, so that only what a package depends on is there."""
        if not any(self.root.glob("var/lib/apt/lists/*Packages*")):
            self.run("apt-get", "update")
        self.run(
            "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-y", "--no-install-recommends", *packages
        )

    def forget_package_lists(self):
        for path in self.root.glob("var/lib/apt/lists/*_*"):
            path.unlink()

    def _share_network_settings(self):
        for name in ("resolv.conf", "hosts"):
            shutil.copyfile(Path("/etc", name), self.root / "etc" / name)
        trusted = ssl.get_default_verify_paths().cafile or "/etc/ssl/certs/ca-certificates.crt"
        shutil.copyfile(trusted, self.root / _CERTIFICATES.lstrip("/"))
        prefixes = ("Acquire::http", "Acquire::Check-")
        settings = subprocess.run(["apt-config", "dump"], capture_output=True, text=True, check=True).stdout
        kept = [line for line in settings.splitlines(keepends=True) if line.startswith(prefixes)]
        (self.root / "etc/apt/apt.conf.d/90host").write_text("".join(kept) + 'Acquire::Languages "none";\n')


def _base_system():
    archive = cache_folder("debian") / f"{SUITE}.tar"
    if not archive.exists():
        with tempfile.TemporaryDirectory(prefix="debootstrap-") as folder:
            root = Path(folder, "root")
            debootstrap = ["unshare", "--mount", require_program("debootstrap"), "--variant=minbase", SUITE, root]
            subprocess.run(debootstrap, check=True)
            left_out = ["--exclude=./var/cache/apt/archives/*.deb", "--exclude=./var/lib/apt/lists/*_*"]
            partial = archive.with_suffix(".part")
            subprocess.run(["tar", "--create", *left_out, "--file", partial, "--directory", root, "."], check=True)
            partial.rename(archive)
    return archive
