from hmmfast.compat._arrays import Array, Floats

def write_gradient(
    posteriors: Floats, tags: Array, weights: Floats, positions: Array, out: Array
) -> None: ...
