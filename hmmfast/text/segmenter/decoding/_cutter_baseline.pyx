"""The segmenter's cutter, for any CPU."""

include "_cutter.pxi"
