"""The window in other languages: a tour of its pages and dialogs finds nothing in English, and nothing cut off."""

import os
import re

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QLocale, QTranslator
from PySide6.QtWidgets import QAbstractButton, QFileDialog, QLabel, QTabBar

from chatdesk import translation
from chatdesk.engine.opening import Unlocker
from chatdesk.translation import plural, tr
from chatdesk.ui.shared.lists.rows_view import RowDelegate
from chatdesk.ui.shell.general_settings import Appearance
from chatdesk.ui.shell.settings_dialog import SettingsDialog
from chatdesk.ui.startup.language import best_language, use_language
from chatdesk.ui.startup.unlock_page import UnlockPage
from chatdesk.ui.state.registries import MessageTarget
from chatdesk.ui.state.settings import LANGUAGE
from chatdesk.ui.widgets.buttons import Button
from chatdesk.ui.widgets.figures import date_text
from chatdesk.vault.folders import Folders
from tests.support._wanderer import fence_in
from tests.support.labels import PseudoCatalogue, clipped_in, words_in
from tests.support.scripted_server import refusal
from tests.support.vaults import MemoryKeychain, add_turns

_NAMES = (
    r"chatdesk|[Ss]cripted|Test server|English|Español|(Gemma|Granite|SmolLM2)( [\w.]*\d\w*)+|(Azure )?OpenAI|Anthropic"
    "|(Google )?Gemini|Groq|Mistral|Ollama|OpenRouter|vLLM|DeepSeek|(AI|LM|Cherry) Studio|ChatGPT|Claude( Code)?|Codex"
    "|Grok|Chatbox|Jan|nGPT|llm|Open (Notebook|WebUI)|LibreChat|Chatbot UI|SillyTavern|Sequential Thinking"
    "|Brave Search|SearXNG|Tavily"
)
# Keys, units, addresses and paths, recovery codes, examples to type.
_NOT_WORDS = (
    r"(Ctrl|Shift|Alt|Meta)\+\S*|\b(Enter|Esc|byte|[kMG]B|F\d+)\b|\S*[/\\@.]\S*\w"
    r"|(\w{4}-)+\w{4}|\{.*\}|uvx mcp-server-time"
)


@pytest.fixture(autouse=True)
def english_afterwards(qapp):
    locale = QLocale()
    yield
    translation.choose(translation.Language())
    QLocale.setDefault(locale)
    for translator in qapp.findChildren(QTranslator):
        qapp.removeTranslator(translator)


def speak(qapp, code):
    if code == "pseudo":
        QLocale.setDefault(QLocale("el"))  # Its months are not in Latin letters.
        translation.choose(translation.Language("en", PseudoCatalogue()))
    else:
        use_language(qapp, code)


class Tour:
    def __init__(self, desk):
        self.desk, self.words, self.clipped, self.stops = desk, set(), set(), 0
        self._seen = set()

    def look(self, top):
        self.desk.settle()
        self.words |= set(words_in(top))
        self.clipped |= set(clipped_in(top))
        self.stops += 1
        if folder := os.environ.get("CHATDESK_TEST_PICTURES"):
            top.grab().save(f"{folder}/{translation.chosen().code}-{self.stops:03}.png")

    def enter(self, run):
        """Looks at the dialog that `run` opens, and at those behind its buttons."""
        before = self.desk.dialogs()
        run()
        self.desk.settle()
        for dialog in self.desk.dialogs():
            if dialog not in before:
                self._go_through(dialog)
                dialog.reject()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def _go_through(self, dialog):
        if isinstance(dialog, QFileDialog) or (place := (type(dialog), dialog.windowTitle())) in self._seen:
            return
        self._seen.add(place)
        for page in range(dialog.page_list.count() if isinstance(dialog, SettingsDialog) else 1):
            if isinstance(dialog, SettingsDialog):
                dialog.page_list.setCurrentRow(page)
            self.look(dialog)
            for button in dialog.findChildren(QAbstractButton):
                if button.isVisible() and button.text().endswith("…") and isinstance(dialog, SettingsDialog):
                    self.enter(button.click)

    def everywhere(self):
        desk, workspace = self.desk, self.desk.workspace
        self.look(desk.window)
        desk.send("Привет")
        desk.send("Ещё")
        self.look(desk.window)
        for bar in desk.preview.findChildren(QTabBar):
            for place in range(bar.count()):
                bar.setCurrentIndex(place)
                self.look(desk.window)
        cards, session = [desk.open_chat.card], desk.open_chat.session
        target = MessageTarget(session, session.messages[1])
        entries = [(action.label, action.run) for action in workspace.actions if action.visible() and action.enabled()]
        entries += [
            (action.label_for(cards), lambda run=action.run: run(cards))
            for action in workspace.chat_actions
            if action.suits(cards) and action.run
        ]
        entries += [
            (action.label_for(target), lambda run=action.run: run(target))
            for action in workspace.message_actions
            if action.applies(target)
        ]
        for label, run in entries:
            self.words.add(label)
            if label.endswith("…"):
                self.enter(run)
        self.enter(workspace.open_settings)


