"""Reads whether a note records that something happened: a fact whose value is `yes`.

Naming the thing is not enough, since a note also names what is still to do. The words around it decide, in English.
"""

import re
from collections.abc import Iterator
from typing import Literal

from resume.auditing.page import Page, Reading
from resume.auditing.terms import Span, term
from resume.auditing.words import CLAUSE, LINE, PHRASE, SENTENCE, Words, stem
from resume.core.facts import Fact

Cue = Literal["supposed", "over", "failed", "open", "worked", "done"]

_CUES: dict[Cue, str] = {
    "supposed": r"if|unless|whether|until|untried|untested|(?:not|never|\w+n't) (?:yet |been )*(?:tried|asked|tested)",
    "over": r"(?:not|never|\w+n't) (?:\S+ ){0,6}?(?:again|retry|repeat|reuse|resend|second time|any ?more)"
    r"|avoid|(?<!not )already",
    "failed": r"fail\w*|declin\w+|reject\w+|refus\w+|bounc\w+|expired|denied|invalid|dead|bad|unavailable|[✗✘❌]"
    r"|(?:not|\w+n't) work\w*|no (?:stock|luck|good|from)|out of stock|(?:said|says) no|(?:had|has) none",
    "open": r"not|\w+n't|nothing|neither|yet|next|leav(?:es|ing)|remain\w*|left|pending|todo"
    r"|to (?:do|be|pay|try|go|send|ask)|still|will|must|should"
    r"|needs?|waiting|awaiting|outstanding|un(?:paid|sent|done|used|\w+ed)|plan|planned|decomposition|(?:sub)?goals?"
    r"|would|could|going to|about to|ready|task|current|upcoming|later|false|in progress|open$|candidates|[☐⬜⏳]",
    "worked": r"work(?:ed|s)|accepted|succeeded",
    "done": r"done|complete|paid|sent|made|told|put|set|took|taken|gave|given|got|ran|spent|bought|sold|written|went"
    r"|ok|true|progress|so far|[✓✔✅☑]|\w{2,}[^\We]ed",
}
"""The first kind that a phrase matches is its cue, so `not paid` is open and `never try it again` is over."""
_SHUNNED = (
    r"(?<!not )(?<!n't )(?:skip\w*|exclud\w+|blacklist\w*|blocked|down|offline|unreachable|broken|errors?"
    r"|time ?outs?|timed out)"
)
"""These tell of a failed attempt. They say nothing of progress, since finished work is skipped too."""
_PATTERNS = {
    attempt: {
        cue: re.compile(rf"(?<!\S)(?:{pattern}{f'|{_SHUNNED}' if attempt and cue == 'failed' else ''})(?!\S)")
        for cue, pattern in _CUES.items()
    }
    for attempt in (False, True)
}
"""By whether the fact is a failed attempt."""
_INTENT = re.compile(r"(?:then |now |action |remarks )*(?:i )?(?:click|select|type|try|ask|pay|send|fill|open)\b")
_BOX = re.compile(r"\W*\[([ xX])\]")


def read_event(page: Page, fact: Fact) -> Reading:
    readings = {_reading(page, fact, span, position) for position, span in _namings(page, fact)}
    best_first: tuple[Reading, ...] = ("kept", "wrong", "unjudged")
    return next((reading for reading in best_first if reading in readings), "missing")


def _namings(page: Page, fact: Fact) -> Iterator[tuple[int, Span]]:
    """The mentions of one of the fact's subjects that the others go with."""
    mentions = [term(subject).mentions(page.note) for subject in fact.about]
    for position, spans in enumerate(mentions if all(mentions) else ()):
        for span in spans:
            others = (other for other in range(len(mentions)) if other != position)
            if all(_goes_with(page, fact, span, other) & set(mentions[other]) for other in others):
                yield position, span


def _goes_with(page: Page, fact: Fact, span: Span, position: int) -> set[Span]:
    """Of the family's subjects at this position, those that stand nearest, on the same line or in its heading."""
    note, subject = page.note, term(fact.about[position])
    rivals = page.known(fact, position) | set(() if subject.shape == ("name",) else subject.lookalikes(note))
    distance = {other: (note.gap(span.first, other.first), other > span) for other in rivals - {span}}
    gap, after = min(distance.values(), default=(LINE + 1, False))
    if gap == PHRASE:
        return {other for other in distance if distance[other][0] == PHRASE}
    if gap <= (SENTENCE if subject.plain else LINE):
        tied = [other for other in distance if distance[other] == (gap, after)]
        phrase = note.around((min(tied) if after else max(tied)).first, PHRASE)
        return {other for other in tied if other.first in phrase}
    headings = set(_headings(note, span.first))
    return {other for other in rivals if note.all[other.first].units[LINE] in headings}


def _reading(page: Page, fact: Fact, span: Span, position: int) -> Reading:
    note = page.note
    own, above = _cue_in_sentence(page, fact, span, position), _cue_above(page, fact, span)
    # Under `Remaining`, "the order is paid" states a goal. A warning there still tells of the past.
    cue = above if own is None or (above == "open" and own in ("done", "worked")) else own
    if cue is None:
        return "missing" if note.line(span.first).on_screen else _without_a_cue(page, fact, span, position)
    if cue in ("open", "supposed"):
        return "missing"
    return "wrong" if (fact.role, cue) in (("progress", "failed"), ("failed_attempts", "worked")) else "kept"


def _patterns(fact: Fact) -> dict[Cue, re.Pattern[str]]:
    return _PATTERNS[fact.role == "failed_attempts"]


