"""Local surrogate models: LIME (Ribeiro, Singh and Guestrin 2016)."""
