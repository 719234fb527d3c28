"""Guesses whether following a link would sign out or change something. Pure, and it errs on the safe side."""

import re
from typing import Literal
from urllib.parse import parse_qsl, unquote, urlsplit

from trotline.fetch.echoes import SECRET_NAME

Verdict = Literal["", "sign-out", "action"]

_SIGN_OUT = re.compile(
    r"(?:log|sign) ?(?:me )?(?:out|off)|end ?session|abmelden|ausloggen|d[eé]connexion|d[eé]connecter"
    r"|cerrar sesi[oó]n|salir|sair|esci|uitloggen|wyloguj|выйти|выход|退出|登出|注销|ログアウト|로그아웃"
)
_VERBS = frozenset(
    """delete del destroy remove erase purge trash discard revoke unsubscribe subscribe cancel
    deactivate activate disable enable approve reject accept decline toggle mark dismiss
    unfollow unlike unstar unwatch upvote downvote unpublish unarchive unlock unblock unban
    unpin unlink disconnect resend regenerate revert undo impersonate suspend terminate
    restart reboot shutdown uninstall reset add edit create save submit rename duplicate
    reopen löschen loeschen entfernen supprimer eliminar borrar excluir elimina verwijderen
    удалить 删除 削除 삭제""".split()  # noqa: SIM905
)
_ALSO_NOUNS = frozenset(
    """archive ban block buy clear clone close complete confirm copy deploy done drop empty
    flag flush follow hide invite join kill leave like lock merge move new pay pin publish
    refund resolve restore retry rollback run send set star start stop switch sync transfer
    update upgrade verify vote watch""".split()  # noqa: SIM905
)
"""These count only with something to act on, as in /mail/7/archive."""
_OF_PROSE = frozenset(
    """a an the your how why what when and or with guide""".split()  # noqa: SIM905
)
_MANUALS = frozenset(
    """doc docs documentation manual guide guides help kb faq blog tutorial tutorials wiki
    reference""".split()  # noqa: SIM905
)
_COMMANDS = frozenset(
    """action act do op cmd command task method mode func function operation""".split()  # noqa: SIM905
)
_READS = frozenset(
    """get view show list read display index search browse history print detail
    details""".split()  # noqa: SIM905
)
_OF_PAGING = re.compile(r"(?i)page|next|prev|continu|cursor|skip")
_ID = re.compile(r"(?i)\d+|(?=.*\d)[0-9a-f-]{8,}|all")
_WORD = re.compile(r"[^\W\d_]+")


def by_address(url: str) -> Verdict:
    parts = urlsplit(url)
    route, _, route_query = parts.fragment.partition("?")
    names = [unquote(each) for each in re.split("[/;]", f"{parts.path}/{route}") if each]
    fields = parse_qsl(f"{parts.query}&{route_query}", keep_blank_values=True)
    in_manual = not _MANUALS.isdisjoint(name.lower() for name in names[:-1])
    has_object = any(_ID.fullmatch(value) and not _OF_PAGING.search(name) for name, value in fields)
    verdicts = [_of_field(name, value) for name, value in fields]
    for at, name in enumerate(names):
        words = _words(re.sub(r"\.\w{2,5}$", "", name))
        is_title = (
            in_manual and len(re.findall("[-_ ]", name)) > 0 and not _SIGN_OUT.fullmatch(" ".join(words))
        )
        # The id before a word is its object, but the year before a post's title is not.
        beside = [*names[max(0, at - 1) : at], *names[at + 1 : at + 2]]
        acts = not in_manual and (has_object or any(map(_ID.fullmatch, beside)))
        verdicts.append("" if is_title else _of_words(words, with_nouns=acts and len(words) <= 2))
    verdicts.append("action" if "[key]" in unquote(url) else "")
    return max(verdicts)


def by_words(text: str, url: str) -> Verdict:
    """A link whose address spells out its words leads to a page of that title."""
    words, path = _words(text), _words(unquote(urlsplit(url).path))
    if len(words) > 1 and " ".join(words) in " ".join(path):
        return ""
    if _SIGN_OUT.match(" ".join(words)) and len(words) <= 4:
        return "sign-out"
    is_order = 0 < len(words) <= 5 and _OF_PROSE.isdisjoint(words) and not _VERBS.isdisjoint(_ends(words))
    return "action" if is_order and (words[0] in _VERBS or len(words) == 2) else ""


def by_name(name: str) -> Verdict:
    """Judges a class or an id, which may be all that a link with an icon has."""
    words = _words(name)
    if _SIGN_OUT.search(" ".join(words)):
        return "sign-out"
    return "action" if {"delete", "deletelink", "remove", "trash", "destroy"} & {*words} else ""


def _of_field(name: str, value: str) -> Verdict:
    words = _words(value)
    if name.lower().strip("_") in _COMMANDS and words:
        return _of_words(words, with_nouns=True) or ("action" if _READS.isdisjoint(words) else "")
    if verdict := _of_words(_words(name), with_nouns=False):
        return verdict
    if name.lower() not in ("q", "query", "search", "tag") and (
        verdict := _of_words(words[-2:], with_nouns=False)
    ):
        return verdict if len(words) <= 3 else ""
    is_key = SECRET_NAME.search(name) or name.lower() in ("sig", "signature", "hmac", "confirm")
    return "action" if is_key and len(value) >= 6 and not _OF_PAGING.search(name) else ""


def _of_words(words: list[str], *, with_nouns: bool) -> Verdict:
    if not 0 < len(words) <= 4 or not _OF_PROSE.isdisjoint(words):
        return ""
    if re.search(rf"(?:^| |user|do)(?:{_SIGN_OUT.pattern})(?: |$|all)", " ".join(words)):
        return "sign-out"
    ends = _ends(words)
    is_verb = not _VERBS.isdisjoint(ends) or (with_nouns and not _ALSO_NOUNS.isdisjoint(ends))
    is_joined = len(words) == 1 and re.match(r"(?:delete|remove|destroy)(?![dsr]$)|addto", words[0])
    return "action" if is_verb or is_joined or {"password", "change"} <= {*words} else ""


def _ends(words: list[str]) -> tuple[str, str]:
    return words[0], words[-1]


def _words(text: str) -> list[str]:
    return _WORD.findall(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:300]).lower())
