import argparse
import json

from noansatz.cli.reading import register


def shown(capsys, *words):
    parser = argparse.ArgumentParser()
    register(parser.add_subparsers())
    arguments = parser.parse_args(["show", *map(str, words)])
    arguments.run(arguments)
    return capsys.readouterr().out


def test_options_reach_the_reader(saved, capsys):
    path = saved("1 10 3 40\n2 20 3 20\n")
    facts = json.loads(shown(capsys, path, "--error", "3,4%", "--json"))
    assert (facts["points"], facts["y"], facts["error"]) == (2, [10, 20], [5, 5])


def test_a_long_table_shows_its_ends(saved, capsys):
    lines = shown(capsys, saved("".join(f"{i} 2 0.5\n" for i in range(200)))).splitlines()
    assert lines[0] == "table: 200 points"
    assert lines[-1].split() == ["199", "2", "0.5"]
    assert any("150 more rows" in line for line in lines)
