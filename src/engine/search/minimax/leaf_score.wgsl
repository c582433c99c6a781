// `leaf_score` of limited.rs. An item is a `Bitboard`: its `own` and its `all`, each with its low word first.

// WGSL has no 64-bit integers.
alias Cells = vec2<u32>;
const BOARD = Cells(0x3f3f3f3fu, 0x003f3f3fu);

fn work(start: u32, number: u32, result: u32) {
    let item = start + 4u * number;
    let own = Cells(input[item], input[item + 1u]);
    let filled = Cells(input[item + 2u], input[item + 3u]);
    let other = own ^ filled;
    var score = clamp(worth(own, filled) - worth(other, filled), -200, 200);
    if count(fours(other, 1u) | fours(other, 7u) | fours(other, 8u) | fours(other, 9u)) > 0 {
        score = count(filled) - 255;
    } else if all(filled == BOARD) {
        score = 0;
    }
    output[result] = bitcast<u32>(score);
}

fn worth(discs: Cells, filled: Cells) -> i32 {
    let places = 3 * count(discs & Cells(0x3f000000u, 0u))
        + 2 * count(discs & Cells(0x3f3f0000u, 0x3fu))
        + count(discs & Cells(0x3f3f3f00u, 0x3f3fu))
        + 2 * count(discs & Cells(0x0c0c0c0cu, 0x000c0c0cu));
    let upright = raised(discs, 1u) & raised(discs, 2u) & raised(discs, 3u);
    let threats = upright | gaps(discs, 7u) | gaps(discs, 8u) | gaps(discs, 9u);
    return places + 10 * count(threats & BOARD & ~filled);
}

// The cells that would complete a line of four along a step.
fn gaps(discs: Cells, step: u32) -> Cells {
    let behind = raised(discs, step);
    let ahead = lowered(discs, step);
    return (behind & raised(discs, 2u * step) & (ahead | raised(discs, 3u * step)))
        | (ahead & lowered(discs, 2u * step) & (behind | lowered(discs, 3u * step)));
}

fn fours(discs: Cells, step: u32) -> Cells {
    let twos = discs & lowered(discs, step);
    return twos & lowered(twos, 2u * step);
}

// Shifts by 1 to 31 bits.
fn raised(cells: Cells, bits: u32) -> Cells {
    return Cells(cells.x << bits, (cells.y << bits) | (cells.x >> (32u - bits)));
}

fn lowered(cells: Cells, bits: u32) -> Cells {
    return Cells((cells.x >> bits) | (cells.y << (32u - bits)), cells.y >> bits);
}

fn count(cells: Cells) -> i32 {
    return i32(countOneBits(cells.x) + countOneBits(cells.y));
}
