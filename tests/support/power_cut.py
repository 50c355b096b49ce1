"""A disk that remembers what has been flushed, and can say what a power cut might leave."""

from dataclasses import dataclass, field

from chatdesk.vault.disk import Disk


@dataclass(eq=False)
class File:
    flushed: bytes = b""
    pending: bytes = b""


@dataclass(eq=False)
class Folder:
    flushed: dict = field(default_factory=dict)
    pending: list = field(default_factory=list)  # Each is {name: node or None}, and happens whole or not at all.

    def entries(self, survives=lambda: True):
        entries = dict(self.flushed)
        for change in self.pending:
            if survives():
                entries |= change
        return {name: node for name, node in entries.items() if node}


class RecordingDisk(Disk):
    """Calls `before_operation` ahead of every file operation. `root` must be empty at first."""

    def __init__(self, root, before_operation):
        self._root, self._top, self._before = root, Folder(), before_operation
        self._open = {}

    def image(self, random, survival):
        """Files by relative path. Each unflushed entry survives with this chance, and unflushed bytes are torn."""

        def walk(folder, prefix):
            for name, node in folder.entries(lambda: random.random() < survival).items():
                if isinstance(node, Folder):
                    yield from walk(node, f"{prefix}{name}/")
                elif survival in (0, 1):
                    yield prefix + name, node.flushed + node.pending * survival
                else:
                    kept = random.randint(0, len(node.pending))
                    zeros = random.choice([0, len(node.pending) - kept])
                    yield prefix + name, node.flushed + node.pending[:kept] + bytes(zeros)

        return dict(walk(self._top, ""))

    def create_folder(self, path):
        self._change(path, {path.name: Folder()})
        super().create_folder(path)

    def open_for_append(self, path, *, create):
        if create:
            self._change(path, {path.name: File()})
        descriptor = super().open_for_append(path, create=create)
        self._open[descriptor] = self._find(path)
        return descriptor

    def write(self, descriptor, data):
        self._before()
        super().write(descriptor, data)
        self._open[descriptor].pending += data

    def flush(self, descriptor):
        self._before()
        file = self._open[descriptor]
        file.flushed, file.pending = file.flushed + file.pending, b""

    def flush_folder(self, path):
        if path.is_relative_to(self._root):
            self._before()
            folder = self._find(path)
            folder.flushed, folder.pending = folder.entries(), []

    def rename(self, source, target):
        assert source.parent == target.parent
        self._change(source, {source.name: None, target.name: self._find(source)})
        super().rename(source, target)

    def remove(self, path):
        if path.exists():
            self._change(path, {path.name: None})
        super().remove(path)

    def remove_empty_folder(self, path):
        if path.is_dir() and not any(path.iterdir()):
            self._change(path, {path.name: None})
            super().remove_empty_folder(path)

    def _change(self, path, change):
        self._before()
        self._find(path.parent).pending.append(change)

    def _find(self, path):
        node = self._top
        for name in path.relative_to(self._root).parts:
            node = node.entries()[name]
        return node
