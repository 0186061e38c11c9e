"""Surfaces in voxels, and obstacles in height slices."""
