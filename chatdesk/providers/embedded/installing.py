"""Installing a model: from the catalogue, from the hub by name, or from a file."""

import asyncio
import errno
import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from chatdesk.children import child_command
from chatdesk.errors import InvalidInputError
from chatdesk.jobs import Progress
from chatdesk.providers.embedded.catalogue import Offer
from chatdesk.providers.embedded.child import Child
from chatdesk.providers.embedded.choosing import pick_gguf, read_wish
from chatdesk.providers.embedded.file_names import model_name, parts_of, projectors_for
from chatdesk.providers.embedded.header import active_size, has_vision, trained_context
from chatdesk.providers.embedded.hub import Hub, HubFile, digest_file
from chatdesk.providers.embedded.installed import Installed, InstalledModels
from chatdesk.providers.errors import DownloadError, DownloadRefusedError
from chatdesk.session.counting import size_text
from chatdesk.session.text import mend
from chatdesk.translation import tr

OnProgress = Callable[[Progress], object]

_UNCONVERTED = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
_SPARE_SPACE = 200_000_000  # A download must not leave the vault without room to save a chat.
_SECONDS_BETWEEN_REPORTS = 0.1


async def offer_named(typed: str, hub: Hub) -> Offer:
    wish = read_wish(typed)
    sizes = {file.path: file.size for file in await hub.files(wish.repository, wish.revision)}
    file = pick_gguf(wish, sizes)
    size = sum(sizes[path] for path in (*parts_of(file), *projectors_for(file, sizes, one_publisher=True)[:1]))
    return Offer(model_name(file), wish.repository, file, size, about=wish.repository, revision=wish.revision)


async def download(offer: Offer, installed_models: InstalledModels, hub: Hub, on_progress: OnProgress) -> Installed:
    """Cancelling keeps what has arrived, and the next call carries on from there."""
    if present := installed_models.scan().get(offer.name):
        if present.repository != offer.repository or present.source not in ("", offer.source):
            raise DownloadError(tr("Another model called {name} is installed. Remove it first.", name=offer.name))
        return present
    listed = {file.path: file for file in await hub.files(offer.repository, offer.revision)}
    wanted = parts_of(offer.file) if offer.file else _UNCONVERTED
    if not listed.keys() >= set(wanted):
        raise DownloadRefusedError(
            tr("{repository} no longer has this model's files. Choose another model.", repository=offer.repository)
        )
    projectors = projectors_for(offer.file, listed, one_publisher=True)[:1] if offer.file else []
    files = [listed[path] for path in (*wanted, *projectors)]
    folder = installed_models.download_folder(offer.name)
    with _disk_errors_explained(), _only_download_into(folder):
        targets = [folder / (f"{file.checksum}.part" if offer.file else file.path) for file in files]
        _check_space(installed_models, files, targets, converted=not offer.file)
        installed_models.note_download(offer)
        report = _reporter(on_progress, sum(file.size for file in files), tr("Downloading {label}", label=offer.label))
        before = 0
        for file, target in zip(files, targets, strict=True):
            await hub.download(file, target, _counting_from(before, report))
            before += file.size
        if offer.file:
            parts, checksum = targets[: len(wanted)], _joined([file.checksum for file in files[: len(wanted)]])
        else:
            on_progress(Progress(0, 0, tr("Preparing {label}", label=offer.label)))
            parts = [await _convert(folder)]
            checksum = await _sha256(parts, lambda _: None)
        projector = targets[-1] if projectors else None
        return await asyncio.to_thread(installed_models.adopt, offer, parts, projector, checksum)


