"""The segmenter's cutter, for x86-64 with AVX-512."""

include "_cutter.pxi"
