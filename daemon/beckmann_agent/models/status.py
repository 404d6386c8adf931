"""The models' part of `beckmann status`. It loads no model, calls no server and writes nothing."""

from contextlib import closing
from dataclasses import dataclass

from beckmann_agent.models.profile import local_models, profile, stand_in
from beckmann_agent.models.records import Records
from beckmann_agent.models.running.store import StoredModel, amount
from beckmann_agent.settings import Settings
from beckmann_agent.storage.locks import is_locked


@dataclass(frozen=True)
class ModelStatus:
    backend: str
    name: str
    state: str  # off, not downloaded, downloaded, preparing, not yet called, ready or failing
    embedder: str  # its name, or "lexical matching" and why
    calls: int
    prompt_tokens: int
    completion_tokens: int
    last_error: str  # empty once a later call has succeeded
    device: str  # what the embedded model last ran on, if it has
    coming: str  # the new default and how far it is, while the former one answers


def model_status(settings: Settings) -> ModelStatus:
    model = profile(settings)
    local = {stored.kind: stored for stored in local_models(settings)}
    former = stand_in(settings)
    with closing(Records(settings.state_dir)) as records:
        usage, problem = records.usage(model.key), records.problem(model.key)
        embedder = _embedder(local.get("embedder"), records)
        device = records.device(former.folder.name if former else model.key)
        coming = _coming(local["language"], records) if former else ""
    if settings.model.backend == "none":
        state = "off"
    elif model.local:
        state = _state(former or local["language"], failing=problem is not None)
    else:
        state = "failing" if problem else "ready" if usage[0] else "not yet called"
    return ModelStatus(settings.model.backend, model.name, state, embedder, *usage, str(problem or ""), device, coming)


def _coming(stored: StoredModel, records: Records) -> str:
    waiting = records.problem(stored.workshop.name) or "`beckmann run` downloads it"
    state = "preparing" if is_locked(stored.workshop) else waiting
    return f"{stored.name} ({amount(stored.download_size)}) will replace it: {state}"


def _embedder(stored: StoredModel | None, records: Records) -> str:
    if stored is None:
        return "lexical matching (`embedder` is none)"
    problem = records.problem(stored.folder.name)
    state = _state(stored, failing=problem is not None)
    if state == "ready":
        return stored.name
    return f"lexical matching ({problem if state == 'failing' else f'{stored.name}: {state}'})"


def _state(stored: StoredModel, *, failing: bool) -> str:
    if not stored.ready() and is_locked(stored.workshop):
        return "preparing"
    if failing:
        return "failing"
    return "ready" if stored.ready() else "downloaded" if stored.earlier else "not downloaded"
