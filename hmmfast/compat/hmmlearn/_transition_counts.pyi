from hmmfast.compat._arrays import Array, Floats

def transition_counts(
    sources: Floats, transmat: Floats, log_ahead: Floats, lengths: Array, are_posteriors: bool
) -> Floats: ...
