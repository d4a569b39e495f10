package kith

import (
	"sync"

	"golang.org/x/sync/semaphore"

	"kith/internal/confidence"
	"kith/internal/graph"
)

// memo holds what a model works out on first use, and shares with those that [Model.With] makes of it.
type memo struct {
	census func() *confidence.Census
	scales *[scaleKinds]heldScale

	furtherFacts int // which alone is not shared
}

type heldScale struct {
	turn  *semaphore.Weighted // A caller who waits for it can give up.
	scale confidence.Scale
}

func newMemo(g *graph.Graph) *memo {
	m := &memo{census: sync.OnceValue(func() *confidence.Census { return confidence.Take(g) }), scales: new([scaleKinds]heldScale)}
	for i := range m.scales {
		m.scales[i].turn = semaphore.NewWeighted(1)
	}
	return m
}
