"""What differs between librosa's releases."""

import librosa
import numpy as np
from librosa.version import version

# 1.1 divided ParameterError into subclasses, and widened the state numbers.
BadValue = getattr(librosa, "ParameterValueError", librosa.ParameterError)
BadShape = getattr(librosa, "ParameterShapeError", librosa.ParameterError)
PATH_TYPE = np.uint16 if version.startswith(("0.", "1.0.")) else np.int32
