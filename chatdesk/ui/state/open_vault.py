"""What belongs to the open vault, however many windows show it."""

from PySide6.QtCore import QObject, Signal

from chatdesk.engine.engine import Engine
from chatdesk.engine.turns import Asked
from chatdesk.ui.state.catalogue import Catalogue
from chatdesk.ui.state.change_queue import ChangeQueue
from chatdesk.ui.state.drafts import Drafts
from chatdesk.ui.state.latest_words import LatestWords
from chatdesk.ui.state.marks import Marks
from chatdesk.ui.state.model_directory import ModelDirectory
from chatdesk.ui.state.trash_expiry import TrashExpiry
from chatdesk.ui.widgets.bridge import Bridge
from chatdesk.ui.widgets.theme import Theme


class OpenVault(QObject):
    """It lives from unlocking until Lock or quit. Work that must happen once, not once a window, is its child."""

    notice = Signal(object)  # Every notice of the engine's, on the GUI thread.
    turn_notice = Signal(object)  # The same for its turns.
    calls_changed = Signal()
    settled = Signal()  # A first chat is on screen: the time for any start-up work that can wait.
    closing = Signal()  # Before Lock or quit. Whatever a slot asks of the engine is still saved.

    def __init__(self, engine: Engine, theme: Theme, parent: QObject) -> None:
        super().__init__(parent)
        self.engine = engine
        self.bridge = bridge = Bridge(self)
        self.drafts = Drafts(engine.unsent, bridge, self)
        self.catalogue = Catalogue(engine.chats, bridge, self)
        self.changes = ChangeQueue(bridge, self.catalogue, self)
        self.marks = Marks(engine.local, bridge, self.drafts, self)
        self.trash_expiry = TrashExpiry(engine.trash, bridge, self.catalogue, self.changes, self.marks, self)
        self.models = ModelDirectory(engine, bridge, theme, self)
        self.waiting_calls: list[Asked] = []  # Any window may open their chats.
        self._is_settled = False
        self.notice.connect(self.drafts.follow)
        self.notice.connect(self.catalogue.take_notice)
        self.notice.connect(self.models.on_vault_notice)
        self.turn_notice.connect(self.marks.take_notice)
        self.turn_notice.connect(self.changes.take_notice)
        self.closing.connect(self.changes.flush)
        engine.subscribe(bridge.listener(self.notice.emit))
        engine.turns.subscribe(LatestWords(bridge, self.turn_notice.emit).hear)

    def add_waiting_call(self, asked: Asked) -> None:
        """It goes by itself once it is answered, or its turn is stopped."""

        def remove(_: object) -> None:
            self.waiting_calls.remove(asked)
            self.calls_changed.emit()

        self.waiting_calls.append(asked)
        self.bridge.watch(asked.answer, remove, remove)
        self.calls_changed.emit()

    def settle(self) -> None:
        if not self._is_settled:
            self._is_settled = True
            self.engine.watch()
            self.catalogue.complete()
            self.settled.emit()
