"""Models with labelled states and symbols, over the array engine."""
