"""Drawing from plain arrays, with matplotlib's object API and none of its global state."""
