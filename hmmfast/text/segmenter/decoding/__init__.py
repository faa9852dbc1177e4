"""From code points to tokens. `_cutter.pxi` runs the passes, in the build that suits this CPU."""

from typing import TYPE_CHECKING

from hmmfast.text.builds import load_text_build

if TYPE_CHECKING:
    from hmmfast.text.segmenter.decoding._cutter_baseline import BmesCutter as BmesCutter
else:
    BmesCutter = load_text_build("hmmfast.text.segmenter.decoding._cutter").BmesCutter
