"""Language-independent patterns for URLs, email addresses, phone numbers, commands and markup."""

import re

_CONTACT = re.compile(
    r"""
    https?\b | \bwww\b | :/ | @ | [^\W\d]\.[^\W\d_]{2} | \d\.(?:com|org|net)\b | (?<!\w)/\w
    | (?<!\w)\+\d[\s(-]*\d{3}
    | &[\w\#](?<!\b\w&\w) | [<>] | nbsp | \bquot\b(?!$) | [lr]aquo | [mn]dash | hellip | \bhref
    | \bhtml | (?<!\d)(?P<number>\d(?:[\s().-]{0,2}\d){6,20})
    """,
    re.VERBOSE,
)
# Numbers that are not phone numbers. Prefixes match too, since digits are generated incrementally.
_NON_PHONE_NUMBER = re.compile(
    r"""
    \d{1,3}(?:[\s.]\d{3})*[\s.]\d{1,3} | \d{1,4}0{3,} | \d+\.\d+
    | [12]\d{3}(?:\s?-\s?|\.\s)[12]\d{0,3} | \d\d?[.-]\d\d?[.-]\d{2,4} | \d{4}-\d\d-\d\d?
    """,
    re.VERBOSE,
)


def find_contacts(text: str, start: int = 0) -> list[re.Match[str]]:
    """Return the contact and markup matches in normalized `text`, from offset `start`."""
    return [
        match
        for match in _CONTACT.finditer(text, start)
        if not (match["number"] and _NON_PHONE_NUMBER.fullmatch(match["number"]))
    ]
