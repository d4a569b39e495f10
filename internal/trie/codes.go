package trie

import (
	"slices"

	"kith/internal/parallel"
)

// Codes lists the code of each entity, end to end. No code may be empty or start another.
type Codes struct {
	Tokens []int32
	Starts []int // with an end mark
}

// Encode collects, on all cores, the codes that appendCode gives n entities.
func Encode(n int, appendCode func(tokens []int32, entity int32) []int32) Codes {
	const share = 1 << 10
	parts := make([][]int32, (n+share-1)/share)
	starts := make([]int, n+1)
	parallel.For(len(parts), 1, func(p int) {
		var tokens []int32
		for e := p * share; e < min((p+1)*share, n); e++ {
			before := len(tokens)
			tokens = appendCode(tokens, int32(e))
			starts[e+1] = len(tokens) - before
		}
		parts[p] = tokens
	})
	for e := range n {
		starts[e+1] += starts[e]
	}
	return Codes{slices.Concat(parts...), starts}
}

const ended = -1

// part sorts the keys of entities that share a prefix by their next token or, if short, by the first
// in which they differ. It returns that token's depth, or ended if there is none.
func (c Codes) part(keys []uint64, depth int32, short bool) int32 {
	for ; len(keys) > 0 && (!short || len(keys) > 1); depth++ {
		if e := uint32(keys[0]); c.Starts[e]+int(depth) == c.Starts[e+1] {
			break
		}
		differ := false
		for i, key := range keys {
			e := uint32(key)
			keys[i] = uint64(c.Tokens[c.Starts[e]+int(depth)])<<32 | uint64(e)
			differ = differ || keys[i]>>32 != keys[0]>>32
		}
		if differ {
			parallel.Sort(keys)
		}
		if differ || !short {
			return depth
		}
	}
	return ended
}
