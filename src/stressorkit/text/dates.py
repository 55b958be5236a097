"""Dates and times of day, as a template is filled in with them.

Other numbers are left alone, since a score or a count can be a form's answer. The pattern suits both Python and Polars.
"""

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember|t)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
_DAY = r"[0-3]?[0-9](?:st|nd|rd|th)?"
_YEAR = r"(?:19|2[0-2])[0-9]{2}"
_DATES = (
    rf"{_YEAR}[-/.][01]?[0-9][-/.]{_DAY}",
    rf"{_DAY}[-/.]{_DAY}[-/.](?:{_YEAR}|[0-9]{{2}})",
    rf"{_DAY}[-/ ]?(?:of )?{_MONTH}(?:[-/., ]*{_YEAR}|[-/]?[0-9]{{2}})?",
    rf"{_MONTH}[., ]*{_YEAR}",
    rf"{_MONTH}[. ]*{_DAY}(?:[, ]+{_YEAR})?",
    rf"[01]?[0-9]/{_YEAR}",
)
_MINUTES = r":[0-5][0-9](?::[0-5][0-9])?"
_TIME_OF_DATE = rf"[, ]*(?:at |@ ?|t)?(?:[0-2]?[0-9]{_MINUTES}(?: ?[ap]m)?|[0-2][0-9][0-5][0-9])"
_TIME_ALONE = rf"[01]?[0-9]{_MINUTES} ?[ap]m|[0-2][0-9]{_MINUTES}"  # "PHQ-9:12" is none

DATE_OR_TIME = rf"(?i)\b(?:(?:{_WEEKDAY}[, ]+)?(?:{'|'.join(_DATES)})(?:{_TIME_OF_DATE})?|{_TIME_ALONE})\b"
PLACEHOLDER = "[date]"