async def add_file(path: Path, installed_models: InstalledModels, on_progress: OnProgress) -> Installed:
    """The file stays where it is. Any part of a split model stands for the whole."""
    path = path.expanduser().absolute()
    if mend(str(path)) != str(path):
        raise InvalidInputError(tr("That file's path is not valid Unicode. Rename it, then add it again."))
    parts = [path.parent / name for name in parts_of(path.name)]
    if len(parts) > 1 and (absent := next((part for part in parts if not part.is_file()), None)):
        raise InvalidInputError(
            tr("{name} is missing. Put all of the model's parts in one folder, then add it.", name=absent.name)
        )
    path = parts[0]
    if await asyncio.to_thread(has_vision, path):
        raise InvalidInputError(
            tr("{name} is a projector. Choose the model beside it, and both are used.", name=path.name)
        )
    context = await asyncio.to_thread(trained_context, path)
    with _disk_errors_explained():
        size = sum(part.stat().st_size for part in parts)
        checksum = await _sha256(parts, _reporter(on_progress, size, tr("Checking {name}", name=path.name)))
        installed = installed_models.scan()
        name = model_name(path.name)
        if name in installed and installed_models.path_of(installed[name]) != path:
            name = f"{name}-{checksum[:6]}"
        projector = await asyncio.to_thread(_projector_beside, path)
        active = await asyncio.to_thread(active_size, parts)
        model = Installed(name, name, str(path), size, checksum, context, projector=projector, active_size=active)
        installed_models.record(model)
    return model


def _projector_beside(model: Path) -> str:
    names = [file.name for file in model.parent.glob("*") if mend(file.name) == file.name]
    candidates = (model.with_name(name) for name in projectors_for(model.name, names, one_publisher=False))
    return str(next(filter(has_vision, candidates), ""))


async def _sha256(parts: list[Path], on_bytes: Callable[[int], object]) -> str:
    checksums, before = [], 0
    for part in parts:
        digest = hashlib.sha256()
        await digest_file(part, digest, _counting_from(before, on_bytes))
        checksums.append(digest.hexdigest())
        before += part.stat().st_size
    return _joined(checksums)


def _joined(checksums: list[str]) -> str:
    return checksums[0] if len(checksums) == 1 else hashlib.sha256("".join(checksums).encode()).hexdigest()


async def _convert(folder: Path) -> Path:
    target = folder / "converted.gguf"
    child = await Child.start(child_command("convert", str(folder), str(target)))
    try:
        if await child.answer():
            return target
    finally:
        await child.stop()
    if not (cause := child.complaints.strip().rpartition("\n")[2][:200]):
        raise DownloadError(
            tr("The model was downloaded but could not be prepared (its process was ended). Try again.")
        )
    raise DownloadError(tr("The model was downloaded but could not be prepared ({cause}). Try again.", cause=cause))


def _check_space(installed_models: InstalledModels, files: list[HubFile], targets: list[Path], converted: bool) -> None:
    total = sum(file.size for file in files)
    have = sum(target.stat().st_size for target in targets if target.exists())
    needed = total - have + (total if converted else 0) + _SPARE_SPACE
    if needed > (free := installed_models.free_space()):
        raise DownloadError(
            tr(
                "This model needs {needed} of disk space, and {free} is free. Make room, or choose a smaller model.",
                needed=size_text(needed),
                free=size_text(free),
            )
        )


def _reporter(on_progress: OnProgress, total: int, label: str) -> Callable[[int], None]:
    next_at = 0.0

    def report(done: int) -> None:
        nonlocal next_at
        if time.monotonic() >= next_at or done == total:
            next_at = time.monotonic() + _SECONDS_BETWEEN_REPORTS
            on_progress(Progress(done, total, label))

    return report


def _counting_from(start: int, report: Callable[[int], object]) -> Callable[[int], object]:
    return lambda done: report(start + done)


@contextmanager
def _only_download_into(folder: Path) -> Iterator[None]:
    folder.parent.mkdir(0o700, parents=True, exist_ok=True)
    lock = filelock.FileLock(folder.with_suffix(".lock"), mode=0o600, fallback_to_soft=False)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise DownloadError(tr("This model is already being downloaded. Wait for that to finish.")) from None
    except OSError:
        pass  # This disk has no locks. A marker file in their place could outlive a killed download.
    try:
        folder.mkdir(0o700, exist_ok=True)
        yield
    finally:
        lock.release()


@contextmanager
def _disk_errors_explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno == errno.ENOSPC:
            raise DownloadError(tr("Can't save the model: the disk is full. Make room, then try again.")) from None
        raise DownloadError(
            tr("Can't save the model: {cause}. Check the models folder, then try again.", cause=error.strerror)
        ) from None
