"""Statistical comparisons of counts, which fail by chance less than once in a million."""

import math
from collections import Counter


def assert_follows(counts, probabilities):
    shots = sum(counts.values())
    for bits in counts.keys() | probabilities.keys():
        p = probabilities.get(bits, 0)
        allowed = 6 * math.sqrt(shots * p * abs(1 - p)) + 6 * (1e-9 < p < 1 - 1e-9) + 1e-3
        assert abs(counts.get(bits, 0) - shots * p) <= allowed, (bits, counts, probabilities)


def assert_alike(a, b):
    """Compares two samples by outcome, and by bit for outcomes that are too rare to tell."""

    def with_bits(counts):
        events = Counter(counts)
        for bits, count in counts.items():
            events.update({i: count for i, bit in enumerate(bits) if bit == "1"})
        return events

    n, m = sum(a.values()), sum(b.values())
    a, b = with_bits(a), with_bits(b)
    for event in a | b:
        p = (a[event] + b[event]) / (n + m)
        allowed = 6 * math.sqrt(p * (1 - p) * (1 / n + 1 / m)) + 6 / min(n, m)
        assert abs(a[event] / n - b[event] / m) <= allowed, event
