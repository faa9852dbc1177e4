"""The errors that hmmfast raises. Each message names the cause and the place."""


class HmmfastError(Exception):
    """The base of every error below."""


class InputError(HmmfastError, ValueError):
    """An argument or a file holds a value that can't be used."""


class InputTypeError(HmmfastError, TypeError):
    """An argument has the wrong type."""


class ImpossibleSequenceError(InputError):
    """Every path through a sequence has probability zero."""


class ModelFileError(InputError):
    """A model file is damaged, of another kind, or from a newer release."""


class MissingExtraError(HmmfastError, ImportError):
    """A feature needs an optional package that isn't installed."""
