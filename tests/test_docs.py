import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["README.md", "docs/draws.md", "docs/mixtures.md"])
def test_the_python_examples_run(page, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    for example in re.findall(r"```python\n(.*?)```", Path(page).read_text("utf-8"), re.DOTALL):
        exec(example, {})
    assert capsys.readouterr().out
