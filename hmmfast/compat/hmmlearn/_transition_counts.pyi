from hmmfast.compat._arrays import Array, Floats

def transition_counts(
    log_alpha: Floats, transmat: Floats, log_ahead: Floats, lengths: Array
) -> Floats: ...
