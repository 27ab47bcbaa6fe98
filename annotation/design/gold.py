"""Automatic gold pairs: a sound text beside a plainly damaged one, to show that a person reads."""

import random
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import cycle, islice

import regex

from annotation.design.draft import Draft
from annotation.design.sample import usable_sources
from annotation.design.timing import SENTENCE_WORDS
from annotation.models import Protocol
from annotation.spec import EvaluationSpec, GoldPair, Question
from annotation.wording import catalogue
from generation.inputs.detection import foreign_language
from generation.inputs.word_count import UNSPACED, count_words, find_words
from generation.seeds import derive_seed

MOST_SOURCES, ENOUGH_SOURCES, MOST_TRIED = 36, 8, 200
FEWEST_WORDS = 5
# Thai and Lao end a sentence without a mark.
WHOLE_SENTENCE = regex.compile(r"\W*[^\W\p{Ll}].*(\p{Sentence_Terminal}\W*|[\p{Thai}\p{Lao}])")
ENDING = regex.compile(r"\p{P}*$")
# A random pair of scores passes about as rarely as a random yes and no. Only "preserved" needs that much protection.
PLAIN_GAP = 0.25


def make_gold(draft: Draft, words: Mapping[str, str]) -> list[GoldPair]:
    """More pairs than one person gets, so that each can be spared the sources that they rate."""
    spec, rng = draft.spec, random.Random(derive_seed(draft.study.seed, "gold"))
    if spec.gold is not None or not spec.gold_pages:
        return []
    built_in = [line.strip() for line in words["gold_sentences"].splitlines() if line.strip()]
    sources = _sound_sources(draft, rng, any_will_do=not _has_sentences(draft.study.language, words))
    continuing = [spec.show_beginning and page_set.continues for page_set in draft.page_sets]
    under_a_beginning = all(continuing) if spec.show_source else any(continuing)

    pairs, sounds = [], [*sources, *built_in]
    for place, (sound, question) in enumerate(zip(sounds, cycle(judging_questions(spec)))):
        own = sources if place < len(sources) and sources[1:] else built_in
        other = own[(own.index(sound) + 1) % len(own)] if sound in own else own[0]
        source, bad = other if under_a_beginning else sound, scramble(sound, rng)
        if question.name == "meaning" and not question.text:
            source, bad = sound, other
        elif question.text and spec.show_source:  # it may ask about the form or about the content
            bad = scramble(other, rng)
        with_other = other in (source, bad) or bool(question.text and spec.show_source)
        made_from = [text for text in [sound, *[other] * with_other] if text in sources]
        gap = PLAIN_GAP if question.goal == "no_worse" else 0
        pairs.append(GoldPair(good=sound, bad=bad, source=source, question=question.name, gap=gap, made_from=made_from))
    return pairs


def judging_questions(spec: EvaluationSpec) -> list[Question]:
    """Those on which a reader can least mistake the damage: built-in ones first, and among them yes and no."""

    def doubt(question: Question) -> tuple[bool, bool]:
        return bool(question.text), question.kind != "yes_no"

    directed = [question for question in spec.questions if question.good or question.has_goal]
    surest = [question for question in directed if doubt(question) == min(map(doubt, directed))]
    return surest[:1] if surest and surest[0].text else surest


def choose_gold(
    protocol: Protocol, rated: Collection[str], withdrawn: Collection[str], rng: random.Random
) -> list[int]:
    """One person's pairs, by their places. `rated` are the sources that this person rates."""
    if protocol.spec.gold is not None:
        return list(range(len(protocol.gold)))
    in_language = _has_sentences(protocol.language, protocol.wording)
    turns: Counter[tuple[int, str]] = Counter()  # so that the questions take turns
    ranked = []
    for place, pair in rng.sample(list(enumerate(protocol.gold)), len(protocol.gold)):
        if any(source in withdrawn for source in pair.made_from):
            continue
        if pair.made_from:
            rank = 2 if any(source in rated for source in pair.made_from) else 0
        else:
            rank = 1 if in_language else 3
        turns[rank, pair.question] += 1
        ranked.append((rank, turns[rank, pair.question], rng.random(), place))
    return list(islice(cycle(place for *_, place in sorted(ranked)), protocol.spec.gold_pages))


def scramble(text: str, rng: random.Random) -> str:
    """Words are repeated too, since some languages allow them in almost any order."""
    body, unspaced = ENDING.sub("", text), bool(UNSPACED.search(text))
    words = (find_words(body) if unspaced else body.split()) or [text]
    rng.shuffle(words)
    for times in (2, 3):
        place = rng.randrange(len(words))
        words[place : place + 1] = [words[place]] * times
    return ("" if unspaced else " ").join(words) + text[len(body) :]


def _has_sentences(language: str, words: Mapping[str, str]) -> bool:
    """Whether the built-in ones are in the language of the texts."""
    return language == "en" or words["gold_sentences"].split() != catalogue("en")["gold_sentences"].split()


def _sound_sources(draft: Draft, rng: random.Random, *, any_will_do: bool) -> list[str]:
    """Short, whole sentences in the study's language, and if possible ones that nobody rates."""
    study = draft.study.rehearsal_of or draft.study
    rated = {page.source_text for page in draft.pages}
    texts = list(dict.fromkeys(source.text for source in usable_sources(study) if source.text))
    rng.shuffle(texts)

    def sound(candidates: Sequence[str]) -> Iterator[str]:
        whole = (
            t for t in candidates if WHOLE_SENTENCE.fullmatch(t) and FEWEST_WORDS <= count_words(t) <= SENTENCE_WORDS
        )
        return (text for text in islice(whole, MOST_TRIED) if not foreign_language(text, study.language))

    found = list(islice(sound([text for text in texts if text not in rated]), MOST_SOURCES))
    if len(found) < ENOUGH_SOURCES:
        found += islice(sound([text for text in texts if text in rated]), MOST_SOURCES - len(found))
    if any_will_do and not found:
        return sorted((text for text in texts if count_words(text) > 2), key=len)[:MOST_SOURCES]
    return found
