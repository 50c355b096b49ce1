"""Nothing that the user types can be found in any file that the app wrote, nor in any file's name."""

import json
from urllib.request import ProxyHandler, build_opener

from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from chatdesk.engine.web import SearchService
from chatdesk.exchange.importer.following.sources import Source
from chatdesk.exchange.importer.reading.findings import session_id_of
from chatdesk.session import fields
from chatdesk.session.library import SavedPrompt
from chatdesk.session.values import ModelRef
from chatdesk.ui.features.spelling.speller import Speller
from chatdesk.vault.folders import Folders
from tests.support._driving import ObservedWindow
from tests.support._main_job import compress_all_but, set_default_system_prompt, set_sampling
from tests.support._systems import IS_WINDOWS
from tests.support.desktop import wait_until
from tests.support.documents import docx, paragraph, pdf, scan
from tests.support.mcp_servers import sample_server
from tests.support.other_programs import write_transcript
from tests.support.parts import require_program
from tests.support.real_model import install_tiny_model
from tests.support.scripted_server import Reply
from tests.support.sidebar import LEFT, PLAIN
from tests.support.stand_in_web import StandInWeb
from tests.support.vaults import PASSPHRASE, add_turns, texts
from tests.ui.chat_pane.test_tool_calls import card_of

PROMPT, SECOND_PROMPT, SYSTEM, TITLE = "zebrafinchprompt", "quokkasecond", "wombatsystem", "narwhaltitle"
DRAFT, SEARCH, ALIAS, API_KEY = "axolotldraft", "pangolinsearch", "okapialias", "sk-tapirapikey"
PIPED, REPLY = "ünïcödé日本語", "capybarareply"
WORDS = (PROMPT, SECOND_PROMPT, SYSTEM, TITLE, DRAFT, SEARCH, ALIAS, API_KEY, PIPED, REPLY)
MARK = "meerkat"  # In all that the second proof puts in.
# Pictures and packed files hide their words, so these are looked for by how they start.
PACKED = ("PNG\r\n\x1a\n", "%PDF-1.", "word/document.xml", "SQLite format")


def leaks(*folders, apart_from=None, words=WORDS):
    found = set()
    for path in (path for folder in folders for path in folder.rglob("*")):
        try:
            content = path.read_bytes() if path.is_file() and not (apart_from and path.samefile(apart_from)) else b""
        except FileNotFoundError:
            continue
        for word in words:
            forms = [word.encode(encoding) for encoding in ("utf-8", "utf-16-le", "utf-16-be")]
            if word in path.name.lower() or any(form in content.lower() for form in map(bytes.lower, forms)):
                found.add((word, path.name))
    return found


def test_the_search_finds_what_is_there(tmp_path):
    (tmp_path / ".hidden").mkdir()
    (tmp_path / ".hidden" / "wide").write_bytes(b"\0" + f"a {PIPED} b".encode("utf-16"))
    (tmp_path / "narrow").write_text(PROMPT.upper())
    (tmp_path / f"{TITLE}.log").touch()
    assert leaks(tmp_path) == {(PIPED, "wide"), (PROMPT, "narrow"), (TITLE, f"{TITLE}.log")}


