"""A list's name as people say it: "shopping", "the grocery list" and "Einkaufsliste" are one list."""

import re

from brain.core.base.words import fold

LONGEST = 60
_WORD = re.compile(r"[^\W_]+")
_FILLERS = frozenset(
    fold("the a my our of for s die der meine unsere meiner la le les ma notre de des du mi el da della mijn").split()
)
# Also at the end of a compound.
_LIST = re.compile(fold("(?:list[ae]?s?|lijst(?:je)?|zettel|(?:ال)?قائمة|قائمتي|清单|リスト)$"))
_PHRASES = {r"\bto do(?= |s\b|$)": "todo", r"\bdes? courses\b": "shopping"}
_KINDS = {
    "shopping": """shopping grocery groceries einkauf einkäufe einkaufen compra spesa boodschappen تسوق التسوق مشتريات
        المشتريات 购物 買い物""",
    "todo": "todo task aufgaben tâche tarea مهام المهام 待办",
    "packing": "packing pack",
}
_KIND_OF = {word: kind for kind, words in _KINDS.items() for word in fold(words).split()}


def key(name: str) -> frozenset[str]:
    """Equal for two names of one list. Empty for "the list"."""
    text = " ".join(_WORD.findall(fold(_without_suffix(name))))
    for phrase, word in _PHRASES.items():
        text = re.sub(phrase, word, text)
    words = (_LIST.sub("", word) for word in text.split() if word not in _FILLERS or text.endswith(" a"))
    return frozenset(_KIND_OF.get(word) or _KIND_OF.get(one := word.removesuffix("s"), one) for word in words if word)


def says_list(name: str) -> bool:
    """Whether a file of this name is a list, whatever it holds."""
    return is_usual(name) or any(_LIST.search(word) for word in _WORD.findall(fold(name)))


def is_usual(name: str) -> bool:
    """Whether the name is one of this module's own, and so says nothing of anyone else's."""
    return len(name) < 25 and not re.search(r"[^\w -]", name) and key(name) in (set(), *({kind} for kind in _KINDS))


def for_file(name: str) -> str:
    """The name of a new list's file, without its suffix."""
    kept = "".join(c if c.isalnum() or not fold(c) else " " for c in _without_suffix(name).lower())
    words = re.sub(r"^(?:the|my|our) | list$", "", " ".join(kept.split()))
    return words[:LONGEST].strip().replace(" ", "-") or "list"


def title(stem: str) -> str:
    words = re.sub(r"[-_\s]+", " ", stem).strip()
    return words[:1].upper() + words[1:]


def _without_suffix(name: str) -> str:
    return re.sub(r"(?i)^lists/|\.(?:md|txt)$", "", name.strip())
