"""From sentences, counts and rules to a model's tables."""
