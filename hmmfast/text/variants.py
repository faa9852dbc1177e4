"""Traditional characters and their simplified forms, for looking characters up in a model."""

from functools import cache

from hmmfast._support import model_file


@cache
def simplified_forms() -> dict[int, int]:
    """Traditional to simplified code points, as `str.translate` takes them."""
    stored = model_file.read("zh", "variants")
    return dict(zip(stored.array("traditional", "I"), stored.array("simplified", "I"), strict=True))
