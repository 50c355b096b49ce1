"""Import and export: a zip, a legacy encoding, a web page, a sealed file, and the process that reads a large one."""

import zipfile
from pathlib import Path

from chatdesk.exchange.exporter.exporting import Exporter
from chatdesk.exchange.exporter.source import Selection
from chatdesk.exchange.importer.child import ChildReader
from chatdesk.exchange.importer.formats.gemini_html import to_markdown
from chatdesk.exchange.importer.importing import import_chats
from chatdesk.selftest.checks import expect
from chatdesk.vault.folders import Folders
from chatdesk.vault.keys.passphrases import Cost
from chatdesk.vault.opening import open_vault

_WORDS = "帮我规划杭州两日游，第一天去西湖，第二天去灵隐寺。"
_CHEAP = Cost(memory_kib=8, passes=1, lanes=1)


def check() -> None:
    expect(to_markdown("<b>Tea</b>")[0].strip() == "**Tea**", "HTML did not become Markdown")
    with zipfile.ZipFile("export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("chat.json", f'[{{"role": "assistant", "content": "**{_WORDS}**"}}]'.encode("gb18030"))
    with open_vault(Folders.find(), "self-test", cost=_CHEAP) as service:
        chats = Selection(import_chats(service, [Path("export.zip")]).added)
        Exporter(service, chats, "html").to_path(page := Path("page.html"))
        expect(f"<strong>{_WORDS}</strong>" in page.read_text(encoding="utf-8"), "The words did not come through")
        sealed = Exporter(service, chats, "sealed", passphrase="key", cost=_CHEAP).to_path(Path("a.chatdesk"))
        again = import_chats(service, sealed.paths, passphrase="key")
        expect(again.already_there == chats.ids, "The sealed file did not hold the chat")
    expect(any(ChildReader().findings(Path("export.zip"))), "A process of its own found nothing in the export")
