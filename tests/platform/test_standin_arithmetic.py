"""The interpreter's arithmetic against PTX's manual, above all where a GPU differs from x86."""

import itertools
import math
import random
import struct

import cuda_client as cuda
import numpy as np
import pytest

# Two whole warps and a part of one, since the interpreter treats them differently.
THREADS = 77
GROUPS = 8
COUNTS = [0, 1, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 255, 256, 260]
NAN32, NAN64 = 0x7FFFFFFF, 0x7FF8000000000000


def width(kind):
    return int(kind[1:])


def value_of(word, kind):
    word %= 1 << width(kind)
    return word - (word >> (width(kind) - 1) << width(kind)) if kind[0] == "s" else word


def bits(word, count):
    return [word >> place & 1 for place in range(count)]


def word_of(some_bits):
    return sum(bit << place for place, bit in enumerate(some_bits))


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def extract(kind):
    def field(a, start, length):
        start, length, top = start % 256, length % 256, width(kind) - 1
        sign = a >> min(start + length - 1, top) & 1 if kind[0] == "s" and length else 0
        inside = min(length, top + 1 - start)
        return word_of(a >> (start + i) & 1 if i < inside else sign for i in range(top + 1))

    return field


def insert(field, into, start, length):
    start, length = start % 256, length % 256
    return word_of(
        (field >> (i - start) if 0 <= i - start < length else into >> i) & 1 for i in range(64)
    )


def permute(a, b, digits):
    given = struct.pack("<II", a, b)
    picks = [digits >> shift & 15 for shift in (0, 4, 8, 12)]
    chosen = [given[pick] if pick < 8 else 255 * (given[pick - 8] > 127) for pick in picks]
    return int.from_bytes(bytes(chosen), "little")


def look_up(a, b, c, table):
    rows = zip(bits(a, 32), bits(b, 32), bits(c, 32), strict=True)
    return word_of(table >> (4 * x + 2 * y + z) & 1 for x, y, z in rows)


def integer_rules(kind):
    """Each rule is an opcode, the types of its result and operands, and its meaning."""
    size = width(kind)
    same, wide = [kind] * 3, f"{kind[0]}{2 * size}"
    yield f"mul.hi.{kind}", same, lambda a, b: a * b >> size
    yield f"mad.hi.{kind}", [*same, kind], lambda a, b, c: (a * b >> size) + c
    yield f"mad.lo.{kind}", [*same, kind], lambda a, b, c: a * b + c
    yield f"div.{kind}", same, lambda a, b: quotient(a, b) if b else None
    yield f"rem.{kind}", same, lambda a, b: a - b * quotient(a, b) if b else None
    yield f"min.{kind}", same, min
    yield f"max.{kind}", same, max
    yield f"shr.{kind}", [kind, kind, "u32"], lambda a, count: a >> min(count, size)
    yield f"set.lt.u32.{kind}", ["u32", kind, kind], lambda a, b: -(a < b)
    yield f"cvt.s64.{kind}", ["s64", kind], lambda a: a
    if size < 64:
        yield f"mul.wide.{kind}", [wide, kind, kind], lambda a, b: a * b
    if size > 16:
        yield f"bfe.{kind}", [kind, kind, "u32", "u32"], extract(kind)
        yield f"bfind.{kind}", ["u32", kind], lambda a: max(a, ~a).bit_length() - 1
    if kind[0] == "s":
        yield f"abs.{kind}", [kind, kind], abs
        yield f"cvt.{kind}.s8", [kind, "u16"], lambda a: value_of(a, "s8")


def bit_rules(size):
    kind, word = f"b{size}", f"u{size}"
    yield f"shl.{kind}", [word, word, "u32"], lambda a, count: a << min(count, size)
    yield f"bfi.{kind}", [word, word, word, "u32", "u32"], insert
    yield f"clz.{kind}", ["u32", word], lambda a: size - a.bit_length()
    yield f"popc.{kind}", ["u32", word], int.bit_count
    yield f"brev.{kind}", [word, word], lambda a: word_of(reversed(bits(a, size)))
    yield f"bfind.shiftamt.{word}", ["u32", word], lambda a: size - a.bit_length() if a else -1


