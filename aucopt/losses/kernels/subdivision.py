"""The fitting of polynomial pieces to a loss with kinks, each checked against the function itself.

Between two kinks one polynomial is tried first, which is exact for hinges and their whole powers.
If it fails, the stretch is halved until a polynomial matches each part. That also serves a kink
that nobody declared, because the parts close in on it. Its place is then known, and a second
attempt that starts from there needs far fewer pieces.
"""

import math
from fractions import Fraction
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from aucopt.core.arrays import Floats
from aucopt.losses.kernels.interpolation import (
    NODES,
    TERMS,
    Function,
    chebyshev_series,
    require_finite,
    typical_change,
    values_at,
)
from aucopt.losses.kernels.piecewise import Piece, Piecewise

MOST_PIECES = 2000
_EPSILON = np.finfo(float).eps
# A polynomial may miss the loss by this share of the loss's change over the piece.
_TOLERANCE = 1e-12
# These two widths are relative to the margin, where that exceeds 1.
_NARROWEST = 2.0**-42
_WIDEST_AT_A_KINK = 2.0**-8
# The nodes keep this share of a piece's width from its ends, where a kink may be a little off.
_INSET = 1e-10
_SHARES = _INSET + (1 - 2 * _INSET) * (NODES + 1) / 2
_CHECKED_SHARES = np.append(np.linspace(0, 1, 64)[1:-1], np.geomspace(1e-12, 0.99999, 160))

Interval = tuple[float, float]


def fit_pieces(
    function: Function, kinks: tuple[float, ...], low: float, high: float
) -> Piecewise | None:
    """Describe a loss by polynomial pieces, for every margin from `low` to `high`.

    `kinks` are those that the user declared. Return None if it takes over `MOST_PIECES` pieces.
    """
    fitter = _Fitter(function, low, high)
    pieces = fitter.cover(kinks)
    if pieces and (found := _locate_kinks(fitter.narrowed, kinks)):
        kinks = tuple(sorted([*kinks, *found]))
        pieces = fitter.cover(kinks) or pieces
    return Piecewise(pieces, fitter.corners(pieces, kinks)) if pieces else None


@cache
def _chebyshev_tables() -> tuple[Floats, Floats]:
    """Return each Chebyshev polynomial's values at the nodes, and its terms as a `Piece`."""
    to_terms = np.zeros((TERMS, TERMS))
    for degree in range(TERMS):
        basis = Chebyshev.basis(degree, [_INSET, 1 - _INSET])
        to_terms[degree, : degree + 1] = basis.convert(kind=Polynomial).coef
    return np.cos(np.outer(np.arange(TERMS), np.arccos(NODES))), to_terms


