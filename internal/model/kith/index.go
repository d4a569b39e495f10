package kith

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"kith/internal/graph"
	"kith/internal/store"
	"kith/internal/tensor"
	"kith/internal/text"
	"kith/internal/trie"
)

const (
	namePieces = 8   // that are kept of a name
	digits     = 256 // the base in which namesakes are numbered
)

// name is the first pieces of a name, padded with zeros.
type name [namePieces]uint16

func (n *name) pieces() []uint16 {
	length := 0
	for length < namePieces && n[length] != 0 {
		length++
	}
	return n[:length]
}

// index is what the model works out from a graph before it learns.
//
// In the trie, the most connected entities have a token each, from 0 up to whole, so they come first
// in its order. The others spell their names, with piece p as token whole + p, and then their
// numbers among their namesakes, whose digits follow the pieces. Guests, which arrive after
// training, are further children of the root.
type index struct {
	*trie.Trie
	names    []name
	mentions *mentions
	lexicon  // empty in a model without echoes
}

// IndexKey tells apart the settings that give different indexes of one graph and vocabulary.
func (s Settings) IndexKey() string { return fmt.Sprint(s.Whole, s.Echoes, s.Echoes && s.Descriptions) }

// WriteIndex stores the index of a graph.
func WriteIndex(w *store.Writer, g *graph.Graph, tokenizer *text.Tokenizer, s Settings) {
	names := encodeNames(g, tokenizer, 0)
	ranked := byDegree(g)
	store.Put(w, "names", names)
	trie.Build(codes(names, ranked, int32(s.Whole), int32(s.Pieces)), true).Put(w)
	findMentions(g, ranked, nil).put(w)
	if s.Echoes {
		newLexicon(g, s.Descriptions).put(w)
	}
}

func openIndex(f *store.File, s Settings) (x index, err error) {
	var errs [4]error
	x.Trie, errs[0] = trie.Get(f)
	x.names, errs[1] = store.Get[name](f, "names")
	x.mentions, errs[2] = getMentions(f)
	if s.Echoes {
		x.lexicon, errs[3] = getLexicon(f)
	}
	return x, errors.Join(errs[:]...)
}

// withGuests returns the index of a view that has more entities. Their tokens start at first.
func (x index) withGuests(g *graph.Graph, tokenizer *text.Tokenizer, first int32) index {
	old := len(x.names)
	return index{x.With(g.Entities()-old, first), slices.Concat(x.names, encodeNames(g, tokenizer, old)), findMentions(g, tensor.Range(old, g.Entities()), x.mentions), x.lexicon}
}

// encodeNames returns the names of the entities from first on.
func encodeNames(g *graph.Graph, tokenizer *text.Tokenizer, first int) []name {
	encoded := trie.Encode(g.Entities()-first, func(tokens []int32, i int32) []int32 {
		limit := len(tokens) + namePieces
		tokens = tokenizer.Append(tokens, clip(g.EntityName(int32(first)+i), namePieces))
		return tokens[:min(limit, len(tokens))]
	})
	names := make([]name, g.Entities()-first)
	for i := range names {
		for j, piece := range encoded.Tokens[encoded.Starts[i]:encoded.Starts[i+1]] {
			names[i][j] = uint16(piece)
		}
	}
	return names
}

// clip shortens a text to what so many pieces, or words, are sure to come from.
func clip(s string, pieces int) string {
	return s[:min(len(s), 12*pieces)]
}

// byDegree returns the entities, the most connected first.
func byDegree(g *graph.Graph) []int32 {
	keys := make([]int64, g.Entities())
	for e := range keys {
		keys[e] = -int64(g.Degree(int32(e)))<<32 | int64(e)
	}
	slices.Sort(keys)
	ranked := make([]int32, len(keys))
	for i, key := range keys {
		ranked[i] = int32(key)
	}
	return ranked
}

func codes(names []name, ranked []int32, whole, pieces int32) trie.Codes {
	// numbers[e] is a whole entity's token, and another's number among those of its name, of which there are counts[e].
	numbers, counts := make([]int32, len(names)), make([]int32, len(names))
	for token, e := range ranked[:whole] {
		numbers[e] = int32(token)
	}
	spelt := slices.Clone(ranked[whole:])
	for i, e := range spelt {
		numbers[e] = int32(i)
	}
	slices.SortFunc(spelt, func(a, b int32) int {
		return cmp.Or(slices.Compare(names[a][:], names[b][:]), cmp.Compare(numbers[a], numbers[b]))
	})
	for len(spelt) > 0 {
		n := 1
		for n < len(spelt) && names[spelt[n]] == names[spelt[0]] {
			n++
		}
		for i, e := range spelt[:n] {
			numbers[e], counts[e] = int32(i), int32(n)
		}
		spelt = spelt[n:]
	}
	return trie.Encode(len(names), func(tokens []int32, e int32) []int32 {
		if counts[e] == 0 {
			return append(tokens, numbers[e])
		}
		for _, piece := range names[e].pieces() {
			tokens = append(tokens, whole+int32(piece))
		}
		unit := int32(1)
		for (counts[e]-1)/unit >= digits {
			unit *= digits
		}
		for ; unit > 0; unit /= digits {
			tokens = append(tokens, whole+pieces+numbers[e]/unit%digits)
		}
		return tokens
	})
}