WORDS = ["u32"] * 4
RULES = [
    *(rule for kind in ("s16", "u16", "s32", "u32", "s64", "u64") for rule in integer_rules(kind)),
    *bit_rules(32),
    *bit_rules(64),
    ("shf.l.wrap.b32", WORDS, lambda a, b, n: (b << 32 | a) << n % 32 >> 32),
    ("shf.r.wrap.b32", WORDS, lambda a, b, n: (b << 32 | a) >> n % 32),
    ("shf.l.clamp.b32", WORDS, lambda a, b, n: (b << 32 | a) << min(n, 32) >> 32),
    ("shf.r.clamp.b32", WORDS, lambda a, b, n: (b << 32 | a) >> min(n, 32)),
    ("prmt.b32", WORDS, permute),
    ("lop3.b32 %0, %1, %2, %3, 0xca", WORDS, lambda a, b, c: look_up(a, b, c, 0xCA)),
    ("lop3.b32 %0, %1, %2, %3, 0x1d", WORDS, lambda a, b, c: look_up(a, b, c, 0x1D)),
    ("mov.b64 %0, {%1, %2}", ["u64", "u32", "u32"], lambda a, b: b << 32 | a),
    ("mov.b64 {_, %0}, %1", ["u32", "u64"], lambda a: a >> 32),
    ("add.cc.u64 %0, %1, %2; addc.u64 %0, %3, 0", ["u64"] * 4, lambda a, b, c: c + (a + b >> 64)),
    ("sub.cc.u32 %0, %1, %2; subc.u32 %0, %3, 0", WORDS, lambda a, b, c: c - (a < b)),
]

# An opcode, the types, the operands and the result. An integer in a float's place is its bits.
FLOAT_ANSWERS = [
    ("add.rn.f32", "f32 f32 f32", [math.inf, -math.inf], NAN32),
    ("mul.rn.f32", "f32 f32 f32", [0xFFC01234, 1.0], NAN32),
    ("mul.rn.f32", "f32 f32 f32", [2.0**-126, 0.5], 2.0**-127),
    ("neg.f32", "f32 f32", [0x7FC00000], NAN32),
    ("neg.f64", "f64 f64", [0.0], -0.0),
    ("mov.f32", "f32 f32", [0xFF801234], 0xFF801234),
    ("copysign.f32", "f32 f32 f32", [-1.0, 3.0], -3.0),
    ("add.rn.f32", "f32 f32 f32", [1.0, 2.0**-24], 1.0),
    ("add.rp.f32", "f32 f32 f32", [1.0, 2.0**-30], 1 + 2.0**-23),
    ("sub.rm.f64", "f64 f64 f64", [-1.0, 2.0**-70], -1 - 2.0**-52),
    ("fma.rz.f32", "f32 f32 f32 f32", [1 + 2.0**-23, 1 - 2.0**-23, 0.0], 1 - 2.0**-24),
    ("cvt.rzi.s32.f32", "s32 f32", [2.0**31], 2**31 - 1),
    ("cvt.rzi.s32.f32", "s32 f32", [-math.inf], -(2**31)),
    ("cvt.rzi.s32.f32", "s32 f32", [math.nan], 0),
    ("cvt.rzi.s32.f64", "s32 f64", [math.nan], -(2**31)),
    ("cvt.rzi.u64.f32", "u64 f32", [math.nan], 2**63),
    ("cvt.rzi.u64.f64", "u64 f64", [2.0**64], 2**64 - 1),
    ("cvt.rzi.u64.f64", "u64 f64", [2.0**64 - 2048], 2**64 - 2048),
    ("cvt.rzi.u32.f64", "u32 f64", [-3.0], 0),
    ("cvt.rzi.s16.f32", "s16 f32", [-2.75], -2),
    ("cvt.rni.s64.f64", "s64 f64", [2.5], 2),
    ("cvt.rmi.f32.f32", "f32 f32", [-0.25], -1.0),
    ("cvt.rpi.f64.f64", "f64 f64", [-0.25], -0.0),
    ("cvt.rn.f32.u64", "f32 u64", [2**63 + 2**39 + 1], 2.0**63 + 2.0**40),
    ("cvt.rz.f32.s32", "f32 s32", [2**31 - 1], 2.0**31 - 128),
    ("cvt.rn.f32.f64", "f32 f64", [NAN64], NAN32),
    ("set.ne.u32.f32", "s32 f32 f32", [math.nan, 1.0], 0),
    ("set.neu.u32.f32", "s32 f32 f32", [math.nan, 1.0], -1),
    ("set.geu.u32.f64", "s32 f64 f64", [math.nan, 1.0], -1),
    ("set.eq.u32.f64", "s32 f64 f64", [-0.0, 0.0], -1),
]


