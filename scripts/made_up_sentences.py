"""Words that the text lacks, each set in the place of a like word of the text.

A list alone only suggests a word. A word that has stood whole between real neighbours is trusted,
and made-up names teach the model what an unknown one looks like.
"""

from collections import defaultdict
from collections.abc import Iterator
from random import Random

from corrected_labels import OPENERS, Corrector, is_phrase

N_NEIGHBOURS = 2
N_CHINESE_NAMES = 12_000
N_FOREIGN_NAMES = 3_000

Frame = tuple[list[str], list[str]]


def made_up_sentences(corrector: Corrector) -> Iterator[list[str]]:
    frames, random = _frames(corrector), Random(0)
    for word, tag in _words(corrector, random):
        before, after = random.choice(frames[tag])
        yield [*before, word, *after]


def _frames(corrector: Corrector) -> dict[str, list[Frame]]:
    """By LAC's tag, the neighbours of each longer word on which both models agree."""
    frames = defaultdict(list)
    for line in corrector.lines:
        for at, (words, units, tag) in enumerate(line):
            if words == units and len(words[0]) > 1 and tag in ("n", "v", "a", "PER", "LOC"):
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

    people = [name for name in sorted(lexicon.people) if name[0] in corrector.surnames]
    people = [name for name in people if len(name) <= 3]
    for _ in range(N_CHINESE_NAMES):
        name = random.choice(people)[0] + random.choice(people)[1:]
        if name[-1] not in OPENERS:
            yield name, "PER"
    parts = [part for name in sorted(lexicon.names) if "·" in name for part in name.split("·")]
    for _ in range(N_FOREIGN_NAMES):
        yield "·".join(random.choices(parts, k=2)), "PER"
