"""Segment, tag and count whole corpora: files and tables in, files and tables out."""

from hmmfast.corpus.convert import convert_files
from hmmfast.corpus.count import count_words, sum_over_files
from hmmfast.corpus.job import INPUT_FORMATS, OUTPUT_FORMATS, Job
from hmmfast.corpus.stream import Summary

__all__ = [
    "INPUT_FORMATS",
    "OUTPUT_FORMATS",
    "Job",
    "Summary",
    "convert_files",
    "count_words",
    "sum_over_files",
]
