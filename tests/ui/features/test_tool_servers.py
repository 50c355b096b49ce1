import json
import threading
import time

import msgspec
from PySide6.QtWidgets import QApplication

from chatdesk.session import fields
from chatdesk.ui.features.tools.section import ServersSection
from tests.support.mcp_servers import Tools, is_gone, sample_server


def servers_page(desk):
    desk.workspace.open_settings("tools")
    desk.wait(lambda: desk.window.findChild(ServersSection))
    return desk.window.findChild(ServersSection)


def choose(desk, *labels):
    """From the menu that is open, and its submenus."""
    desk.wait(QApplication.activePopupWidget)
    top = menu = QApplication.activePopupWidget()
    for label in labels:
        (action,) = [each for each in menu.actions() if each.text() == label]
        menu = action.menu()
    action.trigger()
    top.close()


def test_a_pasted_server_is_started_edited_and_removed(desk):
    tools, page = Tools(desk.workspace.engine), servers_page(desk)
    desk.click("Paste JSON…", page)
    dialog = desk.dialog()
    entry = msgspec.to_builtins(sample_server(env={"KEY": "${input:key}"}))
    dialog.json.setPlainText(json.dumps({"servers": {"sample": entry}}))
    desk.click("Add", dialog)
    assert any("asks for a value" in label for label in desk.labels(dialog))
    dialog.answers["key"].setText("hunter2")
    desk.click("Add", dialog)
    desk.click("Start sample", page)
    desk.click("Details of sample", page)
    card = page.cards["sample"]
    desk.wait(lambda: "echo: A sample." in card.tools.toPlainText())
    assert tools.start_call("crash").exception()
    desk.wait(lambda: "The last words" in card.output.toPlainText() and "exit code 3" in card.problem.text())

    desk.click("More for sample", page)
    choose(desk, "Edit…")
    dialog = desk.dialog()
    assert "hunter2" not in dialog.variables.toPlainText()
    dialog.name.setText("renamed")
    desk.click("Save", dialog)
    desk.wait(lambda: list(page.cards) == ["renamed"])
    assert tools.status("renamed").server == sample_server("renamed", env={"KEY": "hunter2"})

    desk.click("More for renamed", page)
    choose(desk, "Remove…")
    desk.click("Remove", desk.dialog())
    desk.wait(lambda: not page.cards)


def test_the_form_keeps_what_was_typed_until_it_is_right(desk):
    page = servers_page(desk)
    desk.click("Add a server…", page)
    dialog = desk.dialog()
    dialog.name.setText("web")
    dialog.kind.setCurrentIndex(1)
    dialog.address.setText("example.invalid/mcp")
    dialog.headers.setPlainText("Authorization: Bearer a:b")
    desk.click("Save", dialog)
    desk.wait(lambda: any("not a web address" in label for label in desk.labels(dialog)))
    dialog.address.setText("https://example.invalid/mcp")
    desk.click("Save", dialog)
    desk.wait(lambda: page.cards)
    assert Tools(desk.workspace.engine).status("web").server.headers == {"Authorization": "Bearer a:b"}


def test_each_chat_chooses_its_servers(desk):
    Tools(desk.workspace.engine).add(sample_server())
    desk.workspace.actions["tools.choose"].run()
    choose(desk, "sample")
    chat = desk.send("Hello")
    desk.workspace.actions["chat.new"].run()
    desk.wait(lambda: desk.open_chat.is_new and desk.open_chat.session)
    assert not desk.open_chat.session.members(fields.TOOL_SERVER)
    desk.open(chat)
    desk.click("Tools (1 on)", desk.composer)
    choose(desk, "sample")
    desk.wait(lambda: not any(desk.open_chat.session.members(fields.TOOL_SERVER).values()))


def test_a_prompt_is_inserted_and_a_resource_attached(desk):
    Tools(desk.workspace.engine).add(sample_server())

    def browse():
        desk.workspace.actions["tools.choose"].run()
        choose(desk, "Prompts and resources", "sample")
        dialog = desk.dialog()
        desk.wait(dialog.list.count)
        return dialog

    dialog = browse()
    desk.click("Insert", dialog)
    assert "Fill in “city”." in desk.labels(dialog)
    dialog.blanks["city"].setText("Lisbon")
    desk.click("Insert", dialog)
    desk.wait(lambda: desk.editor.toPlainText() == "Plan a trip to Lisbon.")
    dialog = browse()
    dialog.list.setCurrentRow(1)
    desk.click("Attach", dialog)
    draft = lambda: desk.workspace.vault.drafts.get(desk.open_chat.chat_id)  # noqa: E731
    desk.wait(lambda: draft().attachments)
    assert [part.name for part in draft().attachments] == ["trams.txt"]
    assert desk.editor.toPlainText() == "Plan a trip to Lisbon." and not desk.texts()


def test_lock_ends_servers_and_their_children(desk):
    tools = Tools(desk.workspace.engine)
    tools.add(sample_server())
    pids = json.loads(tools.call("children").text)
    desk.press("Ctrl+Shift+L")
    desk.wait(lambda: all(map(is_gone, pids)))


def test_quitting_while_lock_is_closing_waits_for_it(desk, monkeypatch):
    engine, closing, overlaps = desk.workspace.engine, threading.Semaphore(0), []
    close, is_inside = engine._sources().close, threading.Lock()

    def close_slowly():
        overlaps.append(is_inside.locked())
        with is_inside:
            closing.release()
            time.sleep(0.3)
            close()

    monkeypatch.setattr(engine._sources(), "close", close_slowly)
    desk.press("Ctrl+Shift+L")
    desk.wait(lambda: closing.acquire(blocking=False))
    desk.window.shut_vault()
    assert not any(overlaps)
