import logging
import re


class WithoutTokens(logging.Formatter):
    """The token in an annotator's address opens their work, so a log must not hold it."""

    def format(self, record: logging.LogRecord) -> str:
        return re.sub(r"/(a|s|first-account)/[0-9a-f]{32}", r"/\1/…", super().format(record))
