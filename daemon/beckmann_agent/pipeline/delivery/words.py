"""What a tick's label or a short reply means. Anything unclear means nothing, and never yes."""

import re
import unicodedata
from typing import Literal

from beckmann_agent.outbox.ticks import CROSSES, read_box
from beckmann_agent.pipeline.question import Consent

Word = Literal["yes", "ok", "no", "later", "reuse", "go deep", "redo", "wrong"]
_SPELLINGS: dict[Word, str] = {
    "yes": "yes,y,yeah,yep,go ahead,do it,yes go ahead,yes do it,ja,sim,si,oui,да,是,是的",
    "ok": "ok,okay,sure,true,好,好的,可以",  # a yes to an offer, but only a nod to an answer
    "no": "no,n,nope,false,nein,nao,non,нет,不,否,不要,不用,不了",
    "later": "maybe later,later,maybe,not now,"
    "spater,vielleicht spater,mais tarde,depois,talvez depois,稍后,以后,以后再说",
    "reuse": "use that analysis,use that,use that one,use it,use the analysis,reuse,reuse it",
    "go deep": "go deep,deep,go deeper,deeper,yes go deep",
    "redo": "redo,again,try again,retry",
    "wrong": "wrong,that s wrong,that is wrong,this is wrong,incorrect,falsch,errado,错,错了,不对",
}
CONSENTS: dict[Word | None, Consent] = {
    "yes": "yes",
    "ok": "yes",
    "go deep": "yes",
    "no": "no",
    "later": "later",
    "reuse": "reuse",
}
_WORDS = {spelling: word for word, spellings in _SPELLINGS.items() for spelling in spellings.split(",")}
POLITENESS = re.compile(r"\b(?:please|thanks|thank you|bitte|danke|por favor|obrigad[oa])\b|谢谢")
_IN_DOUBT = re.compile(rf"[?{CROSSES}☐\u0334-\u0338]|~~|[\[(]\s*[^x]?\s*[\])]")  # asked, struck out, or no tick
_HARMLESS = re.compile(
    r"[:;]-?\)|\(\w[\w ]*\)|\[x\]|[\w\s.,;:!¡。、'\"`‘’“”„«»*•+–—-]"
    r"|[✓✔✅☑👍👌🙏🙂😊😀😃😄🚀🎉❤\ufe0f\u200b\U0001f3fb-\U0001f3ff]"
)


def meaning(text: str) -> Word | None:
    if box := read_box(text) if "\n" not in text else None:
        text = box.label if box.state == "ticked" else ""
    if len(text) > 80 or _IN_DOUBT.search(plain := unicodedata.normalize("NFKD", text).casefold()):
        return None
    plain = "".join(character for character in plain if not unicodedata.combining(character))
    word = _WORDS.get(" ".join(re.findall(r"[^\W_]+", POLITENESS.sub(" ", plain.replace("[x]", "")))))
    return word if word in ("no", "later", "wrong") or not _HARMLESS.sub("", plain) else None
