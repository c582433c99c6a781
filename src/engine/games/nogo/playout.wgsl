// One NoGo playout, with the same moves as playout.rs makes, or as guided.rs where there are patterns.
// on_gpu.rs describes the input.

// Three rows to a word, ten bits apart.
alias Points = vec3<u32>;
const NONE = Points(0u);
const ROW = 0x1ffu;
const EACH_ROW = 0x100401u;

// The places of the cells, as `Cell` has them.
const OWN = 0u;
const OPPONENT = 1u;
const EMPTY = 2u;
const BOTH = 3u;
const MINE = 4u;
const THEIRS = 5u;
const NEITHER = 6u;
const OWN_IN_ATARI = 7u;
const OPPONENT_IN_ATARI = 9u;
const OWN_EYE = 12u;
const OPPONENT_EYE = 13u;
const OFF_BOARD = 14u;

var<private> board: Points;
// The stones of the side to move.
var<private> own: Points;
var<private> foe: Points;
var<private> in_atari: Points;
var<private> random: vec4<u32>;
// That of OFF_BOARD holds the board.
var<private> cells: array<Points, 15>;

fn work(start: u32, number: u32, result: u32) {
    let guides = input[start + 1u];
    let item = start + input[start] + 20u * number;
    board = points_at(item);
    own = points_at(item + 3u);
    foe = points_at(item + 6u);
    in_atari = points_at(item + 9u);
    // The points that a uniform playout does not yet know to be illegal, for each side.
    var candidates = points_at(item + 12u);
    var their_candidates = points_at(item + 15u);
    let seed = vec2(input[item + 18u], input[item + 19u]);
    random = vec4(seed.x, seed.x >> 16u, seed.y, seed.y >> 16u) & vec4(0xffffu);

    loop {
        let moves = legal(own, foe);
        if is_empty(moves) {
            break;
        }
        if guides > 0u {
            candidates = narrow(moves, start + 2u, guides);
        }
        let point = pick(candidates);
        candidates &= ~point;
        if !is_empty(point & moves) {
            play(point);
            let next = their_candidates & ~point;
            their_candidates = candidates;
            candidates = next;
        }
    }
    // The loser's stones, and the winner's.
    for (var word = 0u; word < 3u; word++) {
        output[result + word] = own[word];
        output[result + 3u + word] = foe[word];
    }
}

fn legal(mover: Points, other: Points) -> Points {
    let empty = board ^ mover ^ other;
    return empty & neighbours(empty | (mover & ~in_atari)) & ~neighbours(other & in_atari);
}

fn play(point: Points) {
    let stones = own | point;
    let empty = board ^ stones ^ foe;
    recount(point, stones, empty);
    var touched = neighbours(point) & foe;
    while !is_empty(touched) {
        touched &= ~recount(nth(touched, 0u), foe, empty);
    }
    own = foe;
    foe = stones;
}

// Notes whether the group of a stone is in atari, and returns the group.
fn recount(stone: Points, stones: Points, empty: Points) -> Points {
    var group = stone;
    loop {
        let grown = group | (neighbours(group) & stones);
        if all(grown == group) {
            break;
        }
        group = grown;
    }
    in_atari = select(in_atari & ~group, in_atari | group, count(neighbours(group) & empty) == 1u);
    return group;
}

// As `Guide::narrow`.
fn narrow(moves: Points, first_word: u32, guides: u32) -> Points {
    show(moves);
    var choices = moves;
    var word = first_word;
    for (var guide = 0u; guide < guides; guide++) {
        let chance = bitcast<i32>(input[word]);
        let end = word + 2u + input[word + 1u];
        if below(100u) < u32(abs(chance)) {
            let matched = matches(choices, word + 2u, end);
            let left = select(choices ^ matched, matched, chance > 0);
            choices = select(left, choices, is_empty(left));
        }
        word = end;
    }
    return choices;
}

