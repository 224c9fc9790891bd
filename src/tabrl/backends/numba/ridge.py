"""Ridge regression, one observation at a time, by Gentleman's rotations (1973)."""

from ..structures import Floats
from .platform import inline


@inline
def dot(a: Floats, b: Floats, count: int) -> float:
    even, odd, k = 0.0, 0.0, 0
    while k + 1 < count:
        even, odd, k = even + a[k] * b[k], odd + a[k + 1] * b[k + 1], k + 2
    if count & 1:
        even += a[count - 1] * b[count - 1]
    return even + odd


@inline
def predict(a: Floats, b: Floats, c: Floats, d: Floats, n: int, x: Floats, room: Floats) -> None:
    va = vb = vc = vd = 0.0
    for j in range(n + 1):
        ya = yb = yc = yd = x[j] if j < n else 0.0
        for i in range(j):
            at, y = j * n + i, room[4 * i :]
            ya, yb, yc, yd = ya - a[at] * y[0], yb - b[at] * y[1], yc - c[at] * y[2], yd - d[at] * y[3]
        room[4 * j], room[4 * j + 1], room[4 * j + 2], room[4 * j + 3] = ya, yb, yc, yd
        if j == n:
            break
        at = (n + 1) * n + j
        va, vb, vc, vd = va + ya * ya * a[at], vb + yb * yb * b[at], vc + yc * yc * c[at], vd + yd * yd * d[at]
    room[4 * n + 4], room[4 * n + 5], room[4 * n + 6], room[4 * n + 7] = va, vb, vc, vd


@inline
def observe(model: Floats, n: int, x: Floats, target: float, room: Floats) -> None:
    for j in range(n):
        room[j] = x[j]
    room[n] = target
    weight = 1.0
    for i in range(n):
        lead, before = room[i], model[i * n + i]
        after = before + weight * lead * lead
        inverse = 1.0 / after
        kept, taken = before * inverse, weight * lead * inverse
        model[i * n + i] = after
        model[(n + 1) * n + i] = inverse
        weight *= kept
        for j in range(i + 1, n + 1):
            old = model[j * n + i]
            model[j * n + i] = kept * old + taken * room[j]
            room[j] -= lead * old
