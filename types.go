package kith

import (
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"kith/internal/ask"
	"kith/internal/graph"
)

// entitiesByType has the types' names in lower case.
func entitiesByType(g *graph.Graph) map[string][]int32 {
	typed := map[string][]int32{}
	for e := range int32(g.Entities()) {
		for name := range g.Types(e) {
			key := strings.ToLower(name)
			typed[key] = append(typed[key], e)
		}
	}
	return typed
}

// placesOfType returns the sorted places, in the reader's trie, of the entities of a type.
func (m *Model) placesOfType(r ask.Reader, name string) ([]int32, error) {
	types, key := m.typed(), strings.ToLower(name)
	switch kept, found := m.typePlaces.Load(key); {
	case found:
		return kept.([]int32), nil
	case types[key] != nil:
		places := r.Places(types[key])
		m.typePlaces.Store(key, places)
		return places, nil
	case len(types) == 0:
		return nil, optionErrorf("the graph has no types: import it with --types, or list the answers with --candidate")
	}
	err := &LookupError{Kind: "type", Text: name}
	for _, other := range slices.Sorted(maps.Keys(types)) {
		if len(err.Options) < 5 && (strings.Contains(other, key) || len(key) <= len(other)+2 && levenshtein.ComputeDistance(key, other) <= 2) {
			err.Options = append(err.Options, Term{strings.Clone(other), strings.Clone(other)})
		}
	}
	return nil, err
}
