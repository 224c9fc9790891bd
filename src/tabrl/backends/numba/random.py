"""Random streams: Doty-Humphrey's SFC64, the generator that NumPy offers under that name."""

from .platform import Bits, Int, Record, inline


@inline
def draw(random: Record) -> int:
    bits: int = random.a + random.b + random.counter
    random.counter += Bits(1)
    random.a = random.b ^ (random.b >> Bits(11))
    random.b = random.c + (random.c << Bits(3))
    random.c = ((random.c << Bits(24)) | (random.c >> Bits(40))) + bits
    return bits


@inline
def seed_stream(random: Record, seed: int, run: int, actor: int) -> None:
    random.a, random.b, random.c, random.counter = Bits(seed), Bits(run), Bits(actor), Bits(1)
    for _ in range(24):
        draw(random)


@inline
def uniform(bits: int) -> float:
    return float(Int(bits >> Bits(32))) * 2.0**-32


@inline
def low_half(bits: int) -> int:
    low: int = bits & Bits(0xFFFFFFFF)
    return low


@inline
def below(bits: int, count: int) -> int:
    return int(Int((((bits * Bits(0x9E3779B97F4A7C15)) >> Bits(32)) * Bits(count)) >> Bits(32)))
