from hmmfast.text.segmenter._cutter_baseline import BmesCutter as BmesCutter