def test_no_typed_word_reaches_the_disk(
    x_server, gnome_keyring, chatdesk, tiny_model_file, scripted_server, user_home, tmp_path, monkeypatch
):
    monkeypatch.delenv("CHATDESK_HOME")  # The usual folders, spread over this test's home.
    monkeypatch.chdir(tmp_path)
    folders = Folders.find()
    assert folders.vault.is_relative_to(user_home)
    install_tiny_model(folders.models, tiny_model_file)
    chatdesk.env = gnome_keyring.env | x_server.env | {"TMPDIR": tmp_path}
    window = ObservedWindow(chatdesk, x_server)

    def assert_nothing_leaked():
        assert leaks(user_home, tmp_path, gnome_keyring.folder, apart_from=tiny_model_file) == set()

    # A desktop keeps a program's standard error in its journal, so that counts as a file too.
    with (tmp_path / "journal").open("w") as journal:
        window.open(stderr=journal)
        window.click("Use")
        window.wait_for_focus("Message")
        set_default_system_prompt(window, SYSTEM)
        set_sampling(window, temperature="0", output_limit="8")
        chat = window.send(PROMPT)
        window.send(SECOND_PROMPT, title=PROMPT, messages=4)
        compress_all_but(window, "2")
        wait_until(lambda: any(folders.archive.glob("*/*.arc")), "the archive")
        x_server.press("F2")
        window.wait_for_focus("Chat title")
        x_server.type(TITLE)
        x_server.press("Return")
        window.wait_for_chat(TITLE)
        window.fill("Message", DRAFT)
        x_server.press("ctrl+k")
        x_server.type(SEARCH)
        window.wait_for(SEARCH)

        scripted_server.say(REPLY)
        ask = ("ask", "--session", ALIAS, "--base-url", scripted_server.url, "--model", "scripted")
        assert REPLY in chatdesk(*ask, input=PIPED, env={"CHATDESK_API_KEY": API_KEY}).stdout
        assert [hit["session_id"] for hit in chatdesk.json("search", SECOND_PROMPT)][:1] == [chat["id"]]
        assert_nothing_leaked()
        window.quit()
        assert_nothing_leaked()

        # It was all stored, and a kill leaves nothing readable either.
        chatdesk("delete", ALIAS)
        window.open(stderr=journal)
        window.click(TITLE)
        window.wait_for(DRAFT)
        window.process.kill()
        window.process.wait()
    assert chatdesk.json("show", chat["id"])["system"] == SYSTEM
    assert_nothing_leaked()


