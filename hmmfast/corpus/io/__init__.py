"""Where bytes come from and go. Nothing here knows what a record or a job is."""
