"""The MCP server: its tools for memory and the graph, and hot memory as a resource."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Annotated

from mcp.server import MCPServer
from pydantic import Field

from beckmann_agent import __version__
from beckmann_agent.agent import Agent
from beckmann_agent.candidates.deciding.queue import Entry
from beckmann_agent.graph.finding.paths import Connection, connect
from beckmann_agent.mcp.calls import call
from beckmann_agent.mcp.question_tools import ADDS, READS, Persona, Project, add_ask_and_reply, add_own_model_tools
from beckmann_agent.search.records import Hit
from beckmann_agent.storage.templates import packaged
from beckmann_agent.wiring import Parts

Limit = Annotated[int, Field(ge=1, le=100, description="How many to return at most.")]
History = Annotated[bool, Field(description="Also find statements that the user has since corrected.")]
_WITHHELD = "(withheld: `beckmann audit` flagged this text)"


@dataclass(frozen=True)
class Remembered:
    """With plain text for paths: some clients warn at every start of a schema's `format: path`."""

    text: str
    file: str
    repeat: bool
    superseded: list[str]
    conflict: str | None


def build_server(parts: Parts) -> MCPServer:
    instructions, agent = packaged("mcp/instructions.txt"), Agent(parts.settings, parts=parts)
    server = MCPServer("beckmann", version=__version__, instructions=instructions, log_level="WARNING")
    for add in (add_ask_and_reply, add_own_model_tools, _add_memory):
        add(server, agent)
    _add_graph(server, parts)
    return server


def _add_memory(server: MCPServer, agent: Agent) -> None:
    # What these return goes into the client's prompt, so flagged text is left out as it is from ours.

    @server.tool(annotations=READS)
    async def search(
        query: str, limit: Limit = 10, persona: Persona = None, project: Project = None, history: History = False
    ) -> list[Hit]:
        """Search the user's memory, daily notes and prior analyses.

        Each hit has its file, line and date, and in `supersedes` the earlier statements that it replaced. If two hits
        disagree, the later date holds. A `secondhand` hit is an assistant's words, and no evidence about the user.
        """

        def screened() -> list[Hit]:
            hits = agent.search(query, limit, persona or None, project=project or None, history=history)
            return [
                replace(hit, supersedes=tuple(old for old in hit.supersedes if not agent.flagged(old.text)))
                for hit in hits
                if not agent.flagged(hit.text)
            ]

        return await call(screened)

    @server.tool(annotations=ADDS)
    async def remember(text: str, project: Project = None, persona: Persona = None) -> Remembered:
        """Keep a fact or preference that the user stated. A repeat counts as a use, not as a second entry."""
        kept = await call(lambda: agent.remember(text, persona or None, project=project or None))
        conflict = str(kept.conflict) if kept.conflict else None
        return Remembered(kept.text, str(kept.file), kept.repeat, kept.superseded, conflict)

    @server.resource("beckmann://memory/hot", name="hot-memory", title="Hot memory", mime_type="text/markdown")
    async def hot_memory() -> str:
        """The user's standing preferences and notes, which every answer should respect."""
        return "".join("- " + text.replace("\n", "\n  ") + "\n" for text in await call(agent.hot_memory))


def _add_graph(server: MCPServer, parts: Parts) -> None:
    def screened(start: str, end: str) -> Connection:
        way = connect(parts.graphs.load(), start, end)
        edges = [
            replace(edge, description=_WITHHELD) if parts.screen.flagged(edge.description) else edge
            for edge in way.edges
        ]
        return replace(way, edges=edges)

    @server.tool(annotations=READS)
    async def graph_path(start: str, end: str) -> Connection:
        """Show how two nodes of the knowledge graph connect, edge by edge. A near miss gets suggested ids."""
        return await call(lambda: screened(start, end))

    @server.tool(annotations=READS)
    async def candidates(limit: Limit = 20) -> list[Entry]:
        """List the open and accepted gaps in the graph, most wanted first."""
        found = await call(lambda: parts.candidates.entries(parts.now()))
        waiting = (entry for entry in found if entry.status in ("open", "accepted"))
        return [*islice((entry for entry in waiting if not parts.screen.flagged(entry.model_dump_json())), limit)]
