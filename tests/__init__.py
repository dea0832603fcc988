"""A regular package, since some dependencies install a `tests` that would shadow this one."""
