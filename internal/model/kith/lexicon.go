package kith

import (
	"errors"
	"slices"

	"kith/internal/graph"
	"kith/internal/store"
	"kith/internal/tensor"
)

// stemLetters is how much of a word counts, so that its forms, and codes that start alike, are one.
const stemLetters = 4

// lexicon links entities and the stems that their texts share.
type lexicon struct{ stems, bearers links }

// links holds a list of numbers for each number.
type links struct{ tensor.Lists }

// of returns a list. A guest's is empty.
func (l *links) of(i int32) []int32 {
	if int(i) >= l.Len() {
		return nil
	}
	return l.List(int(i))
}

func newLinks(lists [][]int32) (l links) {
	for _, list := range lists {
		l.Add(list...)
		l.End()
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
	store.Put(w, "stems.ends", x.stems.Ends)
	store.Put(w, "stems.items", x.stems.Items)
	store.Put(w, "bearers.ends", x.bearers.Ends)
	store.Put(w, "bearers.items", x.bearers.Items)
}

func getLexicon(f *store.File) (x lexicon, _ error) {
	var errs [4]error
	x.stems.Ends, errs[0] = store.Get[int32](f, "stems.ends")
	x.stems.Items, errs[1] = store.Get[int32](f, "stems.items")
	x.bearers.Ends, errs[2] = store.Get[int32](f, "bearers.ends")
	x.bearers.Items, errs[3] = store.Get[int32](f, "bearers.items")
	return x, errors.Join(errs[:]...)
}
