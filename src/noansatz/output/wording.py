"""Small pieces of text that all outputs share."""


def printable(text: object) -> str:
    """One line, with no character that a terminal or a compiler would act on."""
    return "".join(letter if letter.isprintable() else " " for letter in str(text))


def counted(count: int, noun: str) -> str:
    """`1 point`, `2 points`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
