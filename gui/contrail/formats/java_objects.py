"""Java's object serialisation (docs.oracle.com/en/java/javase/21/docs/specs/serialization/protocol.html), as data.

javaobj parses the stream. No class that it names is looked up, and nothing in it runs.
"""

from io import BytesIO
from typing import Any

from javaobj.constants import TerminalCode
from javaobj.v2 import beans
from javaobj.v2.core import JavaStreamParser

from contrail.formats.json_document import spell_surrogates

MAX_SIZE = 64 * 2**20
MAX_DEPTH = 64
MAX_VALUES = 500_000
MAX_SUPERCLASSES = 16
_GROWTH = 8
"""References can repeat a value. The text that comes out can be this many times the stream's size."""
_MAPS = frozenset({"java.util.HashMap", "java.util.TreeMap", "java.util.concurrent.ConcurrentHashMap"})
_TOO_DEEP = f"it is more than {MAX_DEPTH} levels deep"
_TOO_MANY = f"it has more than {MAX_VALUES:,} values"


class JavaError(ValueError):
    """The bytes are not one whole object, or it is past a limit."""


def load(data: bytes) -> Any:
    """Maps become dicts, collections lists, and boxes and enums their values; any other object, a dict of fields."""
    if len(data) > MAX_SIZE:
        raise JavaError(f"it is larger than {MAX_SIZE:,} bytes")
    parser = _Parser(BytesIO(data))
    try:
        [content] = parser.run()
        return _Values(len(data)).plain(content, 0)
    except JavaError:
        raise
    except (ValueError, EOFError, TypeError, AttributeError, RecursionError, beans.ExceptionRead):
        raise JavaError("it is not a whole Java object") from None
    finally:
        vars(parser).clear()  # It refers to itself, and a worker seldom collects cycles.


def _decode(data: bytes) -> str:
    """Modified UTF-8 has two bytes for NUL, and three for each half of a surrogate pair."""
    if b"\0" in data:
        raise ValueError
    text = data.replace(b"\xc0\x80", b"\0").decode("utf-8", "surrogatepass")
    if b"\xed" not in data:
        return text
    return spell_surrogates(text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass"))


class _Parser(JavaStreamParser):
    """With limits, and with its own strings: the library's decoder is slow, and refuses much of Korean."""

    def __init__(self, stream: BytesIO) -> None:
        super().__init__(stream, [])
        self._stream, self._depth, self._values = stream, 0, 0

    def _read_content(self, type_code: int, block_data: bool, class_desc: Any = None) -> Any:
        self._count()
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise JavaError(_TOO_DEEP)
        content = super()._read_content(type_code, block_data, class_desc)
        self._depth -= 1
        return content

    def _read_field_value(self, field_type: Any) -> Any:
        self._count()
        return super()._read_field_value(field_type)

    def _count(self) -> None:
        self._values += 1
        if self._values > MAX_VALUES:
            raise JavaError(_TOO_MANY)

    def _do_classdesc(self, type_code: int) -> Any:
        if type_code == TerminalCode.TC_PROXYCLASSDESC:
            raise JavaError("it has a proxy class")
        described = ancestor = super()._do_classdesc(type_code)
        for _ in range(MAX_SUPERCLASSES + 1):
            ancestor = ancestor and ancestor.super_class
        if ancestor:
            raise JavaError(f"a class in it has more than {MAX_SUPERCLASSES} superclasses")
        return described

    def _do_exception(self, type_code: int) -> Any:
        raise JavaError("its writing was given up")

    def _read_new_string(self, type_code: int) -> Any:
        if type_code == TerminalCode.TC_REFERENCE:
            return super()._read_new_string(type_code)
        if type_code not in (TerminalCode.TC_STRING, TerminalCode.TC_LONGSTRING):
            raise ValueError
        length = int.from_bytes(self._stream.read(2 if type_code == TerminalCode.TC_STRING else 8))
        if len(data := self._stream.read(min(length, MAX_SIZE))) != length:
            raise EOFError
        string = beans.JavaString(self._new_handle(), b"")
        string.value = _decode(data)
        self._set_handle(string.handle, string)
        return string


class _Values:
    def __init__(self, size: int) -> None:
        self._values, self._characters = MAX_VALUES, _GROWTH * size + 2**16

    def plain(self, value: Any, depth: int) -> Any:
        self._values -= 1
        if depth > MAX_DEPTH or self._values < 0:
            raise JavaError(_TOO_DEEP if depth > MAX_DEPTH else _TOO_MANY)
        if isinstance(value, beans.JavaInstance):
            return self._instance(value, depth + 1)
        if isinstance(value, beans.JavaArray):
            return [self.plain(element, depth + 1) for element in value]
        if isinstance(value, beans.JavaEnum):
            return self.plain(value.value, depth)
        if isinstance(value, beans.JavaString):
            return self._text(value.value)
        if isinstance(value, beans.JavaClass | beans.JavaClassDesc):
            return self._text(value.name or "")
        return spell_surrogates(value) if isinstance(value, str) else value

    def _text(self, text: str) -> str:
        self._characters -= len(text)
        if self._characters < 0:
            raise JavaError(f"it repeats its texts to more than {_GROWTH} times its size")
        return text

    def _instance(self, value: Any, depth: int) -> Any:
        """What a class writes by itself follows its fields. Only the objects in that are kept, and not its counts."""
        written: list[Any] = []
        for described, contents in value.annotations.items():
            self._values -= len(contents)
            objects = [one for one in contents if not isinstance(one, beans.BlockData)]
            if described.name in _MAPS:
                pairs = zip(objects[::2], objects[1::2], strict=False)
                return {str(self.plain(key, depth)): self.plain(one, depth) for key, one in pairs if key is not None}
            written += objects
        if value.annotations and (written or value.classdesc.name.startswith(("java.util.", "kotlin.collections."))):
            return [self.plain(one, depth) for one in written]
        fields = [pair for declared in value.field_data.values() for pair in declared.items()]
        members = {self._text(field.name): self.plain(one, depth) for field, one in fields}
        return members["value"] if list(members) == ["value"] and value.classdesc.name.startswith("java.") else members
