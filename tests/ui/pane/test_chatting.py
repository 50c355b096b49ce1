def test_typing_and_enter_sends_and_titles_the_chat(desk):
    desk.type("Which tram?")
    desk.press("Return")
    desk.wait(lambda: desk.texts() == ["Which tram?", "You said: Which tram?"])
    assert desk.editor.text() == ""
    assert desk.pane.header.title.text() == "Which tram?"
    assert desk.window.windowTitle() == "Which tram? — chatdesk"
    assert desk.transcript.isVisible()
    assert desk.focused() is desk.editor
