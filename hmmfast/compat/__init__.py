"""The interfaces of jieba, hmmlearn, nltk, librosa and pytorch-crf, on hmmfast's engine.

Import from the module that bears the peer's name, or call its `install()` to put it behind the
peer itself. `uninstall()` undoes that.
"""
