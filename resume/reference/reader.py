"""The reference backbone as the audit's reader: it answers from the facts that a note states in its own sentences."""

from resume.auditing.questions import UNKNOWN, Answer, Answers, read_prompt
from resume.core.facts import YES
from resume.reference.facts import read_facts


def answer(prompt: str) -> Answers:
    note, topics = read_prompt(prompt)
    known = {fact.subject: fact.value or YES for fact in read_facts(note)}
    return Answers(answers=[Answer(number=n, answer=known.get(topic, UNKNOWN)) for n, topic in topics.items()])
