"""Model explanations: a model and a table in, a typed result out."""
