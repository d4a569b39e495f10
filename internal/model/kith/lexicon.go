package kith

import (
	"errors"
	"slices"

	"kith/internal/graph"
	"kith/internal/store"
)

// stemLetters is how much of a word counts, so that its forms, and codes that start alike, are one.
const stemLetters = 4

// lexicon links entities and the stems that their texts share.
type lexicon struct{ stems, bearers links }

// links holds a list of numbers for each number.
type links struct{ starts, ends []int32 }

// of returns a list. A guest's is empty.
func (l *links) of(i int32) []int32 {
	if int(i)+1 >= len(l.starts) {
		return nil
	}
	return l.ends[l.starts[i]:l.starts[i+1]]
}

func newLinks(lists [][]int32) links {
	l := links{starts: []int32{0}, ends: slices.Concat(lists...)}
	for i, list := range lists {
		l.starts = append(l.starts, l.starts[i]+int32(len(list)))
	}
	return l
}

func newLexicon(g *graph.Graph, descriptions bool) lexicon {
	var hashes []uint64
	var bearers [][]int32
	numbers := map[uint64]int{}
	for e := range int32(g.Entities()) {
		if hashes = appendWords(hashes[:0], g.EntityName(e), namePieces, stemLetters); descriptions {
			hashes = appendWords(hashes, g.Description(e), namePieces+descriptionWords, stemLetters)
		}
		slices.Sort(hashes)
		for _, hash := range slices.Compact(hashes) {
			stem, found := numbers[hash]
			if !found {
				stem = len(bearers)
				numbers[hash], bearers = stem, append(bearers, nil)
			}
			bearers[stem] = append(bearers[stem], e)
		}
	}
	// A stem of one entity links nothing, and one of very many tells nothing.
	bearers = slices.DeleteFunc(bearers, func(entities []int32) bool { return len(entities) == 1 || len(entities) > g.Entities()/4 })
	stems := make([][]int32, g.Entities())
	for stem, entities := range bearers {
		for _, e := range entities {
			stems[e] = append(stems[e], int32(stem))
		}
	}
	return lexicon{newLinks(stems), newLinks(bearers)}
}

func (x lexicon) put(w *store.Writer) {
	store.Put(w, "stems.starts", x.stems.starts)
	store.Put(w, "stems.ends", x.stems.ends)
	store.Put(w, "bearers.starts", x.bearers.starts)
	store.Put(w, "bearers.ends", x.bearers.ends)
}

func getLexicon(f *store.File) (x lexicon, _ error) {
	var errs [4]error
	x.stems.starts, errs[0] = store.Get[int32](f, "stems.starts")
	x.stems.ends, errs[1] = store.Get[int32](f, "stems.ends")
	x.bearers.starts, errs[2] = store.Get[int32](f, "bearers.starts")
	x.bearers.ends, errs[3] = store.Get[int32](f, "bearers.ends")
	return x, errors.Join(errs[:]...)
}
