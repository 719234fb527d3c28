"""What readers have written on a PDF. It is given apart, so that it cannot pass for the author's words."""

from trotline.document.blocks import Block, Item, List, paragraph
from trotline.extract.pdf.geometry import Comment, PageContent, Word

_MOST_QUOTED = 12


def comment_blocks(page: PageContent) -> list[Block]:
    comments = sorted(page.comments, key=lambda comment: (comment.boxes[0].top, comment.boxes[0].left))
    items = tuple(Item((paragraph(_said(comment, page.words)),)) for comment in comments)
    return [List(items)] if items else []


def _said(comment: Comment, words: list[Word]) -> str:
    """It quotes the words that it marks, or else the nearest on its line."""
    place, chosen = "on", [word for word in words if any(box.holds(*word.middle) for box in comment.boxes)]
    if not (chosen and comment.marks_text):
        left, top, right, bottom = comment.boxes[0]
        level = [word for word in words if word.top < min(bottom, top + 24) and top < word.baseline]
        nearest = min(level, key=lambda word: max(left - word.right, word.left - right), default=None)
        place, chosen = "beside", [w for w in level if nearest and abs(w.baseline - nearest.baseline) < 1]
    texts = [word.text for word in chosen]
    if len(texts) > _MOST_QUOTED:
        texts[_MOST_QUOTED // 2 : -_MOST_QUOTED // 2] = ["…"]
    author, about = (
        f" by {comment.author}" * bool(comment.author),
        f" {place} “{' '.join(texts)}”" * bool(texts),
    )
    return f"Comment{author}{about}: {comment.text}"
