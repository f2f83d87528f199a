"""Seeded random checkpoints in the published layouts. They prove arithmetic, never sound."""
