"""The table of traditional and simplified characters, from OpenCC's."""

from pathlib import Path

import numpy as np

from hmmfast._support import model_file
from hmmfast._support.text_files import read_lines

# Forms in daily use in Taiwan and Hong Kong that OpenCC's table leaves as they are.
REGIONAL_FORMS = dict(zip("妳牠祂著藉姊砲鎗祇汙祕舖唸", "你它他着借姐炮枪只污秘铺念", strict=True))


def build(data: Path, out: Path) -> None:
    rows = (line.split() for _, line in read_lines(data / "opencc" / "TSCharacters.txt"))
    forms = {row[0]: row[1] for row in rows if row and row[0] != row[1]} | REGIONAL_FORMS
    codes = np.array(sorted([ord(old), ord(new)] for old, new in forms.items()), np.uint32)
    arrays = {"traditional": codes[:, 0].copy(), "simplified": codes[:, 1].copy()}
    (out / "variants-zh.hmm").write_bytes(model_file.pack("variants", {}, arrays))
