"""Help > About chatdesk."""

from chatdesk.translation import tr
from chatdesk.ui.state.registries import Action
from chatdesk.ui.state.workspace import Workspace


def install(workspace: Workspace) -> None:
    def show_about() -> None:
        from chatdesk.ui.features.about.dialog import AboutDialog

        AboutDialog(workspace.window, workspace.bridge, workspace.engine).open()

    label = tr("About chatdesk")
    workspace.actions.add(Action("app.about", label, show_about, menu="help", icon="info", order=900))
