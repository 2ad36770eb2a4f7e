"""Read a YAML file into a pydantic model, or say in one message what is wrong with it."""

from collections.abc import Collection, Iterator
from itertools import count
from pathlib import Path
from typing import Annotated, Any, TypeVar

import pydantic
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from robust_sgd.common.messages import UserError


class Frozen(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def one_of(registry: Collection[str]) -> pydantic.AfterValidator:
    """A validator that accepts only the names that are in `registry` at the time of validation."""

    def check(name: str) -> str:
        if name not in registry:
            raise ValueError(f"{name!r} is not one of {', '.join(registry)}")
        return name

    return pydantic.AfterValidator(check)


AnyCase = pydantic.BeforeValidator(lower_case)
Rate = Annotated[float, pydantic.Field(ge=0, lt=1)]


MOST_BYTES, MOST_DEPTH, MOST_VALUES, MOST_CHARACTERS = 300_000, 20, 1_000_000, 1000
TOO_DEEP = f"is nested more than {MOST_DEPTH} levels deep"


Shape = TypeVar("Shape")
TAG = "tag:yaml.org,2002:"
TEXT_KEYS = ("title", "caption", "name", "label", "target", "true_target", "group", "sheet")
PLAIN_WORDS = {
    "extra_forbidden": "unknown key",
    "missing": "this key is required",
    "too_short": "must not be empty",
    "dict_type": "expected lines of the form `key: value`",
    "model_type": "expected lines of the form `key: value`",
}


def parse_yaml(path: Path) -> Any:
    with path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise UserError(f"{path} has more than {MOST_BYTES:,} bytes, which is the limit")
    return parse_text(content, path)


def parse_text(content: str | bytes, path: object) -> Any:
    try:
        # YAML 1.2, unlike PyYAML's 1.1, reads 1e-3 as a number and refuses a repeated key.
        yaml = YAML(typ="safe", pure=True)
        document = yaml.compose(content)
        prepare(document, count(1))
        return document and yaml.constructor.construct_document(document)
    except RecursionError:
        raise UserError(f"{path} {TOO_DEEP}") from None
    except (ValueError, TypeError) as error:
        raise UserError(f"{path}, {error}") from error
    except MarkedYAMLError as error:
        problem = error.problem.split(" with value ")[0]
        raise UserError(f"{path}, line {error.problem_mark.line + 1}: {problem}") from error
    except YAMLError as error:
        raise UserError(f"{path} is not UTF-8 text: {str(error).splitlines()[0]}") from error


def prepare(node: Node | None, values: Iterator[int], depth: int = 0, key: str = "") -> None:
    """Raise ValueError if a node is past a limit, with each alias expanded. Tag keys, dates and the
    values of `TEXT_KEYS` as text, even if they look like numbers."""
    if node and depth > MOST_DEPTH:
        raise ValueError(f"line {node.start_mark.line + 1} {TOO_DEEP}")
    if next(values) > MOST_VALUES:
        raise ValueError(f"with its aliases, has more than {MOST_VALUES:,} values")
    if isinstance(node, MappingNode):
        for name, value in node.value:
            prepare(name, values, depth + 1, "name")
            prepare(value, values, depth + 1, str(name.value).lower())
    elif isinstance(node, SequenceNode):
        for item in node.value:
            prepare(item, values, depth + 1)
    elif node and len(node.value) > MOST_CHARACTERS:
        line = node.start_mark.line + 1
        raise ValueError(f"line {line}: a value may have at most {MOST_CHARACTERS:,} characters")
    elif node:
        kind = str(node.tag).removeprefix(TAG)
        if kind == "timestamp" or (key in TEXT_KEYS and kind in ("int", "float", "bool")):
            node.tag = TAG + "str"


def first_problem(error: pydantic.ValidationError) -> str:
    # A misspelt key also leaves the right one missing; the misspelling is the cause.
    problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    keys = "".join(f"{key}: " for key in problem["loc"] if isinstance(key, str))
    words = PLAIN_WORDS.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    is_plain = problem["type"] in (*PLAIN_WORDS, "value_error", "json_invalid")
    return keys + (words if is_plain else f"{words}, not {problem['input']!r:.60}")


def validated(shape: type[Shape], content: Any, origin: str) -> Shape:
    try:
        return pydantic.TypeAdapter(shape).validate_python(content)
    except pydantic.ValidationError as error:
        raise UserError(f"{origin}: {first_problem(error)}") from error


def read_document(shape: type[Shape], path: Path) -> Shape:
    return validated(shape, parse_yaml(path), str(path))
