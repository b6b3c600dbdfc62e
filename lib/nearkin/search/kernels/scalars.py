"""`max` and `min` of two numbers, for kernels.

numba compiles a whole function for each pair of types that the built-in ones meet, which is a
twentieth of a first use. These become one instruction.
"""

import operator
from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import lower_builtin, type_callable


def larger(first: Any, second: Any) -> Any:
    """As with `max`, the first if either is NaN."""
    return max(first, second)


def smaller(first: Any, second: Any) -> Any:
    """As with `min`, the first if either is NaN."""
    return min(first, second)


def _compile_as_choice(function: Callable[..., Any], prefers: Callable[..., Any]) -> None:
    @type_callable(function)
    def type_of(context: Any) -> Callable[..., Any]:
        def signature(first: Any, second: Any) -> Any:
            kind = context.unify_types(types.unliteral(first), types.unliteral(second))
            return kind(kind, kind)

        return signature

    @lower_builtin(function, types.Number, types.Number)
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first, second = values
        compare = context.get_function(prefers, types.boolean(*signature.args))
        return builder.select(compare(builder, (second, first)), second, first)


_compile_as_choice(larger, operator.gt)
_compile_as_choice(smaller, operator.lt)
