package kith

import (
	"errors"
	"maps"
	"math"
	"math/bits"
	"slices"
	"unicode"

	"kith/internal/graph"
	"kith/internal/store"
)

// A mention is an entity's name within another's text. It serves as an edge whose relation is one
// of these ways, or its reverse.
const (
	sameName = iota
	endOfName
	inName
	inDescription // and those after it: ever further in
	ways          = inDescription + 4
)

const (
	phraseWords      = 4  // the most in a name that can be found
	descriptionWords = 24 // that are searched
	mostNamesakes    = 8  // that a mention leads to
	mostMentions     = 48 // in each direction
	allLetters       = math.MaxInt
)

// mention is an edge from text.
type mention struct {
	end int32
	way int16
	// among is the number of entities that the same words lead to.
	among int16
}

// mentions finds the entities that a text names, and those whose texts name an entity.
type mentions struct {
	slots []slot // a hash table of names, with linear probing
	// reversed[i] leads from heads[i], which are sorted.
	heads    []int32
	reversed []mention
	older    *mentions // of the entities that came before, if any
}

type slot struct {
	hash   uint32 // never 0
	entity int32
}

// findMentions indexes some entities, of which the first are preferred among namesakes.
func findMentions(g *graph.Graph, entities []int32, older *mentions) *mentions {
	m := &mentions{slots: make([]slot, len(entities)*3/2+1), older: older}
	var words []uint64
	for _, e := range entities {
		if words = appendWords(words[:0], g.EntityName(e), phraseWords+1, allLetters); len(words) == 0 || len(words) > phraseWords {
			continue
		}
		namesakes := 0
		if free, hash := m.probe(words, func(int32) { namesakes++ }); namesakes < mostNamesakes {
			m.slots[free] = slot{hash, e}
		}
	}
	if len(entities) <= largeGraph { // Past that it would take too long.
		m.reverse(g, entities)
	}
	return m
}

// reverse lists the entities' mentions at their ends. Where there are too many, the rarer ways stay.
func (m *mentions) reverse(g *graph.Graph, entities []int32) {
	lists := map[int32][]mention{}
	var found []mention
	for _, e := range entities {
		found = m.appendFrom(found[:0], g, e)
		for _, to := range found {
			if list := lists[to.end]; len(list) < 4*mostMentions {
				lists[to.end] = append(list, mention{end: e, way: ways + to.way})
			}
		}
	}
	for _, head := range slices.Sorted(maps.Keys(lists)) {
		list := lists[head]
		var counts [2 * ways]int16
		for _, from := range list {
			counts[from.way]++
		}
		for i := range list {
			list[i].among = counts[list[i].way]
		}
		slices.SortStableFunc(list, func(a, b mention) int { return int(a.among - b.among) })
		for _, from := range list[:min(len(list), mostMentions)] {
			m.heads, m.reversed = append(m.heads, head), append(m.reversed, from)
		}
	}
}

// probe calls found with the entities that a phrase names, and returns the free slot after them.
func (m *mentions) probe(phrase []uint64, found func(entity int32)) (free int, hash uint32) {
	var sum uint64
	for _, word := range phrase {
		sum = (sum>>32 ^ sum ^ word) * 0x9e3779b97f4a7c15
	}
	home, _ := bits.Mul64(sum, uint64(len(m.slots)))
	for free, hash = int(home), uint32(sum>>8)|1; m.slots[free].hash != 0; {
		if m.slots[free].hash == hash {
			found(m.slots[free].entity)
		}
		if free++; free == len(m.slots) {
			free = 0
		}
	}
	return free, hash
}

// appendFrom appends the entities that an entity's name and description mention.
func (m *mentions) appendFrom(list []mention, g *graph.Graph, e int32) []mention {
	limit := len(list) + mostMentions
	scan := func(words []uint64, way func(start, end int) int) {
		for start := range words {
			for end := start + 1; end <= min(len(words), start+phraseWords) && len(list) < limit; end++ {
				before := len(list)
				for table := m; table != nil; table = table.older {
					table.probe(words[start:end], func(other int32) {
						if other != e {
							list = append(list, mention{end: other, way: int16(way(start, end))})
						}
					})
				}
				for i := before; i < len(list); i++ {
					list[i].among = int16(len(list) - before)
				}
			}
		}
	}
	var buffer [descriptionWords]uint64
	words := appendWords(buffer[:0], g.EntityName(e), namePieces, allLetters)
	scan(words, func(start, end int) int {
		switch {
		case end < len(words):
			return inName
		case start > 0:
			return endOfName
		}
		return sameName
	})
	scan(appendWords(buffer[:0], g.Description(e), descriptionWords, allLetters), func(start, _ int) int {
		return min(ways-1, inDescription+bits.Len(uint(start/2)))
	})
	return list
}

// appendAll appends an entity's mentions in both directions.
func (m *mentions) appendAll(list []mention, g *graph.Graph, e int32) []mention {
	list = m.appendFrom(list, g, e)
	for ; m != nil; m = m.older {
		for i, _ := slices.BinarySearch(m.heads, e); i < len(m.heads) && m.heads[i] == e; i++ {
			list = append(list, m.reversed[i])
		}
	}
	return list
}

// appendWords appends the hashes of the first letters of a text's words, whatever their case, until
// it has limit. An ideograph is a word.
func appendWords(words []uint64, text string, limit, letters int) []uint64 {
	word, length := uint64(0), 0
	for _, r := range clip(text, limit) + " " {
		inWord := unicode.IsLetter(r) || unicode.IsDigit(r) || r > 127 && unicode.IsMark(r)
		if inWord && length < letters {
			word, length = (word^uint64(unicode.ToLower(r)))*0x100000001b3, length+1
		}
		if word != 0 && (!inWord || r > 127 && unicode.Is(unicode.Ideographic, r)) {
			if words, word, length = append(words, word), 0, 0; len(words) == limit {
				break
			}
		}
	}
	return words
}

func (m *mentions) put(w *store.Writer) {
	store.Put(w, "mentions.slots", m.slots)
	store.Put(w, "mentions.reversed", m.reversed)
	store.Put(w, "mentions.heads", m.heads)
}

func getMentions(f *store.File) (*mentions, error) {
	m := new(mentions)
	var errs [3]error
	m.slots, errs[0] = store.Get[slot](f, "mentions.slots")
	m.reversed, errs[1] = store.Get[mention](f, "mentions.reversed")
	m.heads, errs[2] = store.Get[int32](f, "mentions.heads")
	return m, errors.Join(errs[:]...)
}
