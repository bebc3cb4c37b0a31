"""What one cell of a CSV file may contain, as a program or a spreadsheet writes it.

Each parser takes stripped text. Its ValueError completes the sentence "rx_bytes is 'x', ...".
"""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from decimal import Decimal

DATE = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:")
_DIGIT_GAP = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?")


def seconds(text: str) -> float:
    """A time: ISO 8601, or a number in which a lone comma or point is the decimal mark."""
    if ":" in text:
        try:
            moment = datetime.fromisoformat(text.removesuffix(" UTC"))
        except ValueError:
            raise ValueError("but must be seconds, or a date like 2026-01-03T14:26:40.25") from None
        # Not local time, so that a file reads the same on every machine.
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return float(_number(text))


def count(text: str, least: int = 0, most: int = 2**64 - 1) -> int:
    value = int(text) if text.isdecimal() else _spelled_count(text)
    if not least <= value <= most:
        raise ValueError(f"but must be from {least} to {most}")
    return value


def word(meanings: Mapping[str, object]) -> Callable[[str], object]:
    """A parser for one of a few words, in any case."""
    *most, last = (word or "empty" for word in meanings)

    def parse(text: str) -> object:
        if text.lower() not in meanings:
            raise ValueError(f"but must be {', '.join(most)} or {last}")
        return meanings[text.lower()]

    return parse


def _spelled_count(text: str) -> int:
    if _THOUSANDS.fullmatch(text):
        if re.fullmatch(r"\d+[.,]000", text):
            raise ValueError(
                f"which may mean {text[:-4]} or {text[:-4]}000; "
                "save the column without decimals or thousands separators"
            )
        return int(re.sub("[.,]", "", text))
    value = _number(text)
    # A spreadsheet saves 123456789012 as 1.23457E+11.
    _, digits, exponent = value.as_tuple()
    if len(digits) > 1 and int(exponent) > 0:
        raise ValueError(
            "which has lost its last digits; use the original file, "
            "or format the column as a number with no decimals before saving"
        )
    if value != int(value):
        raise ValueError("but must be a whole number")
    return int(value)


def _number(text: str) -> Decimal:
    text = _DIGIT_GAP.sub("", text)
    whole, mark, fraction = text.rpartition("," if text.rfind(",") > text.rfind(".") else ".")
    if mark not in whole and _THOUSANDS.fullmatch(whole):
        whole = re.sub("[.,]", "", whole)
    text = f"{whole}.{fraction}" if mark else fraction
    if not _NUMBER.fullmatch(text):
        raise ValueError("but must be a plain number")
    return Decimal(text)