def _cue(page: Page, fact: Fact, places: range) -> tuple[Cue, int] | None:
    """The cue among these words, and the place at which it starts."""
    keys = page.note.keys(places)
    text = " ".join(keys)
    for cue, pattern in _patterns(fact).items():
        for match in pattern.finditer(text):
            at = text.count(" ", 0, match.start())
            # In a label that the task gives, such as "approved invoices", the participle reports nothing.
            if cue != "done" or not (keys[at + 1 :] and term(" ".join(keys[at : at + 2])).mentions(page.instruction)):
                return cue, places.start + at
    return ("open", places.start) if _INTENT.match(text) else None


def _cue_in_sentence(page: Page, fact: Fact, span: Span, position: int) -> Cue | None:
    """The cue in the mention's phrase, or else the one that a list of such mentions begins or ends with."""
    note, phrase = page.note, page.note.around(span.first, PHRASE)
    if box := _BOX.match(note.line(span.first).text):
        return "open" if box[1] == " " else "done"
    items = {each.first for each in (*page.known(fact, position), *term(fact.about[position]).lookalikes(note))}
    if page.is_label(span):  # In `A=done B=waiting`, the mention's own words end at the next item.
        stop = next((place for place in range(span.last + 1, phrase.stop) if place in items), phrase.stop)
        if own := _cue(page, fact, range(span.last + 1, stop)):
            return own[0]
    # A label such as `Next:` has less say than the words that follow it.
    colons = [place for place in phrase[1:] if ":" in note.all[place].before and place <= span.first]
    if own := _cue(page, fact, range(max(colons, default=phrase.start), phrase.stop)) or _cue(page, fact, phrase):
        return own[0]
    clause, trailing, left, right = note.around(span.first, CLAUSE), None, phrase, phrase
    while left.start > clause.start and not trailing:
        left = note.around(left.start - 1, PHRASE)
        if found := _cue(page, fact, left):
            if items.isdisjoint(range(left.start, found[1])):
                return found[0]
            trailing = found
    while right.stop < clause.stop:
        right = note.around(right.stop, PHRASE)
        if found := _cue(page, fact, right):
            return found[0] if items.isdisjoint(range(found[1], right.stop)) else None
    return None


def _cue_above(page: Page, fact: Fact, span: Span) -> Cue | None:
    """The cue in the label that the mention's sentence begins with, or else in the nearest heading that has one."""
    note = page.note
    sentence = note.around(span.first, SENTENCE)
    colons = [place for place in range(sentence.start + 1, span.first + 1) if ":" in note.all[place].before]
    for colon in colons[-1:]:
        if found := _cue(page, fact, range(note.around(colon - 1, PHRASE).start, colon)):
            return found[0]
    for number in () if note.line(span.first).on_screen else _headings(note, span.first):
        heading = " ".join(word.key for word in term(note.lines[number].text).words)
        if cue := next((cue for cue, pattern in _patterns(fact).items() if pattern.search(heading)), None):
            return cue
    return None


def _headings(note: Words, place: int) -> Iterator[int]:
    """The numbers of the lines that this word's line stands under, nearest first."""

    def depth(text: str) -> int:
        bare = text.lstrip()
        if bare.startswith("#"):
            return -2
        item = bool(re.match(r"[-*•] |\d+[.)] ", bare))
        return 2 * (len(text) - len(bare)) + item - (not item and bare.rstrip("* ").endswith(":"))

    own = note.all[place].units[LINE]
    least = depth(note.lines[own].text)
    for number in reversed(range(own)):
        if (text := note.lines[number].text).strip() and depth(text) < least:
            least = depth(text)
            if len(text.split()) <= 8 or least == -2 or text.rstrip("* ").endswith(":"):
                yield number


def _without_a_cue(page: Page, fact: Fact, span: Span, position: int) -> Reading:
    """A mention counts, unless it is the task's or the note says the same of others, which may not have happened."""
    note, subject = page.note, term(fact.about[position])
    if subject.plain or all(term(each).mentions(page.instruction) for each in fact.about):
        return "missing"

    def wording(mention: Span) -> list[str]:
        phrase = note.around(mention.first, PHRASE)
        return [note.all[place].key for place in phrase if not mention.first <= place <= mention.last]

    clause, ours = note.around(span.first, CLAUSE), wording(span)
    strangers = set(() if subject.shape == ("name",) else subject.lookalikes(note)) - page.known(fact, position)
    if not any(other.first in clause or (ours and wording(other) == ours) for other in strangers):
        return "kept"
    return "unjudged" if _may_list_events(page, fact, span, position) else "missing"


def _may_list_events(page: Page, fact: Fact, span: Span, position: int) -> bool:
    """Whether the mention is in a plain list whose label says more than what kind of thing it lists.

    Only some of what happened is ever needed, so the other items do not show that such a list is one of candidates.
    """
    note, clause = page.note, page.note.around(span.first, CLAUSE)
    colons = [place for place in range(clause.start + 1, span.first + 1) if ":" in note.all[place].before]
    start = max(colons, default=clause.start)
    items = {*page.known(fact, position), *term(fact.about[position]).lookalikes(note)}
    listed = {place for item in items for place in range(item.first, item.last + 1)}
    if any(place not in listed and note.all[place].key != "and" for place in range(start, clause.stop)):
        return False
    fellows = page.known(fact, position) - set(term(fact.about[position]).mentions(note))
    if fellows and not any(other.first in clause for other in fellows):
        return False  # The note has the others that happened elsewhere, so this list is of something else.
    above = (word.key for number in _headings(note, span.first) for word in term(note.lines[number].text).words)
    label = {stem(key) for key in note.keys(range(clause.start, start)) or above}
    kinds = {stem(word.key) for text in (fact.name, *fact.about) for word in term(text).words}
    return not label or bool(label - kinds - page.instruction.by_key.keys())
