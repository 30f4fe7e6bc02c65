"""Keyword arguments, as the text that the command's own flags parse."""

import datetime
import difflib
import os
import textwrap
from typing import Any, Callable, Dict, Mapping, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])


def as_text(value: Any) -> str:
    if isinstance(value, (bool, np.bool_)):
        return "yes" if value else "no"
    if isinstance(value, (list, tuple)):
        return ",".join(map(as_text, value))
    if isinstance(value, (float, np.floating)) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, datetime.date):
        return value.isoformat()
    return os.fsdecode(value) if isinstance(value, (bytes, os.PathLike)) else str(value)


def encoded(caller: str, options: Mapping[str, Any], known: Mapping[str, str]) -> Dict[str, bytes]:
    # Python reserves "from".
    options = {"from" if name == "from_" else name: value for name, value in options.items()}
    for name in options:
        if name not in known:
            hint = "".join(f"; did you mean {close!r}?"
                           for close in difflib.get_close_matches(name, known, n=1))
            raise TypeError(f"{caller}() got an unexpected keyword argument {name!r}{hint}")
    return {name: os.fsencode(as_text(value))
            for name, value in options.items() if value is not None}


def listing(known: Mapping[str, str]) -> Callable[[Function], Function]:
    """Adds the options to a function's docstring."""

    def add(function: Function) -> Function:
        first, _, rest = (function.__doc__ or "").partition("\n")
        lines = [textwrap.fill(f"{name}{'_' * (name == 'from')}={text}", 92,
                               initial_indent=" " * 4,
                               subsequent_indent=" " * 8) for name, text in known.items()]
        function.__doc__ = "\n".join([first, textwrap.dedent(rest), "Options:", *lines])
        return function

    return add
