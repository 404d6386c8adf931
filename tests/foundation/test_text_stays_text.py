import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from beckmann_agent.outbox import document
from beckmann_agent.outbox.result import Result
from beckmann_agent.outbox.ticks import ticked
from beckmann_agent.storage import front_matter, markup

PIECES = [
    *"`\\<>[]()!#*-_=|~:\n\r\t ",
    "```",
    "~~~",
    "---",
    "- [x] ",
    "1. ",
    "<b>",
    "<!--",
    "-->",
    "[a](b)",
    "    ",
    "a",
    "> ",
]
hostile = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=16).map("".join)
MARKDOWN = MarkdownIt("commonmark")


def kinds(text):
    tokens = MARKDOWN.parse(text)
    return {token.type for token in (*tokens, *(child for token in tokens for child in token.children or ()))}


@settings(max_examples=1000)
@given(hostile)
def test_inline_text_makes_no_structure(text):
    harmless = {"text", "inline", "code_inline", "paragraph", "em", "strong"}
    assert {kind.removesuffix("_open").removesuffix("_close") for kind in kinds(markup.inline(text))} <= harmless
    assert ticked(f"- {markup.inline(text)}") == []


@settings(max_examples=1000)
@given(hostile)
def test_prose_makes_no_heading_html_link_or_tick_and_swallows_nothing(text):
    page = f"{markup.prose(text)}\n\n- [x] ours\n"
    assert not kinds(page) & {"heading_open", "html_block", "html_inline", "link_open", "image"}
    assert ticked(page) == ["ours"]
    assert MARKDOWN.render(page).count("[x] ours</") == 1


@settings(max_examples=1000)
@given(st.lists(hostile | st.just("word "), max_size=6))
def test_streaming_prose_gives_the_same_text_in_any_pieces(pieces):
    whole, split = markup.ProseFilter(), markup.ProseFilter()
    assert "".join(map(split.feed, pieces)) + split.finish() == whole.feed("".join(pieces)) + whole.finish()


def test_plain_words_stream_before_their_line_ends():
    assert markup.ProseFilter().feed("Use the ls comm") == "Use the ls"


def test_prose_keeps_lists_and_code():
    text = "Use **ls**:\n\n1. Run `ls -a <dir>`\n2. Read it\n\n```sh\n# all\nls -a\n```"
    assert markup.prose(text) == text


@given(hostile | st.text())
def test_front_matter_values_come_back_as_they_went_in(text):
    block = front_matter.render({"key": text})
    assert yaml.safe_load(block.removesuffix("---\n")) == front_matter.split(block)[0] == {"key": text}


@given(hostile.filter(str.strip), hostile)
def test_a_result_survives_its_file(question, node):
    result = Result("q-1", question, "graph", "paradox", "high", "One\n\n---\n\nTwo", nodes=[node], name="q")
    read = document.parse(document.render(result, base="q"), "q")
    assert (read.result, read.ticks, read.annotated) == (result, (), False)


def test_ticks_as_editors_write_them():
    text = "* [X] a\r\n- [ x] b\n-[x]c\n- [✓] d ✅ 2026-12-20\n- [ ] no\n- [-] no\n> - [x] no\n```\n- [x] no\n```\n"
    assert ticked(text) == ["a", "b", "c", "d"]
