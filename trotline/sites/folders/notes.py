"""How much of a folder is indexed, and the sentences that say what is lacking. Pure."""

from collections.abc import Sequence

from trotline.data.wording import counted
from trotline.local.walking import Reason
from trotline.sites.coverage import Coverage
from trotline.sites.folders.indexer import Refreshed
from trotline.sites.folders.records import FileCounts

_LEFT_OUT: dict[Reason, str] = {
    "dot": "whose name begins with a dot",
    "ignored": "that .gitignore names",
    "link": "being a link",
    "own": "of Trotline's own",
    "special": "being no ordinary file",
}
_MOST_NAMED = 5


def coverage_of(counts: FileCounts, refreshed: Refreshed) -> Coverage:
    notes = [*refreshed.notes]
    if counts.waiting:
        notes.append(
            f"Not read yet: {counted(counts.waiting, 'file')}. Call again to read more. "
            "`trotline index DIR` reads the whole folder."
        )
    if counts.failed:
        names = _named([f"{path[1:]} ({why})" for path, why in counts.named["failed"]], counts.failed)
        is_slow = any(why == "timeout" for _, why in counts.named["failed"])
        step = "`trotline index DIR` has more time" if is_slow else "read_url names the cause"
        notes.append(f"Could not be read: {names}. {step}.")
    if refreshed.closed:
        names = _named([path[1:] or "/" for path in refreshed.closed], len(refreshed.closed))
        notes.append(f"Could not be listed: {names}.")
    if counts.cut:
        names = _named([path[1:] for path, _ in counts.named["read"]], counts.cut)
        notes.append(f"Indexed only in part, being very long, scanned or a holder of other files: {names}.")
    left_out = [f"{count} {_LEFT_OUT[reason]}" for reason, count in sorted(refreshed.left_out.items())]
    if others := counts.without_text:
        suffixes = " ".join(suffix for suffix, _ in others.most_common(_MOST_NAMED) if suffix)
        left_out.append(f"{others.total()} with no text that can be read" + f" ({suffixes})" * bool(suffixes))
    if left_out:
        notes.append(f"Files or folders left out: {'; '.join(left_out)}.")
    is_complete = not (counts.waiting or counts.failed or counts.cut or refreshed.closed)
    return Coverage(counts.indexed, counts.indexed + counts.waiting + counts.failed, is_complete, notes)


def _named(names: Sequence[str], count: int) -> str:
    shown = [name[-120:] for name in names[:_MOST_NAMED]]
    return ", ".join(shown) + f" and {count - len(shown)} more" * (count > len(shown))
