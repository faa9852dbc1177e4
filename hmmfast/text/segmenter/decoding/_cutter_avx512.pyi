from hmmfast.text.segmenter.decoding._cutter_baseline import BmesCutter as BmesCutter
