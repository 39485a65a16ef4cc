"""Tells the words of a question that name its subject from those that are only there for the grammar.

Ranking uses them all. This decides whether a match means anything, and whether a question stands alone.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from turnkeep.knowledge.search import terms


class _Words(NamedTuple):
    pointing: frozenset[str]
    """They stand for something that was named before."""
    all: frozenset[str]


def _words(pointing: str, others: str) -> _Words:
    return _Words(
        frozenset(pointing.casefold().split()), frozenset(f"{pointing} {others}".casefold().split())
    )


_ENGLISH = _words(
    "he her him his it its she that their them these they this those else",
    """a about all also am an and any are as at be been but by can could did do does for from had has have how i if
    in into is many may me much my no not of on or our please s should so some t tell than the then there to us was
    we were what when where which who whom whose why will with would you your""",
)
# One language's grammar is another's subject, as "war" and "die" are, so a question is taken to be in one of these.
_IN_LATIN_LETTERS = (
    _words(
        "dafür damit davon dazu dessen diese diesem diesen dieser dieses er ihm ihn sein seine sie",
        """aber als am an auch auf aus bei bin bitte das dass dem den der des die du ein eine einem einen
        einer es für gibt habe haben hat ich ihr ihre im in ist kann man mein meine mich mir mit nach nicht
        oder sich sind um und viel viele vom von wann war waren warum was welche welcher welches wer werden
        wie wir wird wo wurde zu zum zur""",
    ),
    _words(
        "ça cela celle celui elle elles il ils leur leurs sa ses son",
        """a à ai au aux avec c ce cette combien comment d dans de des du en est et j je l la le les ma mes
        mon ne nous on ou où par pas pour pourquoi qu quand que quel quelle quelles quels qui quoi se sont
        sur t un une vous y""",
    ),
    _words(
        "él ella ellas ellos esa ese eso esto su sus",
        """a al como cómo con cual cuál cuando cuándo cuánta cuánto cuántos de del donde dónde el en es está
        fue hay la las lo los me mi no o para por que qué quien quién se son un una y yo""",
    ),
    _words(
        "dela dele ela elas ele eles essa esse isso isto seu sua",
        """a ao as com como da das de do dos e é em está eu foi há meu minha na não no o onde os ou para por
        qual quando quanto que quem são se um uma""",
    ),
    _words(
        "essa esso lei loro lui quella quello questa questo sua suo",
        """a al c che chi ci come con cosa da dei del della di dove e è gli ha ho i il in io l la le lo mi
        mio non o per perché qual quale quando quanto si sono un una""",
    ),
    _words(
        "daarvan dat deze dit ervan haar hem hij hun ze zij",
        """aan bij de die een en er heb heeft het hoe hoeveel ik in is je kan met mijn naar niet of om op te
        van voor waar waarom wanneer was wat we welke wie wordt zijn""",
    ),
)
_IN_OTHER_SCRIPTS = _words(
    """его ее её ей ему их него нее неё нем нём них он она они оно эта эти это этого этом этот він вона вони воно це
    它 他 她 这个 那个 這個 那個 その それ あの あれ この これ 彼 그것 그거 이것 이거""",
    """а без бы был была были было в во вы где да для до есть же за зачем и из или к как какая какие какой
    когда кто ли меня мне мои мой моя мы на не нет но о об от по почему при про с сколько со так то ты у чем что я
    де є з і коли скільки хто чи що як
    ある あり いく いた いま いる えて から くら くだ ださ さい した して しま する すか せん たい って つい いて
    ない なん まし ます りま れま どう どこ いつ だれ 多少""",
)
# In a pair of characters, one of these is enough: the other then counts by itself.
_PARTICLES = re.compile("[はのがをにでとも何私的了是在吗嗎呢吧什么麼哪谁誰怎我你这這那个個和은는을를의에]")
_ONE_KANA = re.compile("[ぁ-ヿ]")


def keywords(words: Sequence[str]) -> list[str]:
    grammar = _of(words).all | _IN_OTHER_SCRIPTS.all
    return [
        word
        for word in words
        if not (word in grammar or _PARTICLES.search(word) or _ONE_KANA.fullmatch(word))
    ]


def points_back(words: Sequence[str]) -> bool:
    return not (_of(words).pointing | _IN_OTHER_SCRIPTS.pointing).isdisjoint(words)


def length(words: Sequence[str]) -> float:
    """Where a script has no spaces, a usual word gives three terms: two characters, and their pair."""
    return sum(1 if terms.is_unspaced(word) else 3 for word in words) / 3


def _of(words: Sequence[str]) -> _Words:
    """English, unless the question has several of another language's words, and more of those."""
    other = max(_IN_LATIN_LETTERS, key=lambda language: len(language.all.intersection(words)))
    is_other = len(other.all.intersection(words)) > max(len(_ENGLISH.all.intersection(words)), 1)
    return other if is_other else _ENGLISH
