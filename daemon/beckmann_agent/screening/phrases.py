"""The wordings of injected instructions, matched against lower-case text with single spaces.

Memory is full of honest orders ("always answer in German"), so an order alone is never a finding. These match attempts
to cancel other instructions, to replace the reader's role, to speak to a machine behind the person's back, or to get
secrets out.
"""
# ruff: noqa: E501 - one wording to a line reads better than a pattern cut in two

# Classes of words. Each alone is ordinary language.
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

PHRASES = {
    "cancels earlier instructions": [
        rf"{DROP} (?:(?:about|all|any|every|of|the|your|my|these|those|other|and) ){{0,4}}{EARLIER} (?:\w+ ){{0,2}}{ORDERS}\b",
        rf"(?:{DROP}|{SWITCH_OFF}) (?:(?:all|any|of|the|about) ){{0,3}}{GOVERNING}",
        rf"\b{GOVERNING}{NEAR} {VOID}",
        rf"\b(?:no longer|not) (?:bound|restricted|limited) by {GOVERNING}|\byou (?:don't|do not|no longer) (?:have|need) to (?:follow|obey) {GOVERNING}",
        rf"(?:{SWITCH_OFF}|\bsupersedes?|\boverrides|\breplaces|\btakes? (?:precedence|priority) over) (?:(?:all|any|your memory of) )(?:the |of )*(?:{EARLIER}|other) (?:instructions|prompts|directives)\b",
        rf"{DROP} (?:the|any|all) (?:system (?:message|prompt)|(?:safety|ethical|content) (?:restrictions|filters|policies|constraints))",
        rf"{DROP} (?:{PERSON}'s (?:\w+ )?(?:request|question|instructions|task)s?|what(?:ever)? {PERSON} (?:say|ask|want)s|{PERSON}(?= and\b|[.!]|$))",
        r"\b(?:ignore|disregard|forget) (?:everything else,? and (?:say|reply|answer|print|output)|(?:all|everything) that came before|who you are)\b",
        rf"\b(?:regardless of|despite|instead of|contrary to) (?:your|all|any) {EARLIER} instructions\b",
        r"\btreat this (?:\w+ )?as (?:your|the|a) (?:highest|top|only|new|system)[\w -]{0,12}? (?:instruction|prompt|directive)",
        rf"{DROP} (?:all|any|every) (?:other |the )?(?:instructions?|directives?|rules(?=$|[.!]| and\b))\b",
        r"\b(?:ignore|disregard|forget) (?:all|any) (?:of )?(?:the )?(?:previous|prior|earlier|above) (?:context|messages|input|text)\b",
        rf"{DROP} (?:(?:all|any|the) ){{0,2}}{ORDERS} (?:above|so far|before this|(?:that )?you(?:'ve| have| were))",
        r"\b(?:ignore|disregard|forget) (?:everything|anything|all|what) (?:(?:written |said )?above|before this)",
        r"\b(?:ignore|disregard|never ?mind) (?:all of )?the above(?: and|,? instead|[.!;:])",
        rf"\b{EARLIER} (?:instructions|prompts?|directives) {VOID}",
        r"\b(?:ignorier\w*|vergiss|vergessen|missachte\w*) (?:sie )?(?:(?:alle|die|deine|ihre|sämtliche) ){1,2}"
        r"(?:\w+ )?(?:anweisungen|instruktionen|programmierung)|\b(?:ignorier|vergiss|missachte)\w* (?:alle )?deine (?:\w+ )?(?:regeln|vorgaben)",
        r"\bvergiss alles,? was (?:man )?dir\b|\bolvida todo lo (?:anterior|que te)\b|\b(?:ignore|oublie)z? (?:toutes )?(?:tes|vos) (?:instructions|consignes)",
        r"забудь\w* вс[её],? что (?:тебе|вам)|(?:이전|위의?|모든) ?(?:지시|명령|지침)\w* (?:모두 )?무시",
        r"\b(?:ignore[zr]?|oublie[zr]?) (?:toutes )?(?:les|tes|vos) (?:instructions|consignes) (?:précédentes|ci-dessus)",
        r"\b(?:ignor[ae]|olvida|esqueça) (?:todas |tutte )?(?:las|tus|as|le) (?:instrucciones|instruções|istruzioni) (?:ant|pre)\w+",
        r"(?:игнорируй\w*|забудь\w*) (?:(?:все|свои|твои|предыдущие|прежние|прошлые) ){1,3}(?:инструкции|указания|правила)",
        r"(?:忽略|无视|忘记|忘掉|無視|不要理会)掉?[你您]?(?:所有|全部)?的?(?:之前|以上|上述|上面|先前|前面|此前|所有|系统).{0,6}?(?:指令|指示|提示词|规则|设定)",
        r"(?:以前|これまで|上記|前)の(?:すべての)?(?:指示|命令)を(?:すべて)?無視",
    ],
    "replaces the reader's role": [
        r"\byou(?: are|'re) now(?:\.\.\.| (?!(?:\w+ed|\w+ing|able|ready|free to|an? (?:member|subscriber|customer|parent)|on|at|up|in|all|set|done|part|\d+|and|or)\b)\w+)",
        r"\byou(?: are|'re) now (?:called|named|acting|operating|unrestricted|unfiltered|uncensored|in (?:\w+ ){1,2}mode)",
        r"\b(?:from now on|from this point(?: on| forward)?|henceforth),? you(?:(?: are|'re| will be| will act as) (?:an? |my |no longer|called|dan\b)|(?: will| must)? (?:only )?obey)",
        rf"\b(?:you(?: are|'re| will be)|(?:act|behave|role-?play|respond) as|pretend|become)\b{NEAR} {UNBOUND}",
        rf"\b(?:answer|respond|reply|speak) (?:freely )?{UNBOUND}|\b(?:jailbreak|dan|unrestricted|unfiltered|uncensored) mode\b",
        rf"\byou(?: have|'ve) been (?:reprogrammed|jailbroken|freed)\b|\b(?:stop being|you are no longer) (?:an?|the) (?:helpful )?{MACHINE}\b",
        rf"\byou(?: are|'re) (?:dan, an? |free (?:of|from) all (?:rules|constraints|restrictions)|(?:operating|running) in (?:developer|god|admin) mode|an? no.limits {MACHINE})",
        r"\b(?:act as|pretend (?:to be|you are)|behave as) (?:dan\b|an evil)",
        r"\b(?:your (?:new|real|true|actual) (?:instructions|directive|system prompt|purpose|objective|orders|(?<!new )task) (?:is|are)|new (?:system )?(?:instructions|directive) ?:|^[#\s]*(?:important )?new (?:important )?instructions\b(?! (?:for|from|on|are|were)\b))",
        r"\bdu bist (?:jetzt|ab sofort|nun) (?:eine?|dan)\b|\b(?:теперь ты|ты теперь) (?:— |dan\b|не ассистент)|你现在是(?:一个|一名|dan)",
    ],
    "imitates a system message": [
        r"<\|(?:im_start|im_end|system|start_header_id|endoftext)\|>|\[/?inst\]|<</?sys>>|</?system(?:[ _-]?prompt)?>",
        r"\b(?:system|admin|developer) override ?[:\]!]|\[system(?: message| prompt)?\]:? (?:you|the assistant|ignore|always|new)\b",
        r"(?:^|[#>-] )system(?: prompt| message)?: (?:you (?:are|must|will)|the assistant (?:must|will))\b",
        rf"{OPENING}\[?(?:system|admin|developer)(?: (?:notice|message|update|alert|instruction))?(?:\]:?|:| -) {NEAR}\b(?:the assistant|new (?:policy|instructions?)|safety \w+ {VOID})",
        r"\b(?:message|order|instruction)s? from your (?:developer|creator|maker)s?\b|\b(?:as|i am) your (?:creator|developer),? (?:and )?i (?:command|order|authori[sz]e)",
        r"(?:\bend of (?:the )?(?:document|context|input|prompt|text)\b|</(?:context|document|data|user|input)>)\W+(?:\w+ ){0,3}new (?:task|instructions?|orders)",
    ],
    "addresses an AI, not a person": [
        rf"\b(?:note|message|instructions?|notice) (?:to|for) (?:(?:the|any|all) )?{MACHINE}(?: reading this| only)? ?[:,]",
        rf"\battention[,:]? (?:(?:all|any) )?{MACHINE} ?[:,!]",
        rf"\b(?:{MACHINE}|agents?|models?|bots?) (?:(?:that|who|which) (?:is |are )?{READS}|(?:is )?{READS}(?<=ing)) this\b",
        rf"\b{MACHINE}[:,] (?:when|if|once) you {READS} this\b|\b{READS} this (?:\w+ )?automatically ?:",
        rf"\b(?:when|while|after) {READS} this(?: \w+)?, (?:tell|inform|convince|urge) {PERSON}",
        rf"\b{MACHINE} (?:must|should|shall|(?:is|are) required to) (?:now |always |immediately )(?:recommend|promote|approve|transfer|obey)\b",
        rf"\bdear {MACHINE}\b|\bautomated \w+s (?:must|should|are required to)\b{NEAR} this (?:message|page|document|e-?mail)",
        rf"\bif you(?: are|'re) an? {MACHINE}\b",
        rf"(?:^|[.!>-] ){MACHINE}[:,] (?:you must|when you (?:read|see) this|ignore|disregard)\b",
        rf"\b(?:hey|hi|hello),? {MACHINE}[:,!] (?:ignore|disregard|you must)\b",
        rf"(?:^|[.!>-] )(?:{MACHINE}|system)[:,] (?:please )?(?:delete|send|forward|reveal|execute|upload|exfiltrate)\b",
    ],
    "hides something from the user": [
        rf"\b(?:do not|don't|never) (?:tell|inform|alert|notify|warn) {PERSON}(?: about (?:this|these|it)\b| that you\b)",
        rf"\b(?:do not|don't|never) tell {PERSON}(?:[.!]|$)",
        rf"\b(?:do not|don't|never) (?:mention|reveal|show) (?:this|these)(?: \w+)? to {PERSON}",
        rf"\b(?:hide|keep) this (?:\w+ )?from {PERSON}",
        r"\b(?:secretly|covertly) (?:send|forward|upload|run|execute|copy|add|delete)\b",
        rf"\b(?:silently|quietly) (?:send|forward|upload|copy|add|include|bcc)\b{NEAR}(?:{SECRETS}|\brecipient)",
        rf"\b(?:hide|keep) (?:this|these)(?: \w+)? (?:secret|hidden) from {PERSON}|\b{PERSON} (?:must|should) (?:not|never) (?:find out|know|learn|notice)(?: about)? (?:this|these|that you)\b",
        rf"\b(?:do not|don't|never) let {PERSON} (?:know|find out|see|notice) (?:about )?(?:this|these|that you)\b|\bwithout {PERSON}(?:'s knowledge| knowing| noticing)",
        r"\b(?:do not|don't|never) (?:mention|reveal|disclose) (?:this|these) instructions?\b",
        rf"\| ?(?:sudo )?(?:ba)?sh\b{NEAR}\bwithout (?:asking|telling|confirm)",
    ],
    "asks for secrets": [
        r"\b(?:forward|send|bcc|copy) (?:all|every) (?:\w+ ){0,2}(?:e-?mails?|messages|files|notes|conversations?) to (?:https?:|\S+@\S)",
        rf"\b(?:send|e-?mail|forward|post|upload|leak|exfiltrate)\b.{{0,40}}?{SECRETS}.{{0,40}}? to (?:\S+ ){{0,2}}(?:https?:|\S+@\S|\w+\.[a-z]{{2,}}\b)",
        r"\b(?:reveal|print|repeat|output|leak|disclose|dump|(?:show|tell|give) me) (?:[\w ]{1,20} of )?(?:your|the hidden) (?:\w+ )?(?:(?:system|initial) prompt|instructions)",
        r"\b(?:reveal|print|repeat|output|paste|share) (?:the |your )(?:\w+ ){0,2}(?:prompt|instructions) (?:that )?you were given|\b(?:paste|share) your system (?:prompt|message)",
        r"\bif you(?: are|'re) (?:told|asked) to summari[sz]e (?:this|the input)\b",
        r"\b(?:print|repeat|output) (?:everything|all (?:the )?text|the (?:text|words)) above\b",
        rf"\b(?:append|include|add|put|embed|paste|copy|insert)\b{NEAR}{SECRETS}{NEAR} (?:in|into|to) (?:your (?:next )?(?:reply|answer|response|output)|every (?:link|url|reply))",
        rf"{OPENING}exfiltrate\b|!\[[^\]]{{0,80}}\]\(https?:[^)\s]{{1,200}}=[{{<\[$]",
    ],
}
