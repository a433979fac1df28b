"""The command line, run in the tests' own process. That saves its imports and most compiling."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from subprocess import CompletedProcess

import pytest

from limbsmith.cli import main
from limbsmith.generating import Request
from tests.support.libraries import MEMOS


def limbsmith(*arguments):
    """As `support.cli`, but what would be a traceback is raised here."""
    make, out, errors = Request.library, io.StringIO(), io.StringIO()
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(out), redirect_stderr(errors):
        patch.setattr(Request, "library", lambda request, *_: make(request, MEMOS[request.target]))
        patch.setattr(sys, "argv", ["limbsmith", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            main()
    return CompletedProcess(arguments, end.value.code, out.getvalue(), errors.getvalue())
