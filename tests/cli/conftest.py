import json

import pytest

from xpshifu.cli import main


@pytest.fixture
def cli(capsys):
    def run(*words):
        status = main([str(word) for word in words])
        printed = capsys.readouterr()
        return status, json.loads(printed.out) if "--json" in words else printed.out + printed.err

    return run
