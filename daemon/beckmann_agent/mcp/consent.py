"""Asking the person, not their model, before the graph is used."""

from typing import Any, Literal

from mcp.server.elicitation import AcceptedElicitation, DeclinedElicitation, ElicitationResult
from mcp.server.mcpserver.context import Context
from pydantic import BaseModel, Field

from beckmann_agent.pipeline.question import Consent


class Choice(BaseModel):
    """The form that the person sees."""

    choice: Literal["yes", "no", "maybe later"] = Field(title="Use the knowledge graph?")


class NotAsked(Choice):
    """Stands in where there was no need, or no way, to ask."""

    choice: Literal["maybe later"] = "maybe later"


def can_elicit(context: Context[Any, Any]) -> bool:
    """A bare capability means forms; one that names only URLs does not."""
    elicitation = context.client_capabilities and context.client_capabilities.elicitation
    return bool(elicitation and (elicitation.form is not None or elicitation.url is None))


def consent_of(outcome: ElicitationResult[Choice]) -> Consent | None:
    """None also for a dismissed form: silence is never consent, and never a refusal."""
    if isinstance(outcome, DeclinedElicitation):
        return "no"
    if not isinstance(outcome, AcceptedElicitation) or isinstance(outcome.data, NotAsked):
        return None
    return "later" if outcome.data.choice == "maybe later" else outcome.data.choice
