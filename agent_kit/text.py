"""Small matters of wording."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def entries(setting: str) -> list[str]:
    """Those of a setting that lists several, between commas or spaces."""
    return setting.replace(",", " ").split()
