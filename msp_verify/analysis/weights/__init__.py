"""``weights``, ``matrix`` and ``determinant``: the expansions in ζ, which ``explain`` uses too."""
