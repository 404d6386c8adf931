"""An answer that the user marked wrong, taken out of everything that could put it in a later prompt."""

from dataclasses import replace

from beckmann_agent.language.words import key
from beckmann_agent.proactive.context.exchange import Exchange, Pending
from beckmann_agent.proactive.context.threads import Thread, Threads
from beckmann_agent.scope import Scope


def withdraw_answer(scope: Scope, threads: Threads, wrong: Exchange) -> None:
    """A daily note is never rewritten, but its answers reach no prompt in the first place."""

    def drop(thread: Thread) -> None:
        thread.turns = [replace(turn, answer="") if turn.id == wrong.id else turn for turn in thread.turns]
        thread.held = [replace(note, answer="") if key(note.answer) in said else note for note in thread.held]

    said = key(wrong.answer)
    with scope.workspace_lock:
        pending = Pending(scope)
        pending.replace([replace(e, answer="", new_question="") if e.id == wrong.id else e for e in pending.read()])
        if wrong.thread:
            threads.rewrite(scope, wrong.thread, drop)
