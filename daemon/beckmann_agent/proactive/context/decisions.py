"""Whether a sentence states a decision."""
# ruff: noqa: E501 - one wording to a line reads better than a pattern cut in two

import re

_ADVERBS = r"(?: (?:just|finally|now|all|also|already|both|then|eventually|ultimately|actually|definitely|officially))*"
_WE = rf"\b(?:we|i|the team)(?:'ve|'re|'m| have| has| had| are| am)?{_ADVERBS}"
_WILL = rf"(?:'ll| will| shall|(?:'re|'m| are| am) (?:going to|gonna)){_ADVERBS}"
_ADOPT = r"(?:use|go (?:with|for(?! it\b| a (?:walk|run|swim)))|stick (?:with|to)|switch|keep (?:the|using)|drop|adopt|store|host|stay (?:on|with)|migrate|standardi[sz]e)"
WORDINGS = (
    rf"(?<!be )(?<!been )\b(?:decided|opted|voted|resolved(?= to))(?: (?:to|on|that|against|for|not|we|i)\b)|{_WE} decided\b",
    rf"{_WE} (?:agreed(?! with)|cho(?:se|sen)(?! \w+ly\b)|picked(?! (?:up|some|at))|selected|settled on|landed on|ruled out|rejected|committed to(?= \w+ing\b)|made (?:a|the) (?:decision|call)|made up (?:my|our) minds?)\b",
    rf"{_WE} (?:(?:going|went|gone) (?:with|for)(?! (?:my|him|her|them|you|a (?:walk|run|swim))\b)|sticking (?:with|to(?! my))|ended up (?:choosing|picking|using|going with))\b",
    rf"{_WE} (?:switch|migrat)(?:ing|ed)(?! off| to another)(?: \w+){{0,3}} (?:to|from)\b|\bwe(?:'re| are) (?:moving|dropping|keeping|postponing|adopting|standardi[sz]ing)\b",
    rf"\b(?:we|i){_WILL} {_ADOPT}\b|\bwe(?:{_WILL}| won't| will not) (?:{_ADOPT}|ship|launch|build|deploy|run|charge|move|support|release|hire)\b",
    rf"\blet'?s (?:{_ADOPT}|pick(?! up)|choose|settle on|do(?=.*\bbecause\b))\b",
    r"(?:^\W*|\b(?:the|our|my|final) )(?:decision(?: made)?|decided|agreed|verdict|final answer)\W*(?:[:–—]| - )|^\W*(?:decided|chose|going with)\b",
    r"\b(?:the|our|my) (?:final )?(?:decision|choice|plan) (?:is|was)(?::| to\b| that\b| (?-i:[A-Z]))|\bit(?:'s| is| was| has been) (?:decided|agreed|settled)\b",
    r"\bthe (?:board|client|committee|team|management) (?:has )?(?:approved|agreed|chose|picked|signed off)\b|^(?:(?:ok|okay|fine|right|so)\W+)+(?:\S+ ){1,3}it is[.!]?$",
    r"\b(?:wir|ich) (?:haben|habe) .{0,100}(?:entschieden|beschlossen|geeinigt)|\bwir (?:nehmen|setzen auf|bleiben bei)\b|^entscheidung:|\b(?:hebben|heb) besloten",
    r"\b(?:hemos|he) (?:decidido|elegido)|\b(?:decidimos|decidí|elegimos|escolhemos|decidi)\b|\b(?:avons|j'ai|on a) (?:décidé|choisi|opté)|\b(?:abbiamo|ho) (?:deciso|scelto)",
    r"\b(?:мы|я) (?:реши|выбра|договори)л\w*|^решили\b|^решение:|(?:我们?|团队|已经?|最终|^)决定|我们(?:就用|选择了|选了|采用)|に(?:決め|決定し)(?:まし)?た|기로 (?:결정)?했",
)
_DECIDED = re.compile("|".join(WORDINGS), re.IGNORECASE)
_NOT_REAL = re.compile(
    r"\b(?:if|whether|suppose|assuming|imagine|unless|maybe|perhaps|might|wish|wenn|falls|says|translate)\b|如果|^(?:he|she|they)\b"
    r"|(?:\b(?:what|why|how|which \w+|not|never|nobody|no one|no)|n't)(?: (?:yet|has|have|really))* $",
    re.IGNORECASE,
)
_DENIED = re.compile(r"\bnicht\b.*(?:entschieden|beschlossen)|\buse an (?:example|analogy)\b", re.IGNORECASE)


def states_decision(sentence: str) -> bool:
    """Not one that is supposed, denied, asked about or told of a character."""
    found = _DECIDED.search(sentence)
    return bool(found and not _NOT_REAL.search(sentence[: found.start()]) and not _DENIED.search(sentence))
