import os
import shutil

import pytest

from logitreport import MachineError
from logitreport.render.formats.pdf import check_pango


def _needed(found, what):
    """CI installs everything, so nothing may be skipped there."""
    if not found:
        (pytest.fail if os.environ.get("REQUIRE_ALL_TESTS") else pytest.skip)(f"needs {what}")
    return found


@pytest.fixture(scope="session")
def pango():
    try:
        check_pango()
    except MachineError:
        _needed(None, "Pango")


@pytest.fixture(scope="session")
def chromium():
    return _needed(shutil.which("chromium") or shutil.which("google-chrome"), "Chromium")


@pytest.fixture(scope="session")
def libreoffice():
    return _needed(shutil.which("soffice"), "LibreOffice")


@pytest.fixture(scope="session")
def postgres_url():
    return _needed(os.environ.get("TEST_POSTGRES_URL"), "a database in TEST_POSTGRES_URL")
