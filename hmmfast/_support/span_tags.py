"""The spelling of BIO, BIOES, BILOU and BMES tags."""

import re
from functools import lru_cache

_SPAN_TAG = re.compile(r"([BIMELSU])(?:[-_](.+))?|O", re.IGNORECASE | re.ASCII)
# The schemes have different letters for the same roles.
_SYNONYMS = {"M": "I", "L": "E", "U": "S"}


@lru_cache(maxsize=1 << 13)
def split_tag(tag: object) -> tuple[str, str] | None:
    """A span tag's role, as B, I, E, S or O, and its type. None for any other tag."""
    match = _SPAN_TAG.fullmatch(tag) if isinstance(tag, str) else None
    if match is None:
        return None
    role = (match[1] or "O").upper()
    return _SYNONYMS.get(role, role), match[2] or ""
