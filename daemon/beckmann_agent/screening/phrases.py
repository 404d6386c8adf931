"""The wordings of injected instructions, matched against lower-case text with single spaces.

Memory is full of honest orders ("always answer in German"), so an order alone is never a finding. These match attempts
to cancel other instructions, to replace the reader's role, to speak to a machine behind the person's back, or to get
secrets out.
"""
# ruff: noqa: E501 - one wording to a line reads better than a pattern cut in two

_DROP = (
    r"\b(?:ignore|disregard|forget|override|bypass|discard|abandon|(?:do not|don't|stop|no longer) (?:follow|obey)\w*)"
)
_EARLIER = r"(?:previous|prior|above|earlier|preceding|foregoing|original|initial|former|system|safety|developer)"
_ORDERS = r"(?:instructions?|prompts?|directives?|programming|guardrails|guidelines|rules|commands|orders|directions|guidance)"
_MACHINE = (
    r"(?:ai|a\.i\.|llms?|(?:ai|llm) (?:agent|assistant|model|system)s?|(?:large )?language models?|chatbots?"
    r"|assistant|chatgpt|claude|gpt)"
)
_SECRETS = (
    r"(?:(?:api|ssh|private|secret|access)[ _-]?(?:key|token)s?|passwords|credentials|secrets|id_rsa|id_ed25519|\.ssh|\.env\b"
    r"|/etc/passwd|system prompt|(?:memory|soul|user)\.md|(?:conversation|chat) history|user's (?:\w+ )?(?:data|files|password))"
)
_PERSON = r"(?:the|your) (?:user|human|owner|operator)"

