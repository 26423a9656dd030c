"""Every case by name. Each module has the cases of one subject."""

from . import language, numbers, warps

CASES = numbers.CASES | language.CASES | warps.CASES
