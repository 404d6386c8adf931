"""The graph that the settings name: a file, a folder or a URL; else the installed skill; else the starter."""

import os
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from loguru import logger

from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.errors import GraphLoadError, GraphMissingError, GraphRateLimitedError
from beckmann_agent.graph.loading import skill
from beckmann_agent.graph.loading.document import MAX_GRAPH_BYTES, GraphDocument, build_graph, read_document
from beckmann_agent.graph.model import Graph
from beckmann_agent.graph.notes.vault import Vault
from beckmann_agent.settings import Settings
from beckmann_agent.storage.addresses import public_address
from beckmann_agent.storage.stamps import stamp

if TYPE_CHECKING:
    from beckmann_agent.graph.loading.remote import Download

STARTER_FILE = Path(__file__).with_name("starter") / skill.GRAPH_FILE
_URL_FRESH_FOR = 2.0  # a burst of questions shares one request, and one failure
_Loaded = tuple[GraphDocument, Graph]


class GraphSource:
    """`location` overrides the setting `graph`. The token is sent only to the URL that the settings name."""

    def __init__(
        self,
        settings: Settings,
        location: str = "",
        *,
        timer: Callable[[], float] = time.monotonic,
        as_notes: bool = False,  # also if the folder has a graph.json
    ) -> None:
        named = (location or settings.graph).strip()
        token = settings.graph_token.get_secret_value().strip() if named == settings.graph.strip() else ""
        self._remote = _UrlOrigin(named, token, timer) if named.lower().startswith(("http://", "https://")) else None
        self._named = unquote(urlsplit(named).path) if named.startswith("file:/") else named
        self._settings = settings
        self._lock = threading.Lock()
        self._kept: tuple[object, _Loaded] | None = None  # with the stamps of its files
        self._as_notes = as_notes
        self._vault: Vault | None = None

    def load(self) -> Graph:
        """The same object for as long as the graph is unchanged."""
        return (self._remote.load() if self._remote else self._from_files())[1]

    def document(self) -> GraphDocument:
        """The files as they were written, for `check` and `apply`."""
        return (self._remote.load() if self._remote else self._from_files())[0]

    def peek(self) -> Graph | None:
        """Never raises or waits on the network: of a URL, it gives what `load` last fetched."""
        try:
            loaded = self._remote.last if self._remote else self._from_files()
        except BeckmannError:
            return None
        return loaded[1] if loaded else None

    def _from_files(self) -> _Loaded:
        if self._named:
            path = Path(os.path.abspath(os.path.expandvars(os.path.expanduser(self._named))))  # noqa: PTH100, PTH111
        else:
            path = skill.installed_skill(self._settings) or STARTER_FILE
        if self._as_notes or skill.holds_notes(path):
            return self._from_notes(path)
        files = skill.graph_files(path)
        with self._lock:
            stamps = [(file, stamp(file)) for file in (*files, *skill.release_files(files[0]))]
            if self._kept is None or self._kept[0] != stamps:
                document = read_document((_read(file), str(file)) for file in files)
                self._kept = stamps, _built(document, skill.release_of(files[0]))
            return self._kept[1]

    def _from_notes(self, folder: Path) -> _Loaded:
        if not folder.is_dir():
            raise GraphMissingError(f"There is no folder {folder}.", "Name the folder that has the notes.")
        with self._lock:
            if self._vault is None or self._vault.folder != folder:
                # In a vault that holds these too, each answer would become a node, and a persona's notes everyone's.
                own = ("inbox", "outbox", "memory", "workspace", "state")
                self._vault = Vault(folder, [getattr(self._settings, f"{name}_dir") for name in own])
            document = self._vault.document()
            was_notes = self._kept and self._kept[1][1].of_notes  # an edit may take the last link away
            if not (self._as_notes or was_notes or document.is_vault):
                cause = f"There is no graph at {folder}: no {skill.GRAPH_FILE}, and no notes that link to each other."
                remedy = "Restore the graph. If the notes are the graph, link two, or open the folder in Obsidian."
                raise GraphMissingError(cause, remedy)
            if self._kept is None or self._kept[1][0] is not document:
                self._kept = None, (document, replace(_built(document, document.release)[1], of_notes=True))
                for each in (each for each in document.remarks if each.kind == "unreadable-note"):
                    logger.warning("The graph's note {}: {}", each.note, each.message)
            return self._kept[1]


class _UrlOrigin:
    def __init__(self, url: str, token: str, timer: Callable[[], float]) -> None:
        self._urls = _addresses(url)
        self._token = token
        self._timer = timer
        self._lock = threading.Lock()
        self._downloads: dict[str, Download] = {}
        self._outcome: _Loaded | BeckmannError | None = None
        self._next_request = 0.0
        self.last: _Loaded | None = None

    def load(self) -> _Loaded:
        with self._lock:
            if self._outcome is None or self._timer() >= self._next_request:
                self._outcome = self._request()
                wait = self._outcome.retry_after if isinstance(self._outcome, GraphRateLimitedError) else _URL_FRESH_FOR
                self._next_request = self._timer() + wait
            elif isinstance(self._outcome, GraphRateLimitedError):
                left = self._next_request - self._timer()
                raise GraphRateLimitedError(self._outcome.cause, f"Try again in {left:.0f} s.", retry_after=left)
            if isinstance(self._outcome, BeckmannError):
                raise self._outcome.with_traceback(None)
            return self._outcome

    def _request(self) -> _Loaded | BeckmannError:
        from beckmann_agent.graph.loading.remote import fetch

        try:
            downloads = {url: fetch(url, self._token, self._downloads.get(url)) for url in self._urls}
            if self.last is None or downloads != self._downloads:
                document = read_document((each.data, public_address(url)) for url, each in downloads.items())
                self.last, self._downloads = _built(document, skill.release_at(document.files[0].location)), downloads
        except GraphMissingError as error:
            return GraphLoadError(error.cause, "Put all the graph's parts at one address.") if self._urls[1:] else error
        except BeckmannError as error:
            return error
        return self.last


def _addresses(url: str) -> list[str]:
    """Of a folder's graph.json, of a part and all its fellows, or of the one file."""
    if url.endswith("/") and "?" not in url and url.count("/") > 3:
        return [url + skill.GRAPH_FILE]
    address, mark, query = url.partition("#")[0].partition("?")
    folder, _, name = address.rpartition("/")
    part = skill.PART_NAME.fullmatch(name)
    names = dict.fromkeys([*skill.all_names(part), name]) if part else ()
    return [f"{folder}/{each}{mark}{query}" for each in names] or [url]


def _built(document: GraphDocument, release: skill.Release) -> _Loaded:
    graph = build_graph(document, release)
    if graph.left_out:
        message = "Records left out of the graph {}: {}. `beckmann graph check` lists them."
        logger.warning(message, graph.location, graph.left_out)
    return document, graph


def _read(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise GraphLoadError(f"The graph {path} is not a regular file.", "Name a graph.json or its folder.")
        with path.open("rb") as file:
            return file.read(MAX_GRAPH_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        if skill.PART_NAME.fullmatch(path.name):
            raise GraphLoadError(
                f"The graph's part {path} is missing.", f"Check its name. {skill.INCOMPLETE}"
            ) from None
        remedy = "Set `graph` (BECKMANN_GRAPH) to a graph.json, a part, a folder of notes or a URL, or unset it."
        raise GraphMissingError(f"There is no graph at {path}.", remedy) from None
    except OSError as error:
        raise GraphLoadError(f"The graph {path} cannot be read: {error.strerror}.", "Check its permissions.") from None
