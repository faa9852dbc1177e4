"""From code points to tokens. `_cutter.pxi` runs the passes, in the build that suits this CPU."""

from typing import TYPE_CHECKING

from hmmfast._kernels.builds import load_build

if TYPE_CHECKING:
    from hmmfast.text.segmenter.decoding._cutter_baseline import BmesCutter as BmesCutter
else:
    BmesCutter = load_build("_cutter", package=__name__).BmesCutter
