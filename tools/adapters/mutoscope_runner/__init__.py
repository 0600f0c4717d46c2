"""The parts of runner_blender.py."""
