"""The robot SDK and the HTTP clients."""
