"""A numba type that holds one value for each of a few time points, in vector registers.

Loops over so few points are too short for the compiler to vectorise well by itself. The code generated
here is LLVM's portable vector arithmetic, so it runs on any processor. Nothing checks bounds.
"""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import pack_array, unpack_tuple
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, overload, register_model

_FEATURES = cpu_target.target_context.codegen().magic_tuple()[-1]  # part of numba's own key to its cache

VECTOR = 8 if "+avx512f" in _FEATURES else 4  # doubles in a register
NARROW = 5 * VECTOR  # enough independent registers to hide the latency of a multiply-add
WIDE = 6 * VECTOR  # as many as leave registers to spare. Mixing the two widths wastes few lanes on padding
CHUNK = 4 * VECTOR  # for an activation, whose intermediate values need registers too

_REGISTER = ir.VectorType(ir.DoubleType(), VECTOR)
_INDEX = ir.IntType(32)
_FUSED = ["contract"]  # a product and a sum may become one multiply-add


class Lanes(types.Type):  # type: ignore[misc]
    """`width` floats."""

    def __init__(self, width: int) -> None:
        super().__init__(f"lanes{width}")
        self.registers = width // VECTOR


register_model(Lanes)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.ArrayType(_REGISTER, kind.registers))
)


def _registers(builder: Any, value: Any, kind: Lanes) -> list[Any]:
    """The registers of a value. A float stands for itself in every lane."""
    if isinstance(value.type, ir.ArrayType):
        return unpack_tuple(builder, value)
    first = builder.insert_element(_REGISTER(None), value, _INDEX(0))
    return [builder.shuffle_vector(first, first, ir.VectorType(_INDEX, VECTOR)(None))] * kind.registers


def _address(context: Any, builder: Any, signature: Any, arguments: Any, *, stride: int) -> Any:
    """Of row arguments[1] in the contiguous array arguments[0], whose rows have `stride` entries."""
    array, row = arguments[:2]
    data = context.make_array(signature.args[0])(context, builder, array).data
    return builder.gep(data, [builder.mul(row, row.type(stride))])


def _row(context: Any, builder: Any, signature: Any, arguments: Any, *, registers: int) -> list[Any]:
    """The address of each register in such a row, where rows are so many registers wide."""
    start = _address(context, builder, signature, arguments, stride=registers * VECTOR)
    first = builder.bitcast(start, _REGISTER.as_pointer())
    return [builder.gep(first, [_INDEX(register)]) for register in range(registers)]


def _loader(width: int) -> Any:
    kind = Lanes(width)

    def load(_: Any, array: Any, row: Any) -> Any:
        """A row of a flat array whose rows have `width` entries."""

        def generate(context: Any, builder: Any, *call: Any) -> Any:
            addresses = _row(context, builder, *call, registers=kind.registers)
            return pack_array(builder, [builder.load(address, align=8) for address in addresses])

        return kind(array, types.intp), generate

    return intrinsic(load)


load_chunk = _loader(CHUNK)
load_narrow = _loader(NARROW)
load_wide = _loader(WIDE)


@intrinsic
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    """Set a row of a flat array whose rows are as wide as the value."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        addresses = _row(context, builder, signature, arguments, registers=value.registers)
        for register, address in zip(unpack_tuple(builder, arguments[2]), addresses):
            builder.store(register, address, align=8)

    return types.void(array, types.intp, value), generate


@intrinsic
def item(_: Any, array: Any, index: Any) -> Any:
    """array[index], without the test for a negative index."""

    def generate(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(_address(context, builder, *call, stride=1))

    return types.float64(array, types.intp), generate


@intrinsic
def keep_rolled(_: Any) -> Any:
    """Nothing, in a form that stops LLVM unrolling a loop. Over ten turns or fewer, unrolling only costs."""

    def generate(_context: Any, builder: Any, *_call: Any) -> None:
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)

    return types.void(), generate


@intrinsic
def add_dot(_: Any, array: Any, row: Any, x: Any, y: Any) -> Any:
    """Add the products x y to array[row], of an array (rows, VECTOR) whose rows are summed later."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        [address] = _row(context, builder, signature, arguments, registers=1)
        total = builder.load(address, align=8)
        for pair in zip(_registers(builder, arguments[2], x), _registers(builder, arguments[3], x)):
            total = builder.fadd(total, builder.fmul(*pair, flags=_FUSED), flags=_FUSED)
        builder.store(total, address, align=8)

    return types.void(array, types.intp, x, y), generate


@intrinsic
def take_total(_: Any, array: Any, row: Any) -> Any:
    """The sum of what `add_dot` has put in array[row], which is then cleared."""

    def generate(context: Any, builder: Any, *call: Any) -> Any:
        [address] = _row(context, builder, *call, registers=1)
        terms = builder.load(address, align=8)
        builder.store(_REGISTER(None), address, align=8)
        while (half := terms.type.count // 2) > 0:
            picks = ir.VectorType(_INDEX, half)
            lower = builder.shuffle_vector(terms, terms, picks(list(range(half))))
            upper = builder.shuffle_vector(terms, terms, picks(list(range(half, 2 * half))))
            terms = builder.fadd(lower, upper)
        return builder.extract_element(terms, _INDEX(0))

    return types.float64(array, types.intp), generate


def _extreme(sign: str, builder: Any, x: Any, y: Any) -> Any:
    """In each lane the larger of two values, if the sign is ">", or the smaller."""
    return builder.select(builder.fcmp_ordered(sign, x, y), x, y)


@intrinsic
def any_above(_: Any, x: Any, bound: Any) -> Any:
    """Whether x > bound in any lane."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        largest = reduce(partial(_extreme, ">", builder), unpack_tuple(builder, arguments[0]))
        above = builder.fcmp_ordered(">", largest, _registers(builder, arguments[1], x)[0])
        mask = builder.bitcast(above, ir.IntType(VECTOR))
        return builder.icmp_unsigned("!=", mask, mask.type(0))

    return types.boolean(x, types.float64), generate


def _define(function: Callable[..., Any], instruction: Callable[[Any, Any, Any], Any]) -> None:
    """Make a function of two arguments work lane by lane, when either is of this type."""

    def generate(_context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(*(_registers(builder, argument, signature.return_type) for argument in arguments))
        return pack_array(builder, [instruction(builder, x, y) for x, y in pairs])

    @intrinsic
    def apply(_: Any, x: Any, y: Any) -> Any:
        kind = x if isinstance(x, Lanes) else y
        return kind(x, y), generate

    @overload(function)
    def choose(x, y):  # type: ignore[no-untyped-def]  # numba wants the same annotations as the lambda's
        return (lambda x, y: apply(x, y)) if isinstance(x, Lanes) or isinstance(y, Lanes) else None


_define(operator.add, lambda builder, x, y: builder.fadd(x, y, flags=_FUSED))
_define(operator.sub, lambda builder, x, y: builder.fsub(x, y, flags=_FUSED))
_define(operator.mul, lambda builder, x, y: builder.fmul(x, y, flags=_FUSED))
_define(operator.truediv, lambda builder, x, y: builder.fdiv(x, y))
_define(operator.gt, lambda builder, x, y: builder.uitofp(builder.fcmp_ordered(">", x, y), _REGISTER))
_define(min, partial(_extreme, "<"))
_define(max, partial(_extreme, ">"))
