"""The picker, a chat's settings and the questions before sending, in the whole window."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from chatdesk.models.settings import favourites
from chatdesk.session import fields
from chatdesk.session.library import Preset
from chatdesk.session.values import ModelRef
from chatdesk.ui.features.models.chat_model import HeaderControls
from chatdesk.ui.shared.models.picker import ModelList


def header(desk):
    return desk.window.findChild(HeaderControls)


def model_list(desk):
    def showing():
        return [each for each in desk.window.findChildren(ModelList) if each.isVisible()]

    desk.wait(lambda: showing() and all(row.kind != "note" for row in showing()[0].rows))
    return showing()[0]


def pick(desk, typed):
    models = model_list(desk)
    QTest.keyClicks(models.search, typed)
    QTest.keyClick(models.search, Qt.Key.Key_Return)


@pytest.fixture
def hosted(desk, scripted_server):
    return scripted_server.install(desk.vault, default=False, hosted=True)


def test_searching_starring_and_switching_in_mid_chat(desk, scripted_server):
    scripted_server.models += ["big <b>one</b>", "small"]
    desk.send("First")
    header(desk).model.click()
    models = model_list(desk)
    assert (models.rows[0].detail, models.selected.ref) == ("Stays on this computer", desk.prepared)
    QTest.keyClicks(models.search, "BIG")
    assert [row.text for row in models.rows] == ["Test server", "big <b>one</b>"]
    box = models.view.visualItemRect(models.view.currentItem())
    QTest.mouseClick(models.view.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(box.right() - 8, box.center().y()))
    desk.wait(lambda: models.rows[0].text == "Favourites")
    assert [ref.name for ref in favourites(desk.vault.library)] == ["big <b>one</b>"]
    QTest.keyClick(models.search, Qt.Key.Key_Return)
    desk.send("Second")
    assert [chat["model"] for chat in scripted_server.chats] == ["scripted", "big <b>one</b>"]
    assert header(desk).model.label == "big <b>one</b>" and desk.workspace.engine.models.default() == desk.prepared


def test_a_name_that_the_server_does_not_list_can_be_used(desk):
    desk.workspace.actions["models.choose"].run()
    pick(desk, "my-deployment")
    assert desk.open_chat.session.get(fields.MODEL) == ModelRef(desk.prepared.connection, "my-deployment")
    desk.send("Hello")
    desk.wait(lambda: "The server no longer has my-deployment." in desk.labels())


def test_settings_are_checked_sent_and_kept_as_a_preset(desk, scripted_server):
    desk.click("Chat settings")
    dialog = desk.dialog()
    dialog.system.setPlainText("Be brief.")
    dialog.temperature.setText("warm")
    dialog.save.click()
    assert "Temperature must be a number" in dialog.error.text()
    dialog.temperature.setText("0,25")
    dialog.max_tokens.setText("1,000")
    dialog.context.setText("8k")
    dialog.save_as.click()
    QTest.keyClicks(desk.dialog().focusWidget(), "Terse\r")
    desk.wait(lambda: dialog.presets.currentText() == "Terse")
    dialog.save.click()
    desk.send("Hello")
    sent = scripted_server.chats[-1]
    assert (sent["temperature"], sent["max_tokens"], sent["messages"][0]["content"]) == (0.25, 1000, "Be brief.")
    assert "top_p" not in sent and desk.workspace.engine.models.known(desk.prepared).context_tokens == 8192

    desk.open_chat.new_chat()
    desk.send("Plain")
    assert "temperature" not in scripted_server.chats[-1]
    (item,) = desk.workspace.chat_actions["models.preset"].submenu([desk.open_chat.card])
    item.run()
    desk.settle()
    desk.send("Now terse")
    assert scripted_server.chats[-1]["temperature"] == 0.25

    desk.click("Chat settings")
    dialog = desk.dialog()
    QTest.keyClick(dialog.presets, Qt.Key.Key_Down)
    dialog.delete.click()
    desk.click("Delete", desk.dialog())
    desk.wait(lambda: not desk.vault.library.items(Preset))


def test_a_local_chat_is_asked_about_once(desk, scripted_server, hosted):
    desk.send("Private")
    header(desk).model.chosen.emit(hosted)
    desk.send("More", wait=False)
    QTest.keyClick(desk.dialog().focusWidget(), Qt.Key.Key_Return)
    desk.wait(desk.editor.toPlainText)
    desk.settle()
    assert (len(scripted_server.chats), desk.editor.toPlainText(), desk.dialogs()) == (1, "More", [])
    desk.send("", wait=False)
    desk.click("Send the chat", desk.dialog())
    desk.wait(lambda: len(desk.texts()) == 4 and not desk.workspace.engine.turns.busy())
    desk.send("And again")
    assert len(scripted_server.chats) == 3


def test_a_chat_whose_connection_is_gone_opens_and_asks(desk, scripted_server, hosted):
    header(desk).model.chosen.emit(hosted)
    desk.send("Hello")
    desk.workspace.engine.models.remove_connection(hosted.connection).result()
    desk.relaunch()
    desk.wait(lambda: "The connection for scripted no longer exists." in desk.labels())
    assert desk.texts() == ["Hello", "You said: Hello"]
    desk.send("Still there?", wait=False)
    assert desk.dialog().accessibleName() == "Choose a model for this chat" and len(scripted_server.chats) == 1
    pick(desk, "scripted")
    desk.wait(lambda: len(desk.texts()) == 4)
    assert desk.open_chat.session.get(fields.MODEL) == desk.workspace.engine.models.default()
    assert "model-gone" not in desk.notices.banners
