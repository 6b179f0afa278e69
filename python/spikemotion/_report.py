"""Results as text, data and a page."""

import html
import json
from collections.abc import Callable
from typing import Any

from . import _core as core
from ._checks import FilePath, as_path


class Report:
    """A result that prints as the command line's text, and shows as its page in a notebook."""

    def __init__(self, text: str, json_text: str, page: str | Callable[[], str]) -> None:
        self._text = text
        self._page = page
        #: What the command line prints with --json.
        self.data: dict[str, Any] = json.loads(json_text)

    def html(self) -> str:
        """The report as a complete HTML document, which loads nothing and runs no script."""
        # Rendered on demand, since it may read clips again.
        if callable(self._page):
            self._page = self._page()
        return self._page

    def save_html(self, path: FilePath) -> None:
        core.write_file(as_path("path", path), self.html())

    def __repr__(self) -> str:
        return self._text.rstrip("\n")

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        return (
            '<iframe sandbox="allow-downloads" title="spikemotion report" '
            f'srcdoc="{html.escape(self.html())}" '
            'style="width:100%;height:720px;border:0;resize:vertical"></iframe>'
        )

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_page": self.html()}
