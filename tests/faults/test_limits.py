"""Each limit of docs/inbox.md, at its edge and far beyond, against a daemon with little memory."""

import os
import resource

import pytest

from tests.support.daemon import DEEP, ROUTINE, wait_for

KIB = 1024
HUGE = 4 * KIB**3
CAP = 600 * KIB**2  # thread stacks count too


def head(lines):
    return f"---\n{lines}\n---\n{ROUTINE}"


WITHIN = {
    "size.txt": ROUTINE + " " * (256 * KIB - len(ROUTINE) - 1) + "?",
    "n" * 200 + ".txt": ROUTINE,
    "names.md": head(f"project: {'p' * 120}\nthread: {'t' * 120}"),
    "depth.md": head(f"a: {'[' * 7}{']' * 7}"),
    "items.md": head(f"a: [{'x, ' * 3900}]"),
}
BEYOND = {
    "over.txt": ("a" * (256 * KIB + 1), "256 KiB"),
    "over-reply.reply": ("a" * (256 * KIB + 1), "256 KiB"),
    **{f"{key}.md": (head(f"{key}: {'x' * 121}"), "120 bytes") for key in ("project", "persona", "thread")},
    "nested.md": (head(f"a: {'[' * 8}{']' * 8}"), "8 levels"),
    "abyss.json": ("[" * 256 * KIB, "nested"),
    "many.md": (head(f"a: [{'x,' * 100_000}]"), "4,000"),
    "bomb.md": (head("a0: &a0 x\n" + "\n".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]" for n in range(60))), "alias"),
}


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
@pytest.mark.slow
def test_every_limit_holds_under_a_memory_cap(desk, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # it reserves memory for each core
    agent = desk.agent()
    full, over = (agent.ask(question).name for question in (DEEP, "Does free will exist?"))
    daemon = desk.start()
    resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (CAP, CAP))

    for name, content in [*WITHIN.items(), *((name, content) for name, (content, _) in BEYOND.items())]:
        desk.drop(name, content)
    desk.drop("m" * 201 + ".txt", ROUTINE)
    os.truncate(desk.drop(".huge", ""), HUGE)
    (desk.inbox / ".huge").rename(desk.inbox / "huge.txt")
    (desk.inbox / "endless.txt").symlink_to("/dev/zero")
    os.truncate(desk.outbox / f"{over}.offer.md", HUGE)
    desk.drop(f"{over}.reply", "yes")
    ticked = desk.read(f"{full}.offer.md").replace("- [ ] no", "- [x] no").encode()
    (desk.outbox / f"{full}.offer.md").write_bytes(ticked.ljust(4 * KIB**2))

    for name in (*WITHIN, f"{full}.md"):
        desk.wait(f"{name.partition('.')[0]}.answer.md")
    causes = {name.partition(".")[0]: cause for name, (_, cause) in BEYOND.items()}
    causes |= {"m" * 200: "200 bytes", "huge": "256 KiB", "endless": "link", over: "4096 KiB"}
    for name, cause in causes.items():
        assert cause in desk.wait(f"{name}.error.md"), name
    wait_for(lambda: not desk.waiting(), "an empty inbox")
    assert daemon.stop() == 0
    assert "ERROR" not in desk.log.read_text()
