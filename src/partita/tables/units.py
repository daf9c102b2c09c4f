"""The units and currencies that people type beside numbers."""

import re

_CURRENCY = (
    r"[A-Z]{0,2}\$|[€£¥₹₩₽₺₪₫฿₦₱]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|BRL|MXN|ZAR|SEK|NOK|DKK"
    r"|PLN|kr\.?|zł|Kč|Rs\.?"
)
_MEASURE = (
    r"(?:[kmµμn]?g|[kcmµμn]?m|[mdµμ]?[lL]|[mµμn]?mol|k?Wh?|k?cal|k?Hz|k?Pa|mmHg|bpm|ppm|lbs?|oz"
    r"|ft|in|mi|mph|m?s|sec|min|h|hrs?|hours?|days?|weeks?|months?|years?|yrs?|°\s?[CF]?|%)[²³]?"
)

NUMBER_WITH_UNIT = re.compile(
    rf"[-+]?(?P<before>{_CURRENCY})?\s?[-+]?\d(?:[\d,.\s]*\d)?\s?"
    rf"(?P<after>{_CURRENCY}|{_MEASURE}(?:/{_MEASURE})?)?"
)
