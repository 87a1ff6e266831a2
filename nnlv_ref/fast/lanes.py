"""A numba type that holds one value for each of WIDTH time points, in vector registers.

Loops over so few points are too short for the compiler to vectorise well by itself. The code generated
here is LLVM's portable vector arithmetic, so it runs on any processor. Nothing checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import pack_array, unpack_tuple
from numba.extending import intrinsic, models, overload, register_model

PARTS = 5  # independent registers a value: enough to hide the latency of a multiply-add
WIDTH = 4 * PARTS
_VECTOR = ir.VectorType(ir.DoubleType(), 4)


class Lanes(types.Type):  # type: ignore[misc]
    """WIDTH floats."""


lanes = Lanes("lanes")
register_model(Lanes)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.ArrayType(_VECTOR, PARTS))
)


def _parts(builder: Any, value: Any) -> list[Any]:
    """The registers of a value. A float stands for itself in every lane."""
    if isinstance(value.type, ir.ArrayType):
        return unpack_tuple(builder, value)
    first = builder.insert_element(_VECTOR(None), value, ir.IntType(32)(0))
    return [builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), 4)(None))] * PARTS


def _address(context: Any, builder: Any, signature: Any, arguments: Any, stride: int = 1) -> Any:
    array, index = arguments[:2]
    data = context.make_array(signature.args[0])(context, builder, array).data
    return builder.gep(data, [builder.mul(index, index.type(stride))])


def _row(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    start = builder.bitcast(_address(context, builder, signature, arguments, WIDTH), _VECTOR.as_pointer())
    return [builder.gep(start, [ir.IntType(32)(part)]) for part in range(PARTS)]


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """array[row], of a contiguous array (rows, WIDTH)."""

    def generate(context: Any, builder: Any, *call: Any) -> Any:
        return pack_array(builder, [builder.load(at, align=8) for at in _row(context, builder, *call)])

    return lanes(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    """array[row] = value."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for part, at in zip(_parts(builder, arguments[2]), _row(context, builder, signature, arguments)):
            builder.store(part, at, align=8)

    return types.void(array, types.intp, lanes), generate


@intrinsic
def spread(_: Any, array: Any, index: Any) -> Any:
    """The single number array[index], in every lane."""

    def generate(context: Any, builder: Any, *call: Any) -> Any:
        return pack_array(builder, _parts(builder, builder.load(_address(context, builder, *call))))

    return lanes(array, types.intp), generate


@intrinsic
def add_dot(_: Any, array: Any, row: Any, x: Any, y: Any) -> Any:
    """Add the products x y to array[row], of an array (rows, 4) whose rows are summed later."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        at = builder.bitcast(_address(context, builder, signature, arguments, 4), _VECTOR.as_pointer())
        total = builder.load(at, align=8)
        for pair in zip(_parts(builder, arguments[2]), _parts(builder, arguments[3])):
            total = builder.fadd(total, builder.fmul(*pair, flags=["contract"]), flags=["contract"])
        builder.store(total, at, align=8)

    return types.void(array, types.intp, x, y), generate


def _define(function: Callable[..., Any], instruction: Callable[[Any, Any, Any], Any]) -> None:
    """Make a function of two arguments work lane by lane, when either is of this type."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        pairs = zip(*(_parts(builder, argument) for argument in arguments))
        return pack_array(builder, [instruction(builder, x, y) for x, y in pairs])

    apply = intrinsic(lambda _, x, y: (lanes(x, y), generate))
    overload(function)(lambda x, y: (lambda x, y: apply(x, y)) if lanes in (x, y) else None)


_define(operator.add, lambda builder, x, y: builder.fadd(x, y, flags=["contract"]))
_define(operator.sub, lambda builder, x, y: builder.fsub(x, y, flags=["contract"]))
_define(operator.mul, lambda builder, x, y: builder.fmul(x, y, flags=["contract"]))
_define(operator.truediv, lambda builder, x, y: builder.fdiv(x, y))
_define(min, lambda builder, x, y: builder.select(builder.fcmp_ordered("<", x, y), x, y))
_define(max, lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y))
