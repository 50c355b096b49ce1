"""Nothing that the user types can be found in any file that the app wrote, nor in any file's name."""

from chatdesk.vault.folders import Folders
from tests.support._driving import ObservedWindow
from tests.support._main_job import compress_all_but, set_default_system_prompt, set_sampling
from tests.support.desktop import wait_until
from tests.support.real_model import install_tiny_model

PROMPT, SECOND_PROMPT, SYSTEM, TITLE = "zebrafinchprompt", "quokkasecond", "wombatsystem", "narwhaltitle"
DRAFT, SEARCH, ALIAS, API_KEY = "axolotldraft", "pangolinsearch", "okapialias", "sk-tapirapikey"
PIPED, REPLY = "ünïcödé日本語", "capybarareply"
WORDS = (PROMPT, SECOND_PROMPT, SYSTEM, TITLE, DRAFT, SEARCH, ALIAS, API_KEY, PIPED, REPLY)


def leaks(*folders, apart_from=None):
    found = set()
    for path in (path for folder in folders for path in folder.rglob("*")):
        try:
            content = path.read_bytes() if path.is_file() and not (apart_from and path.samefile(apart_from)) else b""
        except FileNotFoundError:
            continue
        for word in WORDS:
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
