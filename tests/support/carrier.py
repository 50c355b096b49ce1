"""A model of a folder-syncing service, which delivers files late, partly, twice and in any order."""


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class Carrier:
    """As real ones do, it applies a deletion only to the version that the deleter had: a newer one survives."""

    def __init__(self, folders):
        self.folders = list(folders)
        self._last_seen = [files_in(folder) for folder in self.folders]
        self.deleted = {}  # The longest version of each file that anyone has deleted.

    def scan(self):
        for number, folder in enumerate(self.folders):
            now = files_in(folder)
            for name, data in self._last_seen[number].items():
                if name not in now:
                    self.deleted[name] = max(data, self.deleted.get(name, b""), key=len)
            self._last_seen[number] = now

    def offers(self, source):
        return sorted(self._last_seen[source].keys() | self.deleted.keys())

    def deliver(self, source, target, name, *, fraction=1.0, as_conflict=False):
        """Bring one file at `target` up to date with `source`. Returns whether anything changed."""
        mine, theirs = self._last_seen[target].get(name), self._last_seen[source].get(name)
        path = self.folders[target] / name
        if theirs is None:
            if mine is None or len(mine) > len(self.deleted.get(name, b"")) or name not in self.deleted:
                return False
            path.unlink()
            del self._last_seen[target][name]
            return True
        data = theirs[: round(len(theirs) * fraction)]
        if as_conflict and path.suffix in (".log", ".arc") and "conflict" not in name:
            path = path.with_name(f"{path.stem}.sync-conflict-{len(data)}{path.suffix}")
        elif len(data) <= max(len(mine or b""), len(self.deleted.get(name, b""))):
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        self._last_seen[target][str(path.relative_to(self.folders[target]))] = data
        return True

    def deliver_everything(self):
        self.scan()
        pairs = [(source, target) for source in range(len(self.folders)) for target in range(len(self.folders))]
        return sum(self.deliver(*pair, name) for pair in pairs if pair[0] != pair[1] for name in self.offers(pair[0]))
