"""CUDA statements, with what a GPU gave for them. `python -m tests.cuda.values.record` records new or changed ones."""
