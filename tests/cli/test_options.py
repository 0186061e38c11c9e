import pytest

from pilotage.cli.commands import eval as evaluate
from pilotage.cli.commands import serve, sim
from pilotage.cli.main import main


@pytest.mark.parametrize(
    ("module", "function", "line", "choice"),
    [
        (sim, "run", "sim --drive", "differential"),
        (evaluate, "_navigation", "eval navigation --drive", "differential"),
        (serve, "run", "serve --device", "cpu"),
    ],
)
def test_the_only_choice_is_accepted_and_named(monkeypatch, capsys, module, function, line, choice):
    runs = []
    monkeypatch.setattr(module, function, runs.append)
    assert main([*line.split(), choice]) == 0
    with pytest.raises(SystemExit):
        main([*line.split(), "other"])
    assert len(runs) == 1
    assert choice in capsys.readouterr().err.partition("choose from")[2]
