"""The few words that decide what a full stop means, in a hash table that kernels can read."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import CodePoints, code_points
from nerloom.base.kernels import kernel

Lexicon = NDArray[np.int64]

TITLE = 1  # an abbreviation that leads on to more, so never ends a sentence
ABBREVIATION = 2  # one that may end a sentence
IF_CAPITALISED = 4  # one that is an ordinary word in lower case
IF_NUMBERED = 8  # one that is an ordinary word unless a number follows
FUNCTION_WORD = 16  # capitalised, it starts a sentence; in lower case, it seldom ends one

_SHARED = {
    TITLE: "mr mrs ms dr prof st mt v vs cf e.g i.e mme mlle",
    ABBREVIATION: "co corp inc ltd bros jr sr etc ca jan feb apr aug sept oct nov dec",
    IF_NUMBERED: "no nos nr art fig figs vol pp ch sec tel ext mar jun jul sep",
}
_WORDS = {
    "en": {
        TITLE: """messrs rev gen col maj capt lt sgt cpl pvt adm cmdr brig gov sen sens rep reps pres supt
            insp pfc govs hon fr ft viz approx""",
        ABBREVIATION: """cos pty dept univ assn ave blvd rd esq ala ariz calif colo conn fla ga kan ky md mich
            minn mont neb nev okla tenn tex va vt wis wyo""",
        IF_CAPITALISED: "ark del ill ind la mass miss mo ore pa wash",
        FUNCTION_WORD: """a an the this that these those there he she it we they i you his her its our their
            my your and but or yet so if as at by for from in of on to with after before when while what who
            why how however although though because since some many most both meanwhile then""",
    },
    "de": {
        TITLE: """u n bzw vgl sog ggf evtl inkl exkl zzgl bspw insb geb gest gebr hr fr frl dipl ing med jur
            phil rer nat hl ev kath ehem stellv spvgg z.b d.h
            dt engl frz franz lat griech ahd mhd bzgl gem lt fa bsp""",
        ABBREVIATION: """usw nr str tel abs abb abt bd bde hrsg jh jhd chr mio mill mrd std min sek allg
            anm aufl febr okt dez ff ii iii iv vi vii viii ix xi xii xiii xiv xv xvi""",
        IF_NUMBERED: "max rd kap mo di mi do sa so",
        FUNCTION_WORD: """der die das den dem des ein eine einen einem einer er sie es wir ich ihr man sein
            seine ihre dies diese dieser dieses und aber oder doch denn auch als wenn weil dass wie was wer
            wo am an auf aus bei bis durch für im in mit nach seit um unter von vor zu zum zur da dabei
            damit danach dann dort hier so nun nur noch nicht außerdem""",
    },
    "es": {TITLE: "sr sra srta dra ud uds dña avda gral lic ing sta"},
    "fr": {TITLE: "mm mgr ste av bd"},
    "it": {TITLE: "sig dott avv ing"},
    "nl": {TITLE: "dhr mevr drs ir ing bijv"},
    "pt": {TITLE: "sr sra dra av eng"},
    "ru": {TITLE: "ул им проф акад пос", ABBREVIATION: "гг руб тыс млн млрд др"},
}

_SLOTS = 1021
_LONGEST = 10
_FLAG_BITS = 8


@kernel
def _find(lexicon: Lexicon, plain: CodePoints, start: int, end: int) -> tuple[int, int]:
    """A word's slot, by linear probing, and its 46-bit key. A slot holds a key above the word's flags."""
    key = 0
    for at in range(start, end):
        key = (key * 65599 + int(plain[at])) & (2**46 - 1)
    slot = key % _SLOTS
    while lexicon[slot] != 0 and lexicon[slot] >> _FLAG_BITS != key:
        slot = (slot + 1) % _SLOTS
    return slot, key


@kernel
def look_up(lexicon: Lexicon, plain: CodePoints, start: int, end: int) -> int:
    """The flags of the word `plain[start:end]`, in folded text and without its full stop; 0 if unknown."""
    if end - start > _LONGEST:
        return 0
    return lexicon[_find(lexicon, plain, start, end)[0]] & (2**_FLAG_BITS - 1)


@cache
def lexicon_of(language: str) -> Lexicon:
    """The words of a base language, and those that many languages share."""
    lexicon = np.zeros(_SLOTS, np.int64)
    for flag, words in [*_SHARED.items(), *_WORDS.get(language, {}).items()]:
        for word in words.split():
            slot, key = _find.py_func(lexicon, code_points(word), 0, len(word))  # type: ignore[attr-defined]
            lexicon[slot] |= key << _FLAG_BITS | flag
    return lexicon
