"""What every segmenter and tagger shares: the `Cutter` interface, filters and word look-up."""