fn matches(among: Points, first_word: u32, end: u32) -> Points {
    var matched = NONE;
    var left = among;
    for (var word = first_word; word < end; word++) {
        let test = bitcast<i32>(input[word]);
        if test == -1 {
            matched |= left;
            left = among;
        } else {
            let cell = u32(test & 0xff);
            let seen = seen_at(cells[cell], extractBits(test, 8u, 8u), extractBits(test, 16u, 8u));
            left &= select(seen, ~seen, cell == OFF_BOARD);
        }
    }
    return matched;
}

fn show(mine: Points) {
    let empty = board ^ own ^ foe;
    let theirs = legal(foe, own);
    let a = seen_at(empty, 1, 0);
    let b = seen_at(empty, -1, 0);
    let c = seen_at(empty, 0, 1);
    let d = seen_at(empty, 0, -1);
    let nearly_closed = empty & (a ^ b ^ c ^ d) & ~((a & b) | (c & d));
    cells[OWN] = own;
    cells[OPPONENT] = foe;
    cells[EMPTY] = empty;
    cells[BOTH] = mine & theirs;
    cells[MINE] = mine & ~theirs;
    cells[THEIRS] = theirs & ~mine;
    cells[NEITHER] = empty & ~(mine | theirs);
    cells[OWN_IN_ATARI] = own & in_atari;
    cells[OPPONENT_IN_ATARI] = foe & in_atari;
    cells[OWN_EYE] = nearly_closed & ~neighbours(foe);
    cells[OPPONENT_EYE] = nearly_closed & ~neighbours(own);
    cells[OFF_BOARD] = board;
}

// The points that have one of these that far up and to the right, within three rows and columns.
fn seen_at(points: Points, up: i32, right: i32) -> Points {
    let rows = Points(10u * u32(abs(up)));
    let rest = Points(30u) - rows;
    let moved = select(
        (points << rows) | (Points(0u, points.xy) >> rest),
        (points >> rows) | (Points(points.yz, 0u) << rest),
        up >= 0,
    );
    let columns = u32(abs(right));
    let kept = Points((ROW >> columns) * EACH_ROW);
    return select((moved & kept) << Points(columns), (moved >> Points(columns)) & kept, right >= 0);
}

fn neighbours(points: Points) -> Points {
    return seen_at(points, 1, 0) | seen_at(points, -1, 0) | seen_at(points, 0, 1) | seen_at(points, 0, -1);
}

fn pick(points: Points) -> Points {
    return nth(points, below(count(points)));
}

// The point that has `rank` others before it.
fn nth(points: Points, rank: u32) -> Points {
    let counts = countOneBits(points);
    let before = Points(0u, counts.x, counts.x + counts.y);
    let is_in = (before <= Points(rank)) & (Points(rank) < before + counts);
    let word = dot(select(NONE, points, is_in), Points(1u));
    let within = rank - dot(select(NONE, before, is_in), Points(1u));
    var place = 0u;
    place += select(0u, 16u, countOneBits(word & 0xffffu) <= within);
    place += select(0u, 8u, countOneBits(extractBits(word, 0u, place + 8u)) <= within);
    place += select(0u, 4u, countOneBits(extractBits(word, 0u, place + 4u)) <= within);
    place += select(0u, 2u, countOneBits(extractBits(word, 0u, place + 2u)) <= within);
    place += select(0u, 1u, countOneBits(extractBits(word, 0u, place + 1u)) <= within);
    return select(NONE, Points(1u << place), is_in);
}

// As `Streams::below`.
fn below(bound: u32) -> u32 {
    let drawn = (random.x + random.y + random.w) & 0xffffu;
    let b = random.y;
    let c = random.z;
    random = vec4(b ^ (b >> 5u), c + (c << 3u), ((c << 6u) | (c >> 10u)) + drawn, random.w + 1u) & vec4(0xffffu);
    return (drawn * bound) >> 16u;
}

fn count(points: Points) -> u32 {
    return dot(countOneBits(points), Points(1u));
}

fn is_empty(points: Points) -> bool {
    return all(points == NONE);
}

fn points_at(word: u32) -> Points {
    return Points(input[word], input[word + 1u], input[word + 2u]);
}
