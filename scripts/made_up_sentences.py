"""Words that the text lacks, each set in the place of a like word of the text.

A list alone only suggests a word. A word that has stood whole between real neighbours is trusted,
and made-up names teach the model what an unknown one looks like.
"""

from collections import defaultdict
from collections.abc import Iterator
from random import Random

from corrected_labels import OPENERS, Corrector, is_phrase

N_NEIGHBOURS = 2
# By the place that they take. A pronoun's neighbours are those of a name in a story or a chat.
N_CHINESE_NAMES = {"PER": 12_000, "pronoun": 20_000}
N_FOREIGN_NAMES = 3_000
COMMON_COUNT = 50  # in jieba's list

Frame = tuple[list[str], list[str]]


def made_up_sentences(corrector: Corrector, text: list[list[str]]) -> Iterator[list[str]]:
    frames, random = _frames(corrector), Random(0)
    for word, tag in _words(corrector, random):
        before, after = random.choice(frames[tag])
        yield [*before, word, *after]
    for word, after in _tempting_neighbours(corrector, text, random):
        yield [*random.choice(frames["n"])[0], word, *after]


def _frames(corrector: Corrector) -> dict[str, list[Frame]]:
    """By LAC's tag, the neighbours of each longer word or pronoun on which both models agree."""
    frames = defaultdict(list)
    for line in corrector.lines:
        for at, (words, units, tag) in enumerate(line):
            if words in (["他"], ["她"]):
                tag = "pronoun"
            elif len(words[0]) == 1:
                continue
            if words == units and tag in ("n", "v", "a", "PER", "LOC", "pronoun"):
                before, after = line[max(at - N_NEIGHBOURS, 0) : at], line[at + 1 :][:N_NEIGHBOURS]
                if all(stretch.words == stretch.units for stretch in before + after):
                    frames[tag].append(([s.words[0] for s in before], [s.words[0] for s in after]))
    return frames


def _words(corrector: Corrector, random: Random) -> Iterator[tuple[str, str]]:
    lexicon = corrector.lexicon
    for word in sorted(lexicon.dictionary | lexicon.idioms | lexicon.people):
        tag = lexicon.tags.get(word, "n")
        if corrector.n_whole[word] >= 2 or len(word) < 2:
            continue
        if word in lexicon.people or "·" in word:
            yield word, "PER"
        elif word in lexicon.idioms:
            yield word, "v"
        elif len(word) <= 3 and not any(is_phrase([word[:n], word[n:]]) for n in (1, -1)):
            yield word, "LOC" if word in lexicon.names else tag[0] if tag[0] in "va" else "n"

    people = _chinese_names(corrector)
    for place, count in N_CHINESE_NAMES.items():
        for _ in range(count):
            given = random.choice(people)[-1 if random.random() < 0.2 else 1 :]
            name = random.choice(people)[0] + given
            if name[-1] not in OPENERS and name not in lexicon.dictionary:
                yield name, place
    parts = [part for name in sorted(lexicon.names) if "·" in name for part in name.split("·")]
    for _ in range(N_FOREIGN_NAMES):
        yield "·".join(random.choices(parts, k=2)), "PER"


def _chinese_names(corrector: Corrector) -> list[str]:
    """Those of history, those on which both models agree, and those of jieba's that seem real."""
    lexicon = corrector.lexicon
    names = lexicon.people | {
        words[0]
        for line in corrector.lines
        for words, units, tag in line
        if tag == "PER" and words == units
    }
    names |= {
        name
        for name, tag in lexicon.tags.items()
        if tag in ("nr", "nrfg") and lexicon.dictionary.isdisjoint({name, name[1:], name[:2]})
    }
    return [name for name in sorted(names) if name[0] in corrector.surnames and 2 <= len(name) <= 3]


def _tempting_neighbours(
    corrector: Corrector, text: list[list[str]], random: Random
) -> Iterator[tuple[str, list[str]]]:
    """Nouns of three characters, each before a word that could steal its last: 性价比/较/高.

    Only nouns whose first two characters are no word, so that the other cut is surely wrong.
    """
    lexicon, uses = corrector.lexicon, defaultdict(list)
    for sentence in text:
        for at in range(1, len(sentence) - 1):
            if len(sentence[at]) == 1 < len(sentence[at - 1]):
                uses[sentence[at]].append(sentence[at:][: 1 + N_NEIGHBOURS])
    thieves: dict[str, dict[str, float]] = defaultdict(dict)  # by the stolen character
    for word, count in corrector.n_whole.items():
        if len(word) == 2 and word in lexicon.dictionary and len(uses[word[1]]) >= 100:
            thieves[word[0]][word[1]] = count * len(uses[word[1]]) ** 0.5
    for word in sorted(lexicon.dictionary | lexicon.terms.keys()):
        is_common = max(lexicon.counts[word], 10 * corrector.n_whole[word]) >= COMMON_COUNT
        is_noun = lexicon.tags.get(word, "n").startswith("n")
        weights = thieves[word[-1]]
        if len(word) == 3 and is_common and is_noun and weights and not lexicon.is_common(word[:2]):
            yield word, random.choice(uses[random.choices([*weights], [*weights.values()])[0]])
