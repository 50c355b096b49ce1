"""Using the real window on a real X server, with its keyboard and mouse."""

import json
import subprocess
from pathlib import Path

from tests.support._processes import wait_until


class Window:
    """Needs only shortcuts, the window's title and the commands, so it drives a frozen build too."""

    def __init__(self, chatdesk, screen):
        self.chatdesk, self.screen = chatdesk, screen
        self.process = None

    def open(self, *arguments, **options):
        self.process = self.chatdesk.start(*arguments, **options)
        self.screen.wait_for_window(self.process)

    def quit(self):
        self.screen.press("ctrl+q")
        assert self.process.wait(120) == 0
        wait_until(lambda: not self.screen.title(), "the window to go")

    def wait_for_chat(self, title):
        wait_until(lambda: self.screen.title() == f"{title} — chatdesk", f"the chat {title!r} to be open")

    def new_chat(self):
        self.screen.press("ctrl+n")
        self.wait_for_chat("New chat")

    def send(self, prompt, *, title=None, messages=2):
        """Waits until the chat of that title has that many messages on disk, and returns it as `show` prints it."""
        self.screen.type(prompt)
        self.screen.press("Return")

        def answered():
            assert self.process.poll() is None, "The window has closed"
            chats = self.chatdesk.json("list")
            return [chat for chat in chats if (chat["title"], chat["message_count"]) == (title or prompt, messages)]

        (chat,) = wait_until(answered, f"the reply to {prompt!r}", seconds=240, pause=0.5)
        shown = self.chatdesk.json("show", chat["id"])
        asked, reply = shown["messages"][-2:]
        assert (asked["role"], asked["text"], reply["role"]) == ("user", prompt, "assistant")
        assert reply["text"].strip() and reply["ending"] in ("finished", "cut_short"), reply
        return shown


class ObservedWindow(Window):
    """Also finds things by the words on them, or by their accessible names. `chatdesk` must be `PYTHON -m chatdesk`."""

    def open(self, **options):
        program = [self.chatdesk.program[0], "-P", str(Path(__file__).with_name("_observed_window.py"))]
        super().open(program=program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options)

    def ask(self, question):
        print(question, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer, "The window has closed"
        return json.loads(answer)

    def find(self, start):
        """The place of that text, or else of the first that starts with it."""
        texts = self.ask("texts")
        return texts.get(start) or next((place for text, place in texts.items() if text.startswith(start)), None)

    def wait_for(self, start):
        try:
            return wait_until(lambda: self.find(start), repr(start))
        except AssertionError as error:
            raise AssertionError(f"{error}. The window shows {list(self.ask('texts'))}") from None

    def click(self, start, button=1):
        def at_rest():
            place = self.wait_for(start)
            self.screen.xdotool("mousemove", *place)
            return self.find(start) == place

        wait_until(at_rest, f"{start!r} to stop moving")
        self.screen.xdotool("click", button)

    def fill(self, name, text):
        self.click(name)
        self.wait_for_focus(name)
        self.screen.press("ctrl+a")
        self.screen.type(text)

    def wait_for_focus(self, name):
        wait_until(lambda: self.ask("focus") == name, f"the keyboard to be in {name!r}")

    def run_command(self, label):
        """From the command palette."""
        self.screen.press("ctrl+shift+p")
        self.wait_for_focus("Command")
        self.screen.type(label)
        self.screen.press("Return")

    def send(self, prompt, **options):
        self.wait_for_focus("Message")
        shown = super().send(prompt, **options)
        wait_until(lambda: "Stop" not in self.ask("texts"), "the reply to end")
        return shown
