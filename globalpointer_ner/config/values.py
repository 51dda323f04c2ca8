"""The kinds of value that settings take."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    return value


Auto = Literal["auto"]
Count = Annotated[int, Field(gt=0), BeforeValidator(_not_boolean)]
Natural = Annotated[int, Field(ge=0), BeforeValidator(_not_boolean)]
Number = Annotated[float, BeforeValidator(_not_boolean)]
Positive = Annotated[float, Field(gt=0), BeforeValidator(_not_boolean)]
Weight = Annotated[float, Field(ge=0), BeforeValidator(_not_boolean)]
Fraction = Annotated[float, Field(ge=0, le=1), BeforeValidator(_not_boolean)]
Name = Annotated[str, Field(min_length=1)]


class Section(BaseModel):
    """The base of all settings: frozen, and with no unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)
