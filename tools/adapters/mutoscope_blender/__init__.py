"""The parts of blender_adapter.py. Keep this folder beside it."""
