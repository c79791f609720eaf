"""All that touches Hydra's internals."""
