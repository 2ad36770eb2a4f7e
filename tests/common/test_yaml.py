import pytest

from robust_sgd.common.messages import UserError
from robust_sgd.study.config import read_experiments

ENTRY = "{dataset: digits, noise: random, eps: 0.2, columns: sgd, train_size: 500, %s}"
ALIASES = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(9))
DEEP_ALIASES = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(2000))


def read(folder, text):
    (folder / "mine.yaml").write_text(text)
    return read_experiments(folder / "mine.yaml")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ALIASES, "more than 1,000,000 values"),
        ("a: &a [*a]", "more than 20 levels"),
        ("a: " + "[" * 2000, "more than 20 levels"),
        (DEEP_ALIASES, "more than 20 levels"),
        ("a: " + "9" * 5000, "at most 1,000 characters"),
        ("#" * 400_000, "more than 300,000 bytes"),
        ("a: " + ENTRY % "epochs: true", "epochs: true or false is no value"),
        ("a: " + ENTRY % "seeds: [0, true]", "seeds: true or false is no value"),
    ],
    ids=range(8),
)
def test_what_is_past_a_limit_or_of_the_wrong_kind_is_refused(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        read(tmp_path, text)


@pytest.mark.parametrize("text", ["2024-13-45", "1.10", "007", "true", "1e3"])
def test_text_stays_as_typed(tmp_path, text):
    [(name, experiment)] = read(
        tmp_path, "007: " + ENTRY % f"title: {text}, variants: {{{text}: {{}}}}"
    ).items()
    assert (name, experiment.title, experiment.grids[0].variant) == ("007", text, text)
