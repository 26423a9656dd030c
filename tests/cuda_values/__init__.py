"""CUDA statements, with what a GPU gave for them. `python -m tests.cuda_values.record` records new or changed ones."""
