"""Inflection against public tables of forms, which are not part of the project.

python -m benchmarks.inflection LANGUAGE TABLE

A row of TABLE is a lemma and one form with tabs between them, as in UniMorph, or a lemma and all its forms with commas.
"""

import sys
from collections import defaultdict
from pathlib import Path

from simplemma.strategies import DefaultDictionaryFactory
from wordfreq import top_n_list, word_frequency

from generation.inputs.inflection import inflect

COMMON_LEMMAS = 5000


def read_table(path, language):
    common, table = set(top_n_list(language, COMMON_LEMMAS)), defaultdict(set)
    for line in Path(path).read_text(encoding="utf-8-sig").splitlines():
        lemma, *forms = line.split("\t")[:2] if "\t" in line else line.split(",")
        if lemma.casefold() in common:
            table[lemma] |= {form.lower() for form in forms if form.isalpha()} - {lemma.lower()}
    return table


def simplemma_alone(language):
    forms = defaultdict(set)
    for form, lemma in DefaultDictionaryFactory().get_dictionary(language).items():
        forms[lemma].add(form)
    return forms


def main(language, path):
    table = read_table(path, language)
    right = {(lemma, form) for lemma, forms in table.items() for form in forms}

    def use(pairs):
        return sum(word_frequency(form, language) for _, form in pairs)

    common = {pair for pair in right if use([pair]) >= 1e-6}
    print(f"{len(table):,} common lemmas with {len(common):,} other forms that occur once in a million words or more")
    ours = inflect(frozenset(table), language, from_text=False)
    for name, made in (("simplemma", simplemma_alone(language)), ("improved", ours)):
        listed = {(lemma, form.lower()) for lemma in table for form in made[lemma] if form.lower() != lemma.lower()}
        print(
            f"{name}: finds {len(listed & common) / len(common):.1%} of those "
            f"and {use(listed & right) / use(right):.1%} of all use; {len(listed - right) / len(listed):.1%} of what "
            f"it lists is not in the table, and {sum(not use([pair]) for pair in listed) / len(listed):.1%} is unused"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
