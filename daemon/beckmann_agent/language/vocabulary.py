"""Word lists for `words.py` and `dates.py`, folded as those fold: lower case, no accents."""

_STOP_WORDS = {
    "en": """a about after again all also am an and any are as at be because been before being both but by can could
        did do does doing done during each for from had has have having he her here hers herself him himself his how i
        if in into is it its itself just me might more most much must my myself no nor not of off on once only or other
        our ours out over own please same shall she should so some such than that the their theirs them themselves then
        there these they this those through to too until up us very was we were what when where whether which while who
        whom whose why will with would you your yours yourself""",
    "de": """aber als am an auch auf aus bei bin bis da das dass dem den der des die diese dieser du ein eine einem
        einen einer er es fur habe haben hat hatte ich ihr im in ist kann man mein meine meinem meinen meiner mich mir
        mit nach nicht noch nur oder sein sich sie sind so soll uber um und uns vom von vor wann war warum was welche
        welchem welchen welcher welches wenn wer werden wie wir wird wo wurde zu zum zur""",
    "fr": """a ai au aux avec c ce ces cette combien comment d dans de des du elle en est et il ils j je l la le les ma
        mais me mes mon ne nous on ou par pas pour pourquoi qu quand que quel quelle quelles quels qui quoi sa se ses
        son sont sur tu un une vous""",
    "es": """a al como con cual cuales cuando cuanto de del donde el ella en es esta este fue ha hay la las le lo los me
        mi mis no o para pero por que quien se si son su sus tiene un una y yo""",
    "pt": """a ao as com como da das de do dos e ela ele em esta eu foi isso mas me meu minha na nao nas no nos o onde
        os ou para por qual quais quando quanto que quem sao se seu sua tem um uma voce""",
    "it": """a al alla che chi come con cosa da dei del della di dove e gli ha ho i il in io la le lo ma mi mia mio nel
        nella non per perche quale quali quando si sono su un una""",
    "nl": """aan als bij dat de die dit een en er heb heeft het hoe ik in is je maar met mijn naar niet of om ook op te
        van voor waar waarom wanneer was wat we welke wie wordt zijn""",
    "ru": """а бы был была было в вы где да для до его ее если же за и из или к как какая какие какои когда кто ли мне
        мои моя мы на не но о он она они от по почему с так то ты у что это я""",
}
# English comes first, which settles ties between languages.
STOP_WORDS = {language: frozenset(words.split()) for language, words in _STOP_WORDS.items()}
# Cut out of the text, because no spaces mark them. Longer ones come first.
CHINESE_STOP_WORDS = (
    *(
        "为什么",
        "怎么样",
        "是不是",
        "什么",
        "怎么",
        "如何",
        "哪里",
        "哪个",
        "哪些",
        "多少",
        "我们",
        "请问",
        "一下",
        "一个",
    ),
    *"的了吗呢吧是我你",
)

# Forms that a suffix stemmer cannot join. Those that are as often other words (left, rose, bit) are left out.
_IRREGULAR = """become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, child children, choose chose chosen, come came, draw drew drawn, drink drank drunk,
    drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found, fly flew flown,
    foot feet, forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go goes went gone,
    grow grew grown, hear heard, hide hid hidden, hold held, keep kept, know knew known, learn learnt, lose lost,
    make made, man men, mean meant, meet met, mouse mice, pay paid, ride rode ridden, run ran, say said, see saw seen,
    seek sought, sell sold, send sent, show shown, sing sang sung, sit sat, sleep slept, speak spoke spoken,
    spend spent, stand stood, steal stole stolen, swim swam swum, take took taken, teach taught, tell told,
    think thought, throw threw thrown, tooth teeth, understand understood, wake woke woken, wear wore worn, win won,
    woman women, write wrote written"""
IRREGULAR = {form: base for base, *forms in map(str.split, _IRREGULAR.split(",")) for form in forms}

_MONTHS = (
    "january jan januar janvier enero janeiro gennaio januari",
    "february feb februar fevrier febrero fevereiro febbraio februari",
    "march mar marz mars marzo marco maart",
    "april apr avril abril aprile",
    "may mai mayo maio maggio mei",
    "june jun juni juin junio junho giugno",
    "july jul juli juillet julio julho luglio",
    "august aug aout agosto augustus",
    "september sep sept septembre septiembre setembro settembre",
    "october oct oktober octobre octubre outubro ottobre",
    "november nov novembre noviembre novembro",
    "december dec dezember decembre diciembre dezembro dicembre",
)
MONTHS = {name: number for number, names in enumerate(_MONTHS, 1) for name in names.split()}
_ABBREVIATIONS = {
    "leading": "dr mr mrs ms prof st vs cf ca approx e.g i.e z.b d.h bzw nr",
    "trailing": """etc al inc ltd co corp jr sr no fig vol pp ch sec min max incl esp resp dept est usw ggf evtl inkl
        jan feb mar apr jun jul aug sep sept oct okt nov dec dez""",
}
ABBREVIATIONS = {kind: frozenset(words.split()) for kind, words in _ABBREVIATIONS.items()}
