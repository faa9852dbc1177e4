"""The segmenter's cutter, for x86-64 with AVX2."""

include "_cutter.pxi"
