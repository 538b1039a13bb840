"""The commands that the manual shows."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from fewlabel.cli import main

REPOSITORY = Path(__file__).parents[2]
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def commands(page):
    for block in re.findall(r"```bash\n(.*?)```", page.read_text(), re.DOTALL):
        script = block.replace("\\\n", " ").replace("$FEWLABEL_REPO", str(REPOSITORY))
        for command in re.findall(r"[^\n]*<<'END'\n.*?\nEND|[^\n]+", script, re.DOTALL):
            yield (
                ["bash", "-c", command] if "\n" in command else shlex.split(command, comments=True)
            )


@pytest.mark.parametrize("name", ["tutorial-log.md", "tutorial-texts.md"])
def test_a_tutorial_leads_to_predictions(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for program, *words in commands(REPOSITORY / "docs" / name):
        if program == "fewlabel":
            assert main([*words, *(["jobs=1"] if words[0] in ("run", "fit") else [])]) == 0
        else:
            subprocess.run([sys.executable if "python" in program else program, *words], check=True)
    predictions = pd.read_csv("predictions.csv", keep_default_na=False)
    assert list(predictions)[:3] == ["id", "label", "probability"]
    assert predictions["probability"].between(0, 1).all()
    assert predictions["label"].nunique() == 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", re.sub(r"`[^`]*`", "", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []
