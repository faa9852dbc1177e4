import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

def gaussian_log_densities(
    X: _Floats, means: _Floats, spreads: _Floats, constants: _Floats, full: bool
) -> _Floats: ...
def poisson_log_masses(
    X: _Floats, log_factorials: _Floats, rates: _Floats, log_rates: _Floats
) -> _Floats: ...
def weighted_moments(
    X: _Floats, weights: _Floats, origins: _Floats, full: bool
) -> tuple[_Floats, _Floats, _Floats]: ...
