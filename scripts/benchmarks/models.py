"""Language models beside the first release's: reading notes, forms, languages, speed, memory and download."""

import argparse
import json
import re
from pathlib import Path
from typing import Any

from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.errors import EntryNotFoundError

from beckmann_agent.language.tongues import tongue_of
from beckmann_agent.models.replies import language_line
from beckmann_agent.models.running.store import DEFAULTS, FORMER_DEFAULT
from benchmarks.common import report
from benchmarks.model_trial import CASES, trial
from benchmarks.release import RELEASE, release_python

CANDIDATES = [DEFAULTS["language"], "HuggingFaceTB/SmolLM3-3B", FORMER_DEFAULT]


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench models")
    parser.add_argument("names", nargs="*", default=CANDIDATES, help="Hugging Face ids")
    parser.add_argument("--speed", action="store_true", help="ask no questions")
    parser.add_argument("--show", action="store_true", help="print each reply")
    options = parser.parse_args(arguments)
    prompts = [] if options.speed else _prompts()
    before = json.loads(release_python(f"from benchmarks.model_trial import printed; printed('', {prompts!r})"))
    for name in ["", *options.names]:
        print(f" {name or f'{FORMER_DEFAULT} as {RELEASE} ran it'}")
        figures = trial(name, prompts) if name else before
        replies = dict(zip(prompts, figures["replies"], strict=True))
        if options.show:
            print(*(f"    {prompt!r}: {reply!r}" for prompt, reply in replies.items()), sep="\n")
        if replies:
            _report_quality(replies)
        _report_speed(figures, before)
        report("download (MB)", _download_size(name or FORMER_DEFAULT) // 10**6)


def _prompts() -> list[str]:
    asked = [case["ask"] for cases in (*CASES["questions"].values(), CASES["forms"]) for case in cases]
    return asked + [_in_its_language(case) for case in CASES["languages"].values()]


def _in_its_language(case: dict[str, str]) -> str:
    return f"{case['ask']}\n\n{language_line(case['ask'], ())}"


def _report_quality(replies: dict[str, str]) -> None:
    for kind, cases in CASES["questions"].items():
        report(f"{kind}: right of {len(cases)}", sum(_is_right(case, replies[case["ask"]]) for case in cases))
    forms, languages = CASES["forms"], CASES["languages"]
    report(
        f"forms, asked for in words: right of {len(forms)}",
        sum(_json(replies[form["ask"]]) == form["values"] for form in forms),
    )
    answered = ((language, case, replies[_in_its_language(case)]) for language, case in languages.items())
    report(
        f"other languages: right, and in the language, of {len(languages)}",
        sum(_is_right(case, reply) and tongue_of(reply) == language for language, case, reply in answered),
    )


def _report_speed(figures: dict[str, Any], before: dict[str, Any]) -> None:
    for measure, target in (("reading", "0.8"), ("writing", "2")):
        report(f"{measure} (tokens a second)", figures[measure])
        report(f"{measure}, beside the release", figures[measure] / before[measure], target)
    report("first word after the notes (s)", figures["first"])
    report("first word when the notes were read before (s)", figures["again"])
    report("first word, with the worker's start (s)", figures["ready"], "5")
    report("the worker's peak memory (MB)", figures["memory"], "3500")


def _is_right(case: dict[str, str], reply: str) -> bool:
    found = re.search(case.get("right", CASES["unknown"]), reply, re.IGNORECASE)
    return bool(found and not ("wrong" in case and re.search(case["wrong"], reply[: found.start()], re.IGNORECASE)))


def _json(reply: str) -> object:
    try:
        return json.loads(reply)
    except ValueError:
        return None


def _download_size(name: str) -> int:
    """Of the weights, which are all but a few megabytes of it."""
    try:
        index = Path(hf_hub_download(name, "model.safetensors.index.json"))
        return int(json.loads(index.read_bytes())["metadata"]["total_size"])
    except EntryNotFoundError:
        return get_hf_file_metadata(hf_hub_url(name, "model.safetensors")).size or 0
