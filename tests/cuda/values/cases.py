"""Every case by name. Each module has the cases of one subject."""

from . import language, numbers

CASES = numbers.CASES | language.CASES
