"""Search by meaning in the window, with a stand-in for the model."""

from concurrent.futures import Future

from chatdesk.errors import CancelledByUserError
from chatdesk.jobs import Job
from chatdesk.ui.features.meaning.section import MeaningSection
from tests.support.sidebar import add_chat


def with_puppy(side):
    return side(lambda vault: add_chat(vault, "Tuesday", "Puppy vomited", days=2))


def section_of(desk):
    desk.wait(lambda: desk.window.findChild(MeaningSection))
    return desk.window.findChild(MeaningSection)


def test_a_fruitless_search_offers_it_and_settings_turns_it_on_and_off(side, stand_in):
    sidebar = with_puppy(side)
    desk = sidebar.desk
    sidebar.search("dog sick")
    page = desk.sidebar.search_page
    desk.click("Search by meaning too…")
    section = section_of(desk)
    desk.wait(lambda: "220 MB" in section.text.text())
    assert not desk.workspace.engine.meaning.is_on
    desk.click("Download and turn on")
    desk.wait(lambda: section.text.text() == "On, and up to date.")
    desk.wait(lambda: "Tuesday" in sidebar.texts())  # Without typing it again.
    assert not page.meaning_button.isVisible()
    desk.click("Turn off")
    desk.click("Turn off", desk.dialog())
    desk.wait(lambda: section.text.text() == "Off.")
    desk.wait(lambda: "Tuesday" not in sidebar.texts() and page.meaning_button.isVisible())
    assert not list(desk.vault.folders.cache.glob("vectors-*"))


def test_the_words_answer_while_the_model_loads_and_meaning_follows(side, stand_in):
    sidebar = with_puppy(side)
    desk, meaning = sidebar.desk, sidebar.desk.workspace.engine.meaning
    meaning.turn_on().result()
    meaning.build().result()
    stand_in.free.clear()
    sidebar.search("dog sick")
    assert desk.sidebar.search_page.status.text() == "Searching by meaning…"
    stand_in.free.set()
    desk.wait(lambda: "Tuesday" in sidebar.texts())
    sidebar.click("Puppy vomited")
    desk.wait(lambda: desk.texts() == ["Puppy vomited"])


def test_a_download_that_fails_says_why_and_leaves_it_off(desk, hub):
    desk.workspace.actions["search.meaning"].run()
    section = section_of(desk)
    desk.click("Download and turn on")
    desk.wait(section.problem.isVisible)
    assert "granite" in section.problem.text().lower() and section.switch.text() == "Download and turn on"
    assert not desk.workspace.engine.meaning.is_on


def test_no_button_is_offered_before_it_can_say_that_it_downloads(desk, hub, monkeypatch):
    meaning = desk.workspace.engine.meaning
    status, late = meaning.status().result(), Future()
    monkeypatch.setattr(meaning, "status", lambda: late)
    desk.workspace.actions["search.meaning"].run()
    section = section_of(desk)
    desk.wait(section.isVisible)
    assert not section.switch.isVisible()
    late.set_result(status)
    desk.wait(section.switch.isVisible)
    assert section.switch.text() == "Download and turn on"


def test_a_second_click_on_cancel_does_not_download_again(desk, hub, monkeypatch):
    meaning, downloads = desk.workspace.engine.meaning, []
    monkeypatch.setattr(meaning, "turn_on", lambda: downloads.append(Job()) or downloads[-1])
    desk.workspace.actions["search.meaning"].run()
    desk.click("Download and turn on")
    desk.click("Cancel")
    monkeypatch.setattr(meaning, "status", Future)  # It never comes, so the button goes on saying Cancel.
    downloads[0].set_exception(CancelledByUserError())
    desk.settle()
    desk.click("Cancel")
    assert len(downloads) == 1
