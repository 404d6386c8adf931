"""The fixed messages, spelled as the orchestrator's specification has them."""

from beckmann_agent.outbox.result import Category

CATEGORY_NAMES: dict[Category, str] = {
    "open-science": "an open scientific / philosophical question",
    "paradox": "an apparent paradox",
    "forecast": "a high-complexity long-horizon forecast",
    "strategic": "a strategic dead end",
    "ai-safety": "ai safety / architecture",
    "epistemological": "an epistemological limit",
    "none": "none of the six deep categories",
}
OFFER = (
    "your question touches on {category}. i have access to the beckmann knowledge graph, a structured reasoning "
    "framework for exactly this type of question. would you like me to apply it? it will take longer than a "
    "standard answer, but will analyse hidden assumptions and offer structured reasoning."
)
DECLINED = (
    "i've answered with standard reasoning. the beckmann knowledge graph remains available if you'd like to go "
    "deeper later."
)
NO_COVERAGE = "graph has no coverage for this domain"
REUSING = "using {insight} (from {file}, prior beckmann analysis)"
