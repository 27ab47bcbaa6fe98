"""The paper's contrastive TF-IDF: terms that experts use often and lay texts rarely."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

from generation.errors import UserError, concerning
from generation.inputs.files.columns import Column
from generation.inputs.files.inputs import FileFinder, Reading
from generation.inputs.files.rows import is_plain
from generation.inputs.files.texts import read_texts
from generation.inputs.word_count import UNSPACED, find_words

TERM = regex.compile(r"[\p{L}\p{M}]+")


class Term(NamedTuple):
    word: str
    score: float
    spelling: str  # the commonest one among experts: "CI" for "ci"


def read_documents(find: FileFinder, name: str, column: Column | None, reading: Reading) -> Iterator[str]:
    """In a folder each text file is a document. In a single text file each line is, or each paragraph."""
    files = find(name)
    file, following = next(files), next(files, None)
    if following is None and is_plain(file):
        paragraphs = regex.split(r"\n\s*\n", file.text.strip())
        lines = [line.strip() for line in file.text.split("\n") if line.strip()]
        wrapped = 2 * sum(line[-1] in '.!?"”)' for line in lines) < len(lines)
        by_paragraph = len(paragraphs) > 2 and (wrapped or 10 * len(paragraphs) > len(lines))
        reading.say("a document in each paragraph" if by_paragraph else "a document on each line")
        yield from paragraphs if by_paragraph else lines
        return
    for group in ([file], [following] if following else [], files):
        for member in group:
            if is_plain(member):
                yield member.text
            else:
                yield from (text for _, text in read_texts(member, reading, column))


def rank_terms(expert: Iterable[str], lay: Iterable[str]) -> tuple[list[Term], int, int]:
    """Every expert term with a positive score, best first, and the sizes of the two corpora."""
    spellings: Counter[str] = Counter()
    expert_size = lay_size = in_both = 0
    experts_documents = set()
    for document in expert:
        spellings.update(words := _terms(document))
        experts_documents.add(_fingerprint(words))
        expert_size += 1
    lay_documents: Counter[str] = Counter()
    for document in lay:
        lay_documents.update(set(words := _terms(document.lower())))
        in_both += _fingerprint(words) in experts_documents
        lay_size += 1
    with concerning("lexicon.lay" if spellings else "lexicon.expert"):
        _check_corpora(spellings.total(), lay_size, in_both)

    counts: Counter[str] = Counter()
    commonest: dict[str, str] = {}
    for spelling, count in spellings.most_common():
        counts[spelling.lower()] += count
        commonest.setdefault(spelling.lower(), spelling)
    total = counts.total()
    # No 1 is added to the IDF, as scikit-learn does: with it, "the" ranks as jargon.
    terms = [
        Term(word, count / total * math.log((1 + lay_size) / (1 + lay_documents[word])), commonest[word])
        for word, count in counts.items()
        if lay_documents[word] < lay_size
    ]
    return sorted(terms, key=lambda term: (-term.score, term.word)), expert_size, lay_size


def _terms(document: str) -> list[str]:
    runs = TERM.findall(document)
    return [word for run in runs for word in find_words(run)] if UNSPACED.search(document) else runs


def _fingerprint(words: list[str]) -> int:
    return hash(" ".join(words).lower())


def _check_corpora(expert_words: int, lay_size: int, in_both: int) -> None:
    if not expert_words or lay_size < 2:
        raise UserError(
            f"The expert corpus has {expert_words:,} words and the lay corpus {lay_size} document(s). "
            "Contrasting them needs some expert text and at least two lay documents, one a line or one a file."
        )
    if 2 * in_both > lay_size:
        raise UserError(
            f"The lay texts seem to be the expert texts again: {in_both:,} of their {lay_size:,} documents are in "
            "both. Jargon is found by contrast, so give texts that were written for lay readers."
        )
