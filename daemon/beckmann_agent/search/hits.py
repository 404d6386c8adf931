"""From positions in a corpus to whole entries, with their dates and what they replaced."""

from collections.abc import Sequence
from datetime import date

from beckmann_agent.search.corpus import Corpus, Piece
from beckmann_agent.search.records import Earlier, Hit, unit_of
from beckmann_agent.storage.markup import one_line


def hits_at(corpus: Corpus, positions: Sequence[int], *, matched: bool = False) -> dict[int, Hit]:
    """By position and in that order, not yet scored. With `matched`, `part` is the piece at that position."""
    spans = {position: corpus.entry(position) for position in positions}
    pieces = corpus.pieces(place for span in spans.values() for place in span)
    hits = {}
    for position, span in spans.items():
        if all(place in pieces for place in span):
            row, piece, source = corpus.rows[position], pieces[position], corpus.source(position)
            hits[position] = Hit(
                text="".join(pieces[place].text for place in span),
                file=str(source.path.absolute()),
                line=int(row["line"]),
                tier=source.tier,
                score=0.0,
                context=piece.context,
                persona=source.persona,
                project=piece.project or None,
                date=date.fromordinal(row["day"]),
                dated=bool(row["dated"]),
                watched=not row["dated"] and bool(row["day"] > corpus.first_read(position)),
                superseded=bool(row["superseded"]),
                supersedes=_replaced_by(pieces[span.start], span.start, corpus),
                part=piece.text.strip() if matched and len(span) > 1 else "",
                secondhand=bool(row["secondhand"]),
                page=int(row["line"]) if unit_of(source.path) == "page" else None,
            )
    return hits


def _replaced_by(piece: Piece, position: int, corpus: Corpus) -> tuple[Earlier, ...]:
    """Also what those had replaced."""
    chain, texts, persona = [position], [piece.text], corpus.source(position).persona
    for text in texts:  # grows as it is read
        for place, old in corpus.retired.items():
            ours = old.project == piece.project and _is_quoted(text, old.successor) and place not in chain
            if ours and corpus.source(place).persona == persona:
                chain.append(place)
                texts.append(old.text)
    newest_first = sorted(chain[1:], key=lambda place: (corpus.rows["day"][place], place), reverse=True)
    return tuple(_earlier(place, corpus) for place in newest_first)


def _earlier(position: int, corpus: Corpus) -> Earlier:
    row, pieces = corpus.rows[position], corpus.pieces(corpus.entry(position))
    return Earlier(
        "".join(each.text for each in pieces.values()), date.fromordinal(row["day"]) if row["dated"] else None
    )


def _is_quoted(text: str, successor: str) -> bool:
    if not successor or text[:1] != successor[0]:
        return False
    return one_line(text).startswith(successor[:-1]) if successor.endswith("…") else one_line(text) == successor
