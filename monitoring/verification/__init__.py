"""Finding out whether the record, or anything that it vouches for, was changed."""
