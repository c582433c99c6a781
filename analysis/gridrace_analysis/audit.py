"""Recomputes a campaign's decisions from its logged games, with none of gridrace's own code."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from math import ceil, hypot, isclose

from . import bounds
from .log import Fields, Line, LogError, read_log
from .race import Candidate, Race
from .runs import Directory, Run, load

#: The keys that decide a race. No start may change them.
RULES = (
    "lambda",
    "delta",
    "bound",
    "sample",
    "first_look",
    "candidate_cap",
    "optimism",
    "accept_above",
    "discard_below",
)
UNKNOWN = 255
#: The baselines before the latest that are in the hall of fame, besides the first.
RECENT = 2


@dataclass(frozen=True)
class Audit:
    """What was checked, and found right."""

    looks: int
    accepted: int
    estimates: int


def audit(directory: Directory) -> Audit:
    """Raises `LogError` at the first line of an `rbgp` run that does not follow from those before it."""
    run = load(directory)
    if run.job.get("kind") != "rbgp":
        raise LogError(f"{run.directory} is of kind {run.job.get('kind')}, which has no races to audit")
    if "program" in run.job:
        raise LogError(f"{run.directory} races the variants of a program, and has no games to audit")
    settings = run.job.get("rbgp", {})
    texts = [(run.directory / name).read_bytes().decode("utf-8-sig") for name in settings.get("variants", [])]
    campaign = _Campaign(run.job, [{"variant": text} for text in texts])
    for line in read_log(run.directory):
        try:
            campaign.take(line)
        except (ArithmeticError, LookupError, TypeError, ValueError) as cause:
            raise line.error(f"this line is malformed ({cause!r})") from None
    campaign.check_summary(run)
    return Audit(campaign.verdicts.total(), campaign.verdicts["accepted"], campaign.estimates)


def _difference(found: Fields, expected: Fields) -> str | None:
    for key, value in expected.items():
        other = found.get(key)
        if isinstance(value, float) and isinstance(other, int | float):
            # gridrace finds a betting bound to within 2^-30.
            if isclose(value, other, rel_tol=1e-9, abs_tol=1e-8 if key in ("low", "high") else 0):
                continue
        elif other == value:
            continue
        return f"`{key}` is {other}, and should be {value}"
    return None


def _expect(line: Line, found: Fields, expected: Fields) -> None:
    if difference := _difference(found, expected):
        raise line.error(difference)


class _Campaign:
    def __init__(self, job: Fields, variants: list[Fields]) -> None:
        settings = job.get("rbgp", {})
        self.settings = settings
        #: The candidates that the job lists.
        self.own: list[Fields] = settings.get("candidates", variants)
        #: The summary's name for what is accepted.
        self.accepts = "variants" if "start" in settings else "patterns"
        #: By series, the games that a variant has forfeited.
        self.forfeits: defaultdict[str, list[int]] = defaultdict(list)
        #: In a screen with a width, generations overlap, and only some of them make a bundle.
        self.overlaps = "width" in job and "screen" in settings
        #: In mining, a validation at more playouts than these has fewer games.
        self.full_playouts = job["agent"]["playouts"] if "mine" in settings else None
        self.pools = 0
        self.race = Race(settings)
        #: Half points by series and game. A game counts as it first came.
        self.games: defaultdict[str, bytearray] = defaultdict(bytearray)
        self.verdicts: Counter[str] = Counter()
        self.estimates = 0
        self.validation: Fields = {}
        self.validations: list[Fields] = []
        self.milestones: list[Fields] = []
        #: What each candidate of this race would make the accepted patterns.
        self.offers: list[list[Fields]] = []
        self.patterns: list[Fields] = []
        #: The best counts of any baseline against the first, and those of the candidate that last tried.
        self.record: list[int] | None = None
        self.audition: list[int] | None = None
        #: What a summary must say, by its round of validation.
        self.summaries: dict[int, Fields] = {}

    def take(self, line: Line) -> None:
        fields = line.fields
        match fields["event"]:
            case "start":
                _expect(line, fields["job"]["rbgp"], {key: self.settings[key] for key in RULES})
                if fields.get("has_new_players"):
                    self._forget_games()
            case "result" if "mined" not in fields:
                self._record(fields)
            case "pool" if self.overlaps:
                self.pools += 1
                _expect(line, fields, {"generation": self.pools})
            case "bundle" if self.overlaps:
                self._begin(line, 1, max(self.pools, self.race.generation + 1))
                self.offers = [fields["patterns"]]
            case "generation" | "pool":
                self.offers = [[*self.patterns, pattern] for pattern in fields.get("candidates", [])]
                self._begin(line, len(self.offers), self.race.generation + 1)
                for candidate, (*_, pattern) in zip(self.race.candidates, self.offers, strict=True):
                    if pattern not in self.own:
                        candidate.bar = fields.get("bar", 0.0)
            case "hall_of_fame":
                self._audition(line)
            case "bundle":
                _expect(line, fields, {"generation": self.race.generation})
                if self.race.candidates:
                    raise line.error("this generation has had its race")
                self.race.candidates.append(Candidate())
                self.offers = [fields["patterns"]]
            case "finalists":
                self._begin(line, len(fields["bundles"]), self.race.generation + 1)
                self.offers = [[each["pattern"] for each in own["patterns"]] for own in fields["bundles"]]
            case "look":
                self._look(line)
            case "milestone":
                _expect(line, fields, {"accepted": self.verdicts["accepted"]})
                self.milestones.append(self._estimate(line, f"m{fields['accepted']}"))
            case "search_stopped":
                _expect(line, fields, {"round": self.validation.get("round", 0) + 1})
                self.validation, self.validations = fields, []
                self.summaries[fields["round"]] = {
                    **{verdict: self.verdicts[verdict] for verdict in ("accepted", "discarded", "undecided")},
                    self.accepts: self.patterns,
                    "milestones": self.milestones.copy(),
                    "validations": self.validations,
                }
            case "validation":
                _expect(line, fields, {"round": self.validation["round"], "games": self._validation_games()})
                self.validations.append(self._estimate(line, f"v{fields['round']}n{len(self.validations)}"))
            case "equal_time":
                _expect(line, fields, {key: self.validation[key] for key in ("round", "games")})
                self.summaries[fields["round"]]["equal_time"] = self._estimate(line, f"e{fields['round']}")

    def _validation_games(self) -> int:
        games = int(self.validation["games"])
        if self.full_playouts is None:
            return games
        playouts = self.validation["playouts"][len(self.validations)]
        return min(games, 2 * ceil(games * self.full_playouts / playouts / 2))

    def check_summary(self, run: Run) -> None:
        """A summary may lag its log, so it is held against the round of validation that it names."""
        summary, path = run.summary, run.directory / "summary.json"
        if not summary.get("finished") and not summary.get("validation"):
            return
        validation = summary.get("validation") or {}
        expected = self.summaries.get(validation.get("round", 0))
        if expected is None or not expected["validations"]:
            raise LogError(f"{path}: the log lacks its validation")
        difference = _difference(validation, expected["validations"][0])
        for key, value in expected.items():
            if isinstance(value, dict):
                if summary.get(key) or summary["finished"]:
                    difference = difference or _difference(summary.get(key) or {}, value)
                continue
            if not isinstance(value, list):
                difference = difference or _difference(summary, {key: value})
                continue
            rows = summary.get(key, [])
            if len(rows) > len(value) or (summary["finished"] and len(rows) < len(value)):
                difference = difference or f"it has {len(rows)} `{key}`, and should have {len(value)}"
            for row, wanted in zip(rows, value, strict=False):
                difference = difference or _difference(row, wanted)
        if difference:
            raise LogError(f"{path}: {difference}")

    def _forget_games(self) -> None:
        """Two players are never pooled, so what is not decided yet starts its games again."""
        self.games.clear()
        self.forfeits.clear()
        self.audition = None
        self.race.start_again()

    def _record(self, result: Fields) -> None:
        known = self.games[result["series"]]
        if not 0 <= result["first"] <= len(known) + 10**8:
            raise ValueError("no series has such a game")
        known.extend([UNKNOWN] * (result["first"] + len(result["results"]) - len(known)))
        forfeits = [(forfeit["game"], forfeit["player"]) for forfeit in result.get("forfeits", [])]
        for game, letter in enumerate(result["results"], start=result["first"]):
            if known[game] == UNKNOWN:
                known[game] = "LDW".index(letter)
                if self.accepts == "variants" and (game, 0) in forfeits:
                    self.forfeits[result["series"]].append(game)

    def _counts(self, line: Line, series: str, games: int, games_a_sample: int) -> list[int]:
        known = self.games[series][:games]
        if len(known) < games or UNKNOWN in known:
            raise line.error(f"it rests on {games} games of series {series}, which the log lacks")
        counts = [0] * 5
        for first in range(0, games, games_a_sample):
            counts[2 * sum(known[first : first + games_a_sample]) // games_a_sample] += 1
        return counts

    def _begin(self, line: Line, candidates: int, generation: int) -> None:
        _expect(line, line.fields, {"generation": generation})
        if self.race.may_be_next():
            raise line.error("the race before it is not over")
        if candidates > self.settings["lambda"]:
            raise line.error("it has more than λ candidates, so δ does not cover them")
        self.race = Race(self.settings, generation, [Candidate() for _ in range(candidates)])

    def _look(self, line: Line) -> None:
        race, place = self.race, line.fields["candidate"]
        if place not in race.may_be_next():
            raise line.error(f"it is not the turn of candidate {place}")
        series = f"b{self.verdicts['accepted']}g{race.generation}c{place}"
        counts = self._counts(line, series, race.games_at_next_look(place), race.games_a_sample)
        has_crashed = any(game < race.games_at_next_look(place) for game in self.forfeits[series])
        race.candidates[place].has_crashed = has_crashed
        _expect(line, line.fields, race.look(place, counts))
        self.verdicts[line.fields["verdict"]] += 1
        against_first, self.audition = self.audition, None
        if line.fields["verdict"] == "accepted":
            if against_first is None and self.settings.get("hall_of_fame_games"):
                raise line.error("this candidate has not played the hall of fame")
            self.patterns = self.offers[place]
            if against_first:
                self.record = max(against_first, self.record or against_first, key=bounds.mean)

    def _audition(self, line: Line) -> None:
        place, latest = line.fields["candidate"], self.verdicts["accepted"]
        games, hall = self.settings["hall_of_fame_games"], [0, *range(max(latest - RECENT, 1), latest)]
        if place not in self.race.may_be_next():
            raise line.error(f"it is not the turn of candidate {place} to play the hall of fame")
        passed = True
        for baseline, score in zip(hall, line.fields["scores"], strict=True):
            counts = self._counts(line, f"h{baseline}g{self.race.generation}c{place}", games, 2)
            least = 0.5 if self.record else 0.0
            if self.record and baseline == 0:
                error = hypot(*(bounds.standard_error(bounds.padded(each)) for each in (counts, self.record)))
                least = max(bounds.mean(self.record) - error, least)
            _expect(line, score, {"baseline": baseline, "counts": counts, "least": least})
            passed &= bounds.mean(counts) >= least
        _expect(line, line.fields, {"games": games * len(hall), "passed": passed})
        self.audition = line.fields["scores"][0]["counts"]
        self.race.candidates[place].is_refused = not passed

    def _estimate(self, line: Line, series: str) -> Fields:
        counts = self._counts(line, series, line.fields["games"], 2)
        low, high = bounds.fixed_interval(counts, self.settings["confidence"])
        expected: Fields = {"counts": counts, "score": bounds.mean(counts), "low": low, "high": high}
        expected |= {"games": line.fields["games"], "confidence": self.settings["confidence"]}
        _expect(line, line.fields, expected)
        self.estimates += 1
        return expected