def kernel_for(statement, kinds):
    """Each thread has eight words: its result, then its operands."""
    places = range(len(kinds))
    if "%" not in statement:
        statement += " " + ", ".join(f"%{place}" for place in places)
    loads = (f"ld.global.s{width(kinds[k])} %v{k}, [%x+{8 * k}];" for k in places[1:])
    return f"""
        .version 8.0 .target sm_75 .address_size 64
        .entry probe(.param .u64 unused, .param .u64 x) {{
            .reg .b32 %i, %g;
            .reg .b64 %x;
            {" ".join(f".reg .b{width(kinds[k])} %v{k};" for k in places)}
            mov.u32 %i, %tid.x;
            mov.u32 %g, %ctaid.x;
            mad.lo.u32 %i, %g, {THREADS}, %i;
            ld.param.u64 %x, [x];
            mad.wide.u32 %x, %i, 64, %x;
            {" ".join(loads)}
            {statement.replace("%", "%v")};
            st.global.b{width(kinds[0])} [%x], %v0;
            ret;
        }}"""


def results_of(statement, kinds, rows):
    table = np.zeros((GROUPS * THREADS, 8), np.uint64)
    for row, operands in zip(table, itertools.cycle(rows)):
        row[1 : len(kinds)] = [operand % 2**64 for operand in operands]
    results = cuda.run(kernel_for(statement, kinds).encode(), 0, table, GROUPS, THREADS)
    return [value_of(int(word), kinds[0]) for word in results[:, 0]]


def broken_rules():
    draw = random.Random(1)

    def operand(kind):
        half = 1 << (width(kind) - 1)
        special = [*COUNTS, -1, -2, half - 1, half, half + 1]
        return value_of(draw.choice(special) if draw.random() < 0.7 else draw.getrandbits(64), kind)

    broken = []
    for statement, kinds, meaning in RULES:
        rows = [[operand(kind) for kind in kinds[1:]] for _ in range(GROUPS * THREADS)]
        for row, got in zip(rows, results_of(statement, kinds, rows), strict=True):
            if (wanted := meaning(*row)) is not None and got != value_of(wanted, kinds[0]):
                broken.append([statement, row, got])
                break
    return broken


def as_word(number, kind):
    if isinstance(number, int):
        return number
    return int.from_bytes(struct.pack("<f" if kind == "f32" else "<d", number), "little")


def wrong_float_answers():
    wrong = []
    for opcode, types, operands, answer in FLOAT_ANSWERS:
        kinds = types.split()
        got = set(results_of(opcode, kinds, [list(map(as_word, operands, kinds[1:]))]))
        if got != {as_word(answer, kinds[0])}:
            wrong.append([opcode, operands, sorted(got)])
    return wrong


def run_once(statement):
    return results_of(statement, ["u32", "u32"], [[1]])


def test_integer_instructions(isolated):
    assert isolated(broken_rules) == []


def test_float_instructions(isolated):
    assert isolated(wrong_float_answers) == []


def test_a_register_does_not_start_as_zero(isolated):
    assert 0 not in isolated(run_once, "mov.b32 %1, %1")


@pytest.mark.parametrize(
    "statement",
    [
        "add.rn.ftz.f32 %0, %1, %1",
        "add.sat.s32 %0, %1, %1",
        "mov.u32 %0, %clock",
        "not.b32 %0, %1, %1",
    ],
)
def test_no_part_of_an_instruction_is_ignored(isolated, statement):
    done = isolated.attempt(run_once, statement)
    assert f"does not know: {statement.split()[0]}" in done.stderr