def test_nor_does_a_document_a_tool_or_anything_made_from_a_chat(
    launch,
    scripted_server,
    stand_in,
    agent,
    chatdesk,
    user_home,
    tmp_path,
    tmp_path_factory,
    monkeypatch,
    capfd,
    caplog,
):
    kinds = ["typed", "letter"]
    if not IS_WINDOWS:  # Tesseract is installed for the tests on Linux only.
        require_program("tesseract")
        kinds.append("scanned")
    own, temporary = tmp_path_factory.mktemp("the user's own files"), tmp_path / "temporary"
    temporary.mkdir()
    for name in ("TMPDIR", "TEMP", "TMP"):
        monkeypatch.setenv(name, str(temporary))
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    monkeypatch.chdir(temporary)
    untouched = temporary.stat().st_mtime_ns
    caplog.set_level("INFO", "chatdesk")
    desk = launch(scripted_server.install)
    engine, chat = desk.workspace.engine, desk.open_chat.chat_id

    def assert_nothing_leaked():
        assert leaks(user_home, tmp_path, words=(MARK, *PACKED)) == set()
        assert temporary.stat().st_mtime_ns == untouched, "a temporary file was made, if only for a moment"
        assert MARK not in "".join([*capfd.readouterr(), caplog.text]).lower()

    def attach_documents():
        (own / f"{MARK}.pdf").write_bytes(pdf(f"{MARK} typed", scan(f"{MARK} scanned")))
        (own / "folder").mkdir()
        (own / "folder" / "letter.docx").write_bytes(docx(paragraph(f"{MARK} letter")))
        desk.pane.sending.attach_files([own / f"{MARK}.pdf", own / "folder"])
        desk.wait(lambda: len(desk.workspace.vault.drafts.get(chat).attachments) == 2)
        desk.send("Read these")
        assert all(f"{MARK} {kind}" in json.dumps(scripted_server.chats) for kind in kinds)
        (part,) = [part for part in desk.open_chat.session.messages[0].parts if part.name.endswith(".pdf")]
        desk.open_chat.show_attachment(chat, part)
        desk.wait(lambda: 1 in desk.preview.attachment.pages.drawn)

    def call_a_tool():
        engine.web.choose_search_service(SearchService("brave", key=MARK)).result()
        engine.tool_servers.save([sample_server(MARK, env={"KEY": f"{MARK} secret"})]).result()
        desk.vault.call(lambda store: store.sessions.commit(chat, [fields.TOOL_SERVER.of(MARK).to(True)]))
        scripted_server.call(f"{MARK}/facts", asked=MARK)
        scripted_server.say("Done")
        desk.send("Call it", wait=False)
        desk.click("Always allow", card_of(desk))
        desk.wait(lambda: desk.texts()[-1].endswith("Done") and not engine.turns.busy())
        assert engine.tool_use.permissions().result() and MARK in scripted_server.chats[-1]["messages"][-1]["content"]

    def fetch_a_page():
        web = StandInWeb().install(engine)
        web.serve(f"a.example/{MARK}", html=f"<title>{MARK}</title><p>{MARK} fetched</p>")
        QApplication.clipboard().setText(f"https://a.example/{MARK}")
        desk.editor.paste()
        desk.click("Attach page")
        scripted_server.say("Read")
        desk.press("Return")
        desk.wait(lambda: desk.texts()[-1] == "Read" and not engine.turns.busy())
        assert f"{MARK} fetched" in json.dumps(scripted_server.chats[-1])

    def follow_a_folder():
        write_transcript(own / f"{MARK} history", MARK, f"{MARK} followed", "Yes")
        engine.following.follow(Source.of_folder(own / f"{MARK} history")).result()
        engine.following.look().result()
        assert texts(desk.vault, session_id_of("Claude Code", MARK)) == [f"{MARK} followed", "Yes"]

    def make(language, code):
        scripted_server.say(f"```{language}\n{code}\n```")
        desk.send("Make it")
        desk.open_chat.show_panel("overview")
        files = desk.preview.overview.files

        def places():
            return [place for place, row in enumerate(files.rows) if getattr(row.thing, "code", "") == code]

        desk.wait(places)
        QTest.mouseClick(files.viewport(), LEFT, PLAIN, files.box_of(places()[0]).center())

    def draw_a_diagram():
        make("mermaid", f"flowchart LR\n {MARK} --> B")
        desk.wait(lambda: desk.preview.attachment.picture.decoded)

    def open_in_browser():
        opened = []
        monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toString()) or True)
        make("html", f"<title>{MARK}</title><h1>{MARK}</h1>")
        desk.click("Open in browser")
        desk.wait(lambda: opened)
        with build_opener(ProxyHandler({})).open(opened[0]) as page:
            assert MARK in page.read().decode() and MARK not in opened[0]

    def keep_own_words_and_vectors():
        desk.vault.call(lambda store: store.library.put(SavedPrompt(MARK, MARK, MARK)))
        Speller(desk.workspace.vault, desk.settings).switch_word(MARK)
        add_turns(desk.vault, MARK, f"{MARK} puppy")  # The vectors' file holds a chat's id.
        engine.meaning.turn_on().result()
        engine.meaning.build().result()
        assert any(MARK in text for text in stand_in.texts)

    def serve_an_agent():
        coder = agent("--read-all", name=MARK)
        coder("start_session", problem=MARK, success_criteria=MARK)
        coder("store_memory", content=MARK)
        assert MARK in json.dumps(coder("read_chat", session_id=chat))

    def export_a_pdf():
        env = {"CHATDESK_HOME": desk.home, "CHATDESK_PASSPHRASE": PASSPHRASE, "TMPDIR": temporary}
        chatdesk("export", chat, "--format", "pdf", "-o", own / "chat.pdf", env=env)
        assert (own / "chat.pdf").read_bytes().startswith(b"%PDF-1.")

    def compare_and_ask_quickly():
        """Both are left unfinished, as a kill would find them."""
        scripted_server.models += ["one", "two"]
        scripted_server.respond = lambda _: Reply(f"{MARK} and more", pause_after=1)
        engine.turns.send(MARK, "Which?", models=[ModelRef(desk.prepared.connection, name) for name in ("one", "two")])
        desk.wait(lambda: len(list(desk.home.glob("state/replies/*.part"))) == 2)
        desk.window.ask_quickly()
        quick = desk.window.quick
        desk.wait(lambda: quick.view and quick.view.workspace.open_chat.session and quick.window.isActiveWindow())
        desk.settle()
        desk.type(f"{MARK} unsent")
        unsent = quick.view.workspace.open_chat.chat_id
        desk.wait(lambda: desk.vault.call(lambda store: store.local.has_unsent(unsent)))

    for step in (
        *(attach_documents, call_a_tool, fetch_a_page, follow_a_folder, draw_a_diagram, open_in_browser),
        *(keep_own_words_and_vectors, serve_an_agent, export_a_pdf, compare_and_ask_quickly, desk.quit),
    ):
        step()
        if desk.window:
            desk.settle()
        assert_nothing_leaked()