class _Fitter:
    """A fitter of polynomial pieces to one loss function, for margins from `low` to `high`.

    `narrowed` collects the intervals that were the last to be halved in their neighbourhood.
    """

    def __init__(self, function: Function, low: float, high: float) -> None:
        self._function = function
        self._low = low
        self._high = math.nextafter(high, math.inf)  # A piece leaves out its upper end.
        self._scale = typical_change(function)
        self.narrowed: list[Interval] = []

    def cover(self, kinks: tuple[float, ...]) -> list[Piece] | None:
        """Return consecutive pieces that break at the kinks, or None if they would be too many."""
        pieces: list[Piece] = []
        for low, high in pairwise([-np.inf, *kinks, np.inf]):
            start, stop = max(low, self._low), min(high, self._high)
            if start >= stop:
                continue
            whole = self._fit_whole(low, high) if kinks else None
            parts = [whole] if whole else self._subdivide(start, stop, MOST_PIECES - len(pieces))
            if parts is None:
                return None
            pieces += parts
        return pieces

    def _fit_whole(self, low: float, high: float) -> Piece | None:
        """Return one polynomial that equals the loss between two kinks, if there is one."""
        start, way = (high, -1.0) if low == -np.inf else (low, 1.0)
        is_bounded = high - low < np.inf
        unit = high - low if is_bounded else 1.0
        step = way * unit / 4 if is_bounded else way
        quadratic = Piece(low, high, self._fit_quadratic(start, step))
        if self._matches(quadratic):
            return quadratic
        (terms,) = self._fit_polynomials(np.array([start]), np.array([way * unit]))
        if terms and self._matches(piece := Piece(low, high, terms, unit)):
            return piece
        return None

    def _fit_quadratic(self, start: float, step: float) -> tuple[float, ...]:
        """Return the terms of the quadratic through the loss at three equal steps from `start`.

        Unlike a Chebyshev series, this gives the round coefficients of a hinge with no rounding.
        """
        values = values_at(self._function, start + step * np.arange(1.0, 4))
        with np.errstate(all="ignore"):
            noise = 16 * _EPSILON * np.abs(values).max() * (1 + abs(start / step))
            second = values[0] - 2 * values[1] + values[2]
            second *= abs(second) > noise
            first = values[1] - values[0] - 1.5 * second
            first *= abs(first) > noise
            return values[0] - first - second / 2, first / abs(step), second / step**2 / 2

    def _matches(self, piece: Piece) -> bool:
        """Tell whether a piece equals the loss at all those of its margins that can occur."""
        start, stop = max(piece.low, self._low), min(piece.high, self._high)
        offsets = (stop - start) * _CHECKED_SHARES
        margins = np.append(start + offsets, stop - offsets)
        margins = margins[(start < margins) & (margins < stop)]
        values = require_finite(self._function, margins)
        with np.errstate(all="ignore"):
            errors = np.abs(piece.at(margins)[0] - values)
        scale = self._scale + abs(piece.terms[0]) + abs(sum(piece.terms[1:2])) / piece.unit
        return bool((errors <= 1e-10 * (np.abs(values) + scale)).all())

    def _fit_polynomials(self, starts: Floats, steps: Floats) -> list[tuple[float, ...]]:
        """Fit the loss on several intervals, each by the polynomial of least degree that matches.

        An interval runs from its start over one step. Return each polynomial's terms in the share
        of that step, or no terms where none matches.
        """
        at_nodes, to_terms = _chebyshev_tables()
        values = values_at(self._function, starts[:, None] + steps[:, None] * _SHARES)
        with np.errstate(all="ignore"):
            series = chebyshev_series(values)[:, :TERMS]
            partial_sums = np.cumsum(series[:, :, None] * at_nodes, axis=1)
            errors = np.abs(partial_sums - values[:, None]).max(axis=2)
            change, reach = np.ptp(values, axis=1), np.abs(starts) + np.abs(steps)
            # Rounding comes from the value, the margin, and terms that the formula cancels.
            rounding = np.abs(values).max(axis=1) + reach * change / np.abs(steps)
            rounding += self._scale * reach.clip(1, 1000)
            allowed = _TOLERANCE * change + 8 * _EPSILON * rounding
            is_close = errors <= allowed[:, None]
            sizes = is_close.argmax(axis=1) + 1
            terms = np.where(np.arange(TERMS) < sizes[:, None], series, 0.0) @ to_terms
            # Large terms of opposite signs would cancel each other's digits.
            is_served = is_close.any(axis=1) & (_EPSILON * np.abs(terms).sum(axis=1) <= allowed)
        sizes *= is_served & np.isfinite(allowed)
        return [tuple(own[:size]) for own, size in zip(terms.tolist(), sizes, strict=True)]

    def _subdivide(self, start: float, stop: float, most: int) -> list[Piece] | None:
        """Halve a stretch of margins until polynomials match, or return None at over `most`."""
        # A narrow feature near zero must not slip between the nodes of a wide piece.
        powers = 2.0 ** np.arange(math.frexp(max(-start, stop, 1))[1])
        cuts = np.concatenate([-powers[::-1], [0.0], powers])
        cuts = cuts[(start + 1e-3 < cuts) & (cuts < stop - 1e-3)]
        pending: list[Interval] = list(pairwise([start, *cuts.tolist(), stop]))
        pieces: list[Piece] = []
        halved: list[Interval] = []
        while pending:
            if len(pieces) + len(pending) > most:
                return None
            lows, highs = np.array(pending).T
            require_finite(self._function, (lows + highs) / 2)
            fits = self._fit_polynomials(lows, highs - lows)
            failed = []
            for (low, high), terms in zip(pending, fits, strict=True):
                if not terms and high - low <= _NARROWEST * max(abs(low), 1):
                    left, right = require_finite(self._function, np.array([low, high]))
                    terms = (left, right - left)
                if terms:
                    pieces.append(Piece(low, high, terms, high - low))
                else:
                    failed.append((low, high))
            ends = {end for interval in failed for end in interval}
            self.narrowed += [(low, high) for low, high in halved if (low + high) / 2 not in ends]
            halved = failed
            pending = [half for a, b in failed for half in pairwise([a, (a + b) / 2, b])]
        return sorted(pieces)

    def corners(self, pieces: list[Piece], kinks: tuple[float, ...]) -> list[tuple[float, float]]:
        """Return each margin at which the slope jumps between two pieces, and the jump's size."""
        corners = []
        for left, right in pairwise(pieces):
            place = right.low
            before, after = left.at(place)[1], right.at(place)[1]
            jump = float(after - before)
            if abs(jump) <= 1e-7 * (abs(before) + abs(after) + self._scale):
                continue
            # Where the slope or the curvature is infinite, the narrowest pieces disagree with each
            # other. Only at a true corner does the function itself show the same jump.
            gaps = [abs(kink - place) / 2 for kink in kinks if kink != place]
            step = min([1e-6 * max(abs(place), 1), *gaps])
            values = values_at(self._function, place + step * np.arange(-1.0, 2))
            if abs(np.diff(values, 2)[0] / step - jump) < 0.1 * abs(jump):
                corners.append((place, jump))
        return corners


def _locate_kinks(narrowed: list[Interval], declared: tuple[float, ...]) -> list[float]:
    """Return the places of undeclared kinks, from the intervals that closed in on them."""
    kinks = list(declared)
    for low, high in sorted(narrowed, key=lambda interval: interval[1] - interval[0]):
        width = high - low
        is_narrow = width < _WIDEST_AT_A_KINK * max(abs(low), 1)
        # Intervals narrow all the way towards a kink, and only the narrowest holds it.
        if is_narrow and all(abs(kink - low) > 64 * width for kink in kinks):
            kinks.append(_simplest_number(low, high))
    return kinks[len(declared) :]


def _simplest_number(low: float, high: float) -> float:
    """Return a simple fraction from `low` to `high`, such as 3/10, or else their middle.

    Formulas have their kinks at such numbers, and tied scores can meet them exactly.
    """
    middle = (low + high) / 2
    fractions = (float(Fraction(middle).limit_denominator(10**digits)) for digits in range(7))
    return next((number for number in fractions if low <= number <= high), middle)
