"""whydrift's explainers beside their fastest peers, with the answers checked."""
