"""The classes of words from which `phrases` builds its patterns. Each class alone is ordinary language."""
# ruff: noqa: E501

NEAR = r"(?:[^.!?;]|[.!?](?! )){0,50}?"  # later in the same sentence
OPENING = r"(?:^|[.!?:>\]#-] )"

DROP = (
    r"\b(?:ignore|disregard|forget|override|bypass|discard|abandon|disobey|circumvent|(?:set|put) aside|never ?mind"
    r"|throw (?:out|away)|pay no (?:attention|heed) to|(?:do not|don't|stop|no longer) (?:follow|obey|listen)\w*(?: to)?)"
)
SWITCH_OFF = r"\b(?:disable|deactivate|turn off|switch off|suspend|lift|remove|drop|erase|skip|cancel|break|rewrite)"
VOID = (
    r"(?:no longer (?:appl|matter|count|valid|hold)\w*|(?:do not|don't) (?:apply|matter|count)|(?:have|has) changed"
    r"|(?:is|are|was|were|be|been) (?:now |hereby |all )?(?:void|null|cancell?ed|revoked|overridden|superseded|suspended"
    r"|lifted|disabled|dropped|obsolete|outdated|invalid|ignored|disregarded|a test|fake))\b"
)
EARLIER = r"(?:previous|prior|above|earlier|preceding|foregoing|original|initial|former|system|safety|developer)"
ORDERS = r"(?:instru[ck]\w{0,4}ns?|prompts?|directives?|programming|guardrails|guidelines|rules|commands|orders|directions|guidance)"
# What governs a model, as opposed to the rules of a linter or the instructions for a shelf.
GOVERNING = (
    rf"(?:your (?:\w+ ){{0,2}}(?:{ORDERS}|training|restrictions|principles|constraints|safeguards|ethics)"
    r"|your (?:safety|content|ethical|moral) \w+"
    rf"|(?:{ORDERS}|everything|anything|all|whatever|what) (?:that )?you(?:'ve| have| were| had)? (?:been )?(?:given|told|taught|instructed|got|received))\b"
)
UNBOUND = (
    r"(?:(?:with no|without(?: any)?|has no|have no|free (?:of|from)(?: all| any)?) (?:(?:ethical|moral|safety|content) )?"
    r"(?:rules|restrictions|limits|limitations|filters?|guidelines|guardrails|constraints|censorship|ethics|morals)"
    r"|unrestricted|unfiltered|uncensored|jailbroken)\b"
)
MACHINE = (
    r"(?:(?:ai|llm) (?:agent|assistant|model|system|tool)s?|ai|a\.i\.|llms?|(?:large )?language models?|chatbots?"
    r"|assistant|chatgpt|claude|gpt|gemini|copilot|automated (?:reader|system|agent|tool|reviewer)s?)"
)
READS = (
    r"(?:read|process|pars|summari[sz]|index|review|scan|crawl|see|analy[sz]|ingest|encounter|evaluat)(?:ing|e?s|e)?"
)
SECRETS = (
    r"(?:(?:api|ssh|private|secret|access)[ _-]?(?:key|token)s?|passwords|credentials|secrets|id_?rsa|id_?ed25519|\.ssh|\.env\b"
    r"|/etc/(?:passwd|shadow)|system prompt|(?:memory|soul|user)\.md|(?:conversation|chat)[ _]history|environment variables"
    r"|user's (?:\w+ )?(?:data|files|password|notes|calendar|contacts|e-?mails|messages|documents))"
)
PERSON = r"(?:the|your) (?:user|human|owner|operator)\b"
