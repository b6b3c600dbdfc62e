import pytest

from nearkin.book.parameters import check_values, load_yaml, normalize, read_parameters

CELL = """\
datasets: list[str] = [  # Names or paths.
    "iris",
]
ks: list[int] = [1, 3]  # Neighbors; k = 1 is δ-free.
deltas: list[float] = [0.1]  # Widths.
scaled: bool = True  # Whether to scale.
target: str = "#"  # The label.
max_rows: int = 0  # 0 keeps all.
extra_estimators: list[dict] = []  # Yours.
"""


def test_a_declaration_gives_its_type_default_and_help():
    parameters = read_parameters(CELL)
    assert (parameters["ks"].annotation, parameters["ks"].default) == ("list[int]", [1, 3])
    helps = [parameters[name].help for name in ("datasets", "ks", "target")]
    assert helps == ["Names or paths.", "Neighbors; k = 1 is δ-free.", "The label."]


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("ks", "[1,3,5]", [1, 3, 5]),
        ("ks", "1,3", [1, 3]),
        ("ks", 7, [7]),
        ("deltas", "[1e-3, 1]", [0.001, 1.0]),
        ("datasets", "wine", ["wine"]),
        ("datasets", "[wine, my.csv]", ["wine", "my.csv"]),
        ("datasets", "a, b #1.csv", ["a, b #1.csv"]),
        ("scaled", "false", False),
        ("target", 3, "3"),
        ("target", "007", "007"),
        ("max_rows", "0", 0),
        ("extra_estimators", "mine.py:Mine", [{"estimator": "mine.py:Mine"}]),
        ("extra_estimators", '{"grid": {"C": [1e-3]}}', [{"grid": {"C": [0.001]}}]),
    ],
)
def test_command_line_text_takes_the_declared_type(name, given, expected):
    assert repr(check_values(read_parameters(CELL), {name: given})[name]) == repr(expected)


@pytest.mark.parametrize(
    ("name", "given", "cause"),
    [
        ("ks", "[1.5]", "1.5 is not a whole number"),
        ("ks", True, "True is not a whole number"),
        ("ks", "[1,", "is not a whole number"),
        ("ks", "[]", "at least one value"),
        ("ks", [3, 3], "3 twice"),
        ("deltas", "1.5", r"out of range \(0 to 1\)"),
        ("deltas", "nan", "is not a number"),
        ("scaled", "maybe", "is not true or false"),
        ("delta", 0.1, "did you mean 'deltas'"),
    ],
)
def test_a_wrong_value_is_refused_with_its_cause(name, given, cause):
    with pytest.raises(ValueError, match=cause):
        check_values(read_parameters(CELL), {name: given})


def test_a_notebook_under_plain_papermill_gets_typed_values():
    namespace = {"In": ["", "ks: list[int] = [1]", '# Parameters\nks = "[1,3]"\n'], "ks": "[1,3]"}
    assert normalize(namespace) == {"ks": [1, 3]}
    assert namespace["ks"] == [1, 3]


def test_a_notebook_under_plain_papermill_refuses_a_misspelled_name():
    namespace = {"In": ["seed: int = 0", "# Parameters\nsed = 1\n"], "seed": 0, "sed": 1}
    with pytest.raises(ValueError, match="did you mean 'seed'"):
        normalize(namespace)


def test_broken_yaml_is_refused_in_one_line():
    with pytest.raises(ValueError, match=r"^not valid YAML: [^\n]*$"):
        load_yaml("ks: [1,\nseed: : 2")
