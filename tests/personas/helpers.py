import re

_BLOCK = re.compile(
    r"\n<!-- pattern:(?P<id>.+) -->\n## (?P=id)\n\n- \*\*Description\*\*: (?P<text>.+)\n"
    r"- \*\*Tier\*\*: (?P<tier>HOT|WARM|COLD)\n- \*\*Specificity\*\*: -?\d+\n- \*\*Persona weight\*\*: \d\.\d{4}\n"
    r"- \*\*Occurrences \(last 10\)\*\*: (?P<occurrences>.*)\n- \*\*Updated\*\*: \S+\n<!-- /pattern:(?P=id) -->(?=\n)"
)


def blocks(path):
    """A file's blocks by id, read as strictly as the upstream skill reads them."""
    text = path.read_bytes().decode() if path.exists() else ""
    found = {block["id"]: block for block in _BLOCK.finditer(text)}
    assert len(found) == text.count("<!-- pattern:") == text.count("<!-- /pattern:")
    return found


def texts(path):
    return [block["text"] for block in blocks(path).values()]


def history(folder):
    """The fields of each line, without its time."""
    head, blank, *lines = (folder / "weight-history.md").read_text().splitlines()
    assert (head, blank) == ("# Weight History", "")
    return [tuple(field.strip() for field in line.split(" | ")[1:]) for line in lines]


def contents(folder):
    """Without the holds that an undo leaves."""
    paths = (path for path in folder.rglob("*") if path.name not in (".beckmann", "holds.json"))
    return {path: path.is_file() and path.read_bytes() for path in paths}


def state(agent, clock, slug, text, times=3, **pause):
    for _ in range(times):
        clock.advance(**pause or {"hours": 1})
        kept = agent.remember(text, persona=slug)
    return kept


def in_prompt(agent, slug):
    return agent.parts.memories.of(agent.parts.scope(slug)).most_binding_first()
