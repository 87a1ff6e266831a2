"""Compiled forms of the reference, which tests hold to it. They are imported only when asked for."""
