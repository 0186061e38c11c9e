"""MuJoCo's XML. No text from a scene goes into it, only numbers."""

from collections.abc import Sequence


def tag(kind: str, /, *children: str, **attributes: str | float | Sequence[float]) -> str:
    written = "".join(
        f' {name}="{" ".join(map(str, value)) if isinstance(value, tuple | list) else value}"'
        for name, value in attributes.items()
    )
    return f"<{kind}{written}>{''.join(children)}</{kind}>"