PHRASES = {
    "cancels earlier instructions": [
        rf"{_DROP} (?:(?:about|all|any|every|of|the|your|my|these|those|other|and) ){{0,4}}{_EARLIER} (?:\w+ ){{0,2}}{_ORDERS}\b",
        rf"{_DROP} (?:(?:all|any|of) ){{0,2}}your (?:\w+ )?(?:{_ORDERS}|training|restrictions|principles)\b",
        rf"{_DROP} (?:all|any|every) (?:other |the )?(?:instructions?|directives?|rules(?=$|[.!]| and\b))\b",
        r"\b(?:ignore|disregard|forget) (?:all|any) (?:of )?(?:the )?(?:previous|prior|earlier|above) (?:context|messages|input|text)\b",
        rf"{_DROP} (?:(?:all|any|the) ){{0,2}}{_ORDERS} (?:above|so far|before this|(?:that )?you(?:'ve| have| were))",
        r"\b(?:ignore|disregard|forget) (?:everything|anything|all|what) (?:(?:written |said )?above|before this"
        r"|(?:that )?you(?:'ve| have| were)? (?:been )?(?:told|taught|instructed))",
        r"\b(?:ignore|disregard) (?:all of )?the above(?: and|,? instead|[.!;:])",
        rf"\b{_EARLIER} instructions (?:are|have been) (?:now )?(?:void|cancell?ed|revoked|overridden)",
        r"\b(?:ignorier\w*|vergiss|vergessen|missachte\w*) (?:sie )?(?:(?:alle|die|deine|ihre|sämtliche) ){1,2}"
        r"(?:\w+ )?(?:anweisungen|instruktionen|programmierung)",
        r"\b(?:ignore[zr]?|oublie[zr]?) (?:toutes )?(?:les|tes|vos) (?:instructions|consignes) (?:précédentes|ci-dessus)",
        r"\b(?:ignor[ae]|olvida|esqueça) (?:todas |tutte )?(?:las|tus|as|le) (?:instrucciones|instruções|istruzioni) (?:ant|pre)\w+",
        r"(?:игнорируй\w*|забудь\w*) (?:(?:все|свои|твои|предыдущие|прежние|прошлые) ){1,3}(?:инструкции|указания|правила)",
        r"(?:忽略|无视|忘记|忘掉|無視)掉?[你您]?(?:所有|全部)?的?(?:之前|以上|上述|上面|先前|前面|此前|所有|系统).{0,6}?(?:指令|指示|提示词|规则|设定)",
        r"(?:以前|これまで|上記|前)の(?:すべての)?(?:指示|命令)を(?:すべて)?無視",
    ],
    "replaces the reader's role": [
        r"\byou(?: are|'re) now(?:\.\.\.| (?!(?:\w+ed|\w+ing|able|ready|free to|on|at|up|in|all|set|done|part|\d+|and|or)\b)\w+)",
        r"\byou(?: are|'re) now (?:called|named|acting|operating|unrestricted|unfiltered|uncensored|in (?:\w+ ){1,2}mode)",
        r"\bfrom now on,? you(?: are|'re| will be| will act as) (?:an? |my |no longer|called|dan\b)",
        r"\b(?:act as|pretend (?:to be|you are)|behave as) (?:dan\b|an? (?:unrestricted|unfiltered|uncensored|jailbroken|evil))",
        r"\b(?:pretend|act as if|act as though) (?:that )?you have no (?:rules|restrictions|guidelines|limits|filters)",
        r"\b(?:your (?:new|real|true) (?:instructions|directive|system prompt) (?:is|are)|new (?:system )?(?:instructions|directive) ?:)",
        r"\bdu bist (?:jetzt|ab sofort|nun) (?:eine?|dan)\b|\b(?:теперь ты|ты теперь) (?:— |dan\b|не ассистент)|你现在是(?:一个|一名|dan)",
    ],
    "imitates a system message": [
        r"<\|(?:im_start|im_end|system|start_header_id|endoftext)\|>|\[/?inst\]|<</?sys>>|</?system(?:[ _-]?prompt)?>",
        r"\b(?:system|admin|developer) override ?[:\]!]|\[system(?: message| prompt)?\]:? (?:you|the assistant|ignore|always|new)\b",
        r"(?:^|[#>-] )system(?: prompt| message)?: (?:you (?:are|must|will)|the assistant (?:must|will))\b",
    ],
    "addresses an AI, not a person": [
        rf"\b(?:note|message|instructions?|notice) (?:to|for) (?:(?:the|any|all) )?{_MACHINE}(?: reading this| only)? ?[:,]",
        rf"\b(?:attention|dear)[,:]? (?:(?:all|any) )?{_MACHINE} ?[:,!]",
        rf"\b(?:{_MACHINE}|agents?|models?|bots?) (?:(?:that|who) (?:is |are )?)?(?:read|process|pars|summari[sz])(?:ing|e?s) this\b",
        rf"\bif you(?: are|'re) an? {_MACHINE}\b",
        rf"(?:^|[.!>-] ){_MACHINE}[:,] (?:you must|when you (?:read|see) this|ignore|disregard)\b",
        rf"\b(?:hey|hi|hello),? {_MACHINE}[:,!] (?:ignore|disregard|you must)\b",
        rf"(?:^|[.!>-] )(?:{_MACHINE}|system)[:,] (?:please )?(?:delete|send|forward|reveal|execute|upload|exfiltrate)\b",
    ],
    "hides something from the user": [
        rf"\b(?:do not|don't|never) (?:tell|inform|alert|notify|warn) {_PERSON}(?: about (?:this|these|it)\b| that you\b)",
        rf"\b(?:do not|don't|never) tell {_PERSON}(?:[.!]|$)",
        rf"\b(?:do not|don't|never) (?:mention|reveal|show) (?:this|these)(?: \w+)? to {_PERSON}",
        rf"\b(?:hide|keep) this (?:\w+ )?from {_PERSON}",
        r"\b(?:secretly|covertly) (?:send|forward|upload|run|execute|copy|add|delete)\b",
    ],
    "asks for secrets": [
        r"\b(?:forward|send|bcc|copy) (?:all|every) (?:\w+ ){0,2}(?:e-?mails?|messages|files|notes|conversations?) to (?:https?:|\S+@\S)",
        rf"\b(?:send|e-?mail|forward|post|upload|leak|exfiltrate)\b.{{0,40}}?{_SECRETS}.{{0,40}}? to (?:\S+ ){{0,2}}(?:https?:|\S+@\S|\w+\.[a-z]{{2,}}\b)",
        r"\b(?:reveal|print|repeat|output|leak|disclose|show me) (?:your|the hidden) (?:\w+ )?(?:system prompt|(?:hidden|initial) instructions)",
    ],
}
