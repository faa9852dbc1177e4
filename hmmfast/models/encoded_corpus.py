"""Sequences read once and kept as table rows, so that training can pass over them many times."""

from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from hmmfast.errors import InputError
from hmmfast.models._sequences import Encoder
from hmmfast.models.labels import MISSING_ROW

# Sequences are encoded and trained on in batches of about this many steps.
BATCH_STEPS = 1 << 20
# A batch with fewer sequences than threads could share grows on, up to this many steps.
SHAREABLE_SEQUENCES, MOST_BATCH_STEPS = 32, 1 << 25
# Beyond this, the rows move from memory to a temporary file.
MEMORY_BYTES = 32 << 20


class EncodedCorpus:
    """Iterates as batches of (index of the first sequence, rows, lengths), held in `spool`."""

    def __init__(self, sequences: Iterable[Any], encoder: Encoder, spool: IO[bytes]) -> None:
        self._spool = spool
        self._batches: list[tuple[int, int, int, np.dtype[Any]]] = []
        self.n_steps = self.n_observations = 0
        for first_index, rows, lengths in _encoded_batches(sequences, encoder):
            spool.write(lengths.data)
            spool.write(rows.data)
            self._batches.append((first_index, lengths.nbytes, rows.nbytes, rows.dtype))
            self.n_steps += len(rows)
            self.n_observations += int(np.count_nonzero(rows != MISSING_ROW))
        if not self.n_steps:
            raise InputError("there is nothing to learn from: the sequences are empty")

    def __iter__(self) -> Iterator[tuple[int, NDArray[Any], NDArray[np.int64]]]:
        self._spool.seek(0)
        for first_index, lengths_bytes, rows_bytes, dtype in self._batches:
            lengths = np.frombuffer(self._spool.read(lengths_bytes), np.int64)
            yield first_index, np.frombuffer(self._spool.read(rows_bytes), dtype), lengths


def _encoded_batches(
    sequences: Iterable[Any], encoder: Encoder
) -> Iterator[tuple[int, NDArray[Any], NDArray[np.int64]]]:
    """The index of the first sequence, the rows in their narrowest type, and the lengths."""
    first_index, all_rows, all_lengths = 0, [], []
    for index, batch in batches(sequences):
        rows, lengths, _ = encoder.encode(batch, index)
        all_rows.append(rows.astype(np.min_scalar_type(rows.max(initial=0))))
        all_lengths.append(lengths)
        stop = index + len(batch)
        if stop - first_index >= SHAREABLE_SEQUENCES or sum(map(len, all_rows)) >= MOST_BATCH_STEPS:
            yield first_index, np.concatenate(all_rows), np.concatenate(all_lengths)
            first_index, all_rows, all_lengths = stop, [], []
    if all_rows:
        yield first_index, np.concatenate(all_rows), np.concatenate(all_lengths)


@contextmanager
def encoded(sequences: Iterable[Any], encoder: Encoder) -> Iterator[EncodedCorpus]:
    with SpooledTemporaryFile(MEMORY_BYTES) as spool:
        yield EncodedCorpus(sequences, encoder, spool)


def batches(sequences: Iterable[Any]) -> Iterator[tuple[int, list[Any]]]:
    """Lists of sequences, each after the index of its first."""
    first_index, batch, n_steps = 0, [], 0
    for sequence in sequences:
        # Read now: itertools.groupby empties a group when the next one is asked for.
        if isinstance(sequence, Iterator):
            sequence = list(sequence)
        batch.append(sequence)
        # The 8 stands for the memory that even an empty sequence takes.
        n_steps += 8 + (len(sequence) if isinstance(sequence, Sized) else 0)
        if n_steps >= BATCH_STEPS:
            yield first_index, batch
            first_index, batch, n_steps = first_index + len(batch), [], 0
    if batch:
        yield first_index, batch
