"""Every module in tests/support is a pytest plugin, so its fixtures are available everywhere."""

from pathlib import Path

pytest_plugins = [f"tests.support.{path.stem}" for path in sorted((Path(__file__).parent / "support").glob("[!_]*.py"))]
