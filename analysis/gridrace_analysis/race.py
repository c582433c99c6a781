"""One generation's race, as docs/rbgp.md defines it."""

from dataclasses import dataclass, field
from math import inf

from . import bounds
from .log import Fields

HOPELESS = 2.5


@dataclass
class Candidate:
    looks: int = 0
    games: int = 0
    verdict: str = "racing"
    promise: float = inf
    #: It is given up once its promise is below this.
    bar: float = 0.0
    #: Whether it has lost ground against an earlier baseline.
    is_refused: bool = False
    #: Whether it is a variant that has forfeited a game.
    has_crashed: bool = False


@dataclass
class Race:
    #: The job's `[rbgp]` table.
    settings: Fields
    generation: int = 0
    candidates: list[Candidate] = field(default_factory=list)

    @property
    def games_a_sample(self) -> int:
        return 2 if self.settings["sample"] == "pair" else 1

    @property
    def is_betting(self) -> bool:
        return bool(self.settings["bound"] == "betting")

    @property
    def cap(self) -> int | None:
        cap = self.settings["candidate_cap"]
        return cap if isinstance(cap, int) else None

    def start_again(self) -> None:
        """Takes the candidates that are still racing back to no games."""
        self.candidates = [
            Candidate(bar=each.bar) if each.verdict == "racing" else each for each in self.candidates
        ]

    def may_be_next(self) -> list[int]:
        """The most promising candidates: several if only rounding parts them, and none once it is over."""
        racing = {
            place: each.promise for place, each in enumerate(self.candidates) if each.verdict == "racing"
        }
        if not racing or any(each.verdict == "accepted" for each in self.candidates):
            return []
        best = max(racing.values())
        leaders = [place for place, promise in racing.items() if promise >= best - 1e-12]
        return leaders[:1] if best == inf else leaders

    def games_at_next_look(self, place: int) -> int:
        played, first = self.candidates[place].games, int(self.settings["first_look"])
        if not self.is_betting:
            return max(2 * played, first)
        games = played + max(played // 4 // first * first, first)
        return games if self.cap is None else min(games, self.cap // 2 * 2)

    def look(self, place: int, counts: bounds.Counts) -> Fields:
        """Takes the next look, and returns the fields that its line must have."""
        candidate = self.candidates[place]
        candidate.games = self.games_at_next_look(place)
        candidate.looks += 1
        delta = self._delta(candidate.looks)
        low, high = bounds.interval(self.settings["bound"], counts, delta)
        wider = bounds.padded(counts)
        candidate.promise = bounds.mean(wider) + self.settings["optimism"] * bounds.standard_error(wider)
        if candidate.has_crashed:
            candidate.verdict = "discarded"
        elif low > self.settings["accept_above"]:
            candidate.verdict = "discarded" if candidate.is_refused else "accepted"
        elif high < self.settings["discard_below"]:
            candidate.verdict = "discarded"
        elif candidate.promise < candidate.bar or self._is_hopeless(candidate, counts):
            candidate.verdict = "undecided"
        return {
            "generation": self.generation,
            "look": candidate.looks,
            "games": candidate.games,
            "counts": counts,
            "delta": delta,
            "low": low,
            "high": high,
            "verdict": candidate.verdict,
        }

    def _delta(self, look: int) -> float:
        share = bounds.spend(self.settings["delta"], self.generation) / int(self.settings["lambda"])
        return share if self.is_betting else bounds.spend(share, look)

    def _is_hopeless(self, candidate: Candidate, counts: bounds.Counts) -> bool:
        if self.cap is None:
            return False
        doublings = max(self.cap // candidate.games, 1).bit_length() - 1
        last = self.cap // 2 * 2 if self.is_betting else candidate.games << doublings
        delta = self._delta(candidate.looks + doublings)
        reach = bounds.radius(
            self.settings["bound"], last // self.games_a_sample, bounds.variance(counts), delta
        )
        best_case = bounds.mean(counts) + HOPELESS * bounds.standard_error(bounds.padded(counts))
        return candidate.games >= last or best_case - reach <= float(self.settings["accept_above"])
