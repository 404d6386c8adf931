"""Gives a reply to the running daemon, without loading anything that the daemon already has."""

from pathlib import Path

from beckmann_agent.errors import BeckmannError
from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.pipeline.delivery.words import CONSENTS, meaning
from beckmann_agent.service.state import is_running
from beckmann_agent.settings import Settings
from beckmann_agent.storage.files import write_new


def hand_over_reply(settings: Settings, given: str, text: str) -> Path | None:
    """Returns where the answer will appear, or None if the caller has to do the work."""
    outbox = Outbox(settings.outbox_dir)
    name = outbox.resolve(given)
    is_offer = not outbox.has(name, "answer")
    unclear = not text.strip() or (is_offer and meaning(text) not in CONSENTS)
    if unclear or not is_running(settings):  # a refusal belongs on this terminal, not in the outbox
        return None
    if not is_offer:
        from beckmann_agent.pipeline.delivery.jobs import for_reply

        # In the inbox, a follow-up by that name would be taken for answers to the onboarding questions.
        if name == "onboarding" or for_reply(outbox.document(name), text, "", outbox) is None:
            return None
    try:
        write_new(settings.inbox_dir / f"{name}.reply", f"{text}\n")
    except FileExistsError:
        raise BeckmannError(f"An earlier reply to {name!r} is still in hand.", "Wait for its answer.") from None
    return outbox.path(name, "answer") if is_offer else outbox.root
