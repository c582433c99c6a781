// What every shader starts with. The rest must have `fn work(start: u32, number: u32, result: u32)`, which does
// the item of that number in the request at `input[start]`, and writes from `output[result]` on.

// The count of items; each item's `start` and `number`; and the requests.
@group(0) @binding(0) var<storage, read> input: array<u32>;
// The items' results; and for each item, a word that is 0 if its result is not whole.
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let items = input[0];
    if id.x >= items {
        return;
    }
    let start = input[1u + 2u * id.x];
    work(start, input[2u + 2u * id.x], OUTPUTS * id.x);

    // After 65,535 rounds in all, Mesa's CPU driver silently ends every loop at its first round.
    var rounds = 0u;
    for (var left = start | 3u; left != 0u; left &= left - 1u) {
        rounds += 1u;
    }
    output[OUTPUTS * items + id.x] = u32(rounds == countOneBits(start | 3u));
}
