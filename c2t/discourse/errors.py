from c2t.errors import C2TError


class InvalidDataError(C2TError, ValueError):
    """An invalid treebank, corpus or weights file. The message states the fix."""