def untranslated(words):
    return sorted(text for text in words if re.search("[A-Za-z]{2}", re.sub(f"{_NAMES}|{_NOT_WORDS}", "", text)))


@pytest.mark.parametrize("code", ["pseudo", *translation.translated_languages()])
def test_no_label_is_left_in_english_or_cut_off(code, qapp, launch, scripted_server, monkeypatch, tmp_path):
    speak(qapp, code)
    fence_in(monkeypatch, tmp_path, scripted_server.port)
    scripted_server.say("Здравствуйте")
    scripted_server.queue(refusal(401, "Нет"))
    tour = Tour(launch(scripted_server.install))
    tour.everywhere()
    assert tour.stops > 25
    assert (tour.clipped, untranslated(tour.words) if code == "pseudo" else []) == (set(), [])


def test_the_first_pages_are_translated(qapp, qtbot, launch, monkeypatch, tmp_path, scripted_server):
    speak(qapp, "pseudo")
    fence_in(monkeypatch, tmp_path, scripted_server.port)
    desk = launch()
    tour = Tour(desk)
    tour.look(desk.window)
    keychain = MemoryKeychain()
    page = UnlockPage(Folders.find(desk.home), desk.theme, True, unlocker=Unlocker(keychain))
    qtbot.addWidget(page)
    page.resize(800, 600)
    page.show()
    page.start()
    desk.wait(lambda: tr("Your chats are locked") in desk.labels(page))
    tour.look(page)
    assert (tour.clipped, untranslated(tour.words)) == (set(), [])


def test_the_tour_would_notice(qtbot, theme):
    button, label = Button("A rather long label"), QLabel("Привет")
    for widget in (button, label):
        qtbot.addWidget(widget)
        widget.show()
    button.setFixedWidth(40)
    assert (list(clipped_in(button)), list(clipped_in(label))) == (["A rather long label"], [])
    assert untranslated([*words_in(button), *words_in(label)]) == ["A rather long label"]


def test_the_language_is_chosen_in_settings(desk):
    desk.workspace.open_settings()
    appearance = desk.dialog().findChild(Appearance)
    assert appearance.language.currentText() == "Follow the system"
    appearance.language.setCurrentText("简体中文")
    assert desk.settings.get(LANGUAGE) == "zh_CN"
    assert appearance.later.isVisible()


def test_a_language_brings_its_plurals_numbers_dates_and_qts_own_words(qapp):
    use_language(qapp, "es")
    counts = [plural("{count} message", "{count} messages", count) for count in (1, 12345)]
    assert counts == ["1 mensaje", "12.345 mensajes"]
    assert QCoreApplication.translate("QPlatformTheme", "Cancel") == "Cancelar"
    use_language(qapp, "zh_CN")
    assert date_text(1_710_000_000 - 14_400) in ("2024年3月9日", "2024年3月10日")


def test_keys_and_the_palette_work_in_another_language(qapp, launch, scripted_server):
    use_language(qapp, "zh_CN")
    desk = launch(scripted_server.install)
    desk.press("Ctrl+Shift+P")
    desk.focused().setText("偏好")
    desk.press("Return")
    assert isinstance(desk.dialog(), SettingsDialog)


@pytest.mark.parametrize(
    ("preferred", "expected"),
    [
        (["es-MX", "en-US"], "es"),
        (["zh-Hans-SG"], "zh_CN"),
        (["zh-TW"], "en"),
        (["de-DE", "es-ES"], "es"),
        (["en-GB", "es"], "en"),
        (["C"], "en"),
    ],
)
def test_the_language_follows_the_system(preferred, expected):
    assert best_language(preferred, ["en", "es", "zh_CN"]) == expected


def test_a_chat_without_a_title_has_one_in_the_windows_language_only(qapp, launch, monkeypatch):
    use_language(qapp, "es")
    desk = launch(lambda vault: add_turns(vault, "blank", "", "Hola"))
    desk.wait(lambda: desk.open_chat.card and desk.workspace.vault.catalogue.cards)
    assert desk.open_chat.card.title == desk.open_chat.session.title == "New chat"
    assert desk.window.windowTitle() == f"{tr('New chat')} — chatdesk"
    drawn, write = [], RowDelegate.write
    monkeypatch.setattr(RowDelegate, "write", lambda *given, **more: (drawn.append(given[3]), write(*given, **more))[1])
    desk.sidebar.grab()
    assert tr("New chat") in drawn and "New chat" not in [*drawn, *words_in(desk.window)]
    desk.window.main_view.organiser.rename(desk.open_chat.card, tr("New chat"))  # As Enter in the unchanged box does.
    desk.settle()
    assert desk.open_chat.session.title == "New chat"
