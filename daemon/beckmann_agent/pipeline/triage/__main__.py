"""Rebuild the shipped heads after a change to the examples: `python -m beckmann_agent.pipeline.triage`."""

from contextlib import closing

from beckmann_agent.models.hub import Models
from beckmann_agent.pipeline.triage.examples import FORM, SAID, TURN
from beckmann_agent.pipeline.triage.heads import SHIPPED
from beckmann_agent.pipeline.triage.training import train
from beckmann_agent.settings import load_settings


def rebuild() -> None:
    with closing(Models(load_settings(embedder="", graph_embedder=""))) as models:
        embedder, english = models.embedder(), models.graph_embedder()
        if not embedder.semantic or english is None:
            raise SystemExit("The default embedders could not be downloaded. Check the network and try again.")
        heads = {"words": train(None), "default": train(embedder), "english": train(english, english_only=True)}
        for task in (FORM, TURN, SAID):
            heads |= {f"{task.prefix}words": train(None, task), f"{task.prefix}default": train(embedder, task)}
        heads[f"{SAID.prefix}english"] = train(english, SAID, english_only=True)
        for name, head in heads.items():
            path = SHIPPED / f"{name}.npz"
            path.write_bytes(head.to_bytes())
            print(path)


if __name__ == "__main__":
    rebuild()
