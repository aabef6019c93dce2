"""Field types and the base model for todo tools' arguments."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import PydanticCustomError, core_schema

from todoboard.events.cleaning import valid_text
from todoboard.plans.fields import decoded

MAX_TEXT_CHARS = 10_000


def _tidy(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if len(text := valid_text(value).strip()) > MAX_TEXT_CHARS:
        raise PydanticCustomError("too_long", f"shorten it to at most {MAX_TEXT_CHARS} characters")
    return text


def _not_empty(text: str) -> str:
    if not text:
        raise PydanticCustomError("empty", "must not be empty")
    return text


def _as_id(value: Any) -> Any:
    """Models send ids as numbers too, or as the list shows them: `#3`."""
    if type(value) is int and value.bit_length() <= 64:
        return str(value)
    return _tidy(value).removeprefix("#").strip() if isinstance(value, str) else value


OptionalText = Annotated[str, BeforeValidator(_tidy)]
Text = Annotated[OptionalText, AfterValidator(_not_empty)]
Id = Annotated[str, BeforeValidator(_as_id)]
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
MaybeEncoded = BeforeValidator(decoded)
"""Models sometimes send an array as a string of JSON."""


class Arguments(BaseModel):
    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _as_object(cls, value: Any) -> dict[str, Any]:
        """Decode the arguments to a dict, treating null fields as absent."""
        fields = {} if value is None or value == "" else decoded(value)
        if not isinstance(fields, dict):
            raise PydanticCustomError("object", "must be a JSON object")
        return {name: field for name, field in fields.items() if field is not None}

    @classmethod
    def plain_schema(cls) -> dict[str, Any]:
        """JSON Schema with no references, unions or titles, which every model provider takes."""
        schema = cls.model_json_schema(schema_generator=_PlainSchema)
        definitions = schema.pop("$defs", {})
        flat: dict[str, Any] = _inlined(schema, definitions)
        return flat


class _PlainSchema(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        return {name: value for name, value in super().model_schema(schema).items() if name != "title"}

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return super().default_schema(schema) if schema.get("default") else self.generate_inner(schema["schema"])


def _inlined(node: Any, definitions: dict[str, Any]) -> Any:
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]]
    return {name: _inlined(value, definitions) for name, value in node.items()}
