package kith

import (
	"sync"

	"golang.org/x/sync/semaphore"

	"kith/internal/confidence"
	"kith/internal/graph"
)

// memo holds what a model works out on first use.
type memo struct {
	*sharedMemo
	furtherFacts int
	typePlaces   sync.Map // by a type's name in lower case
}

// sharedMemo rests on the stored graph alone, so it serves the models that [Model.With] makes too.
type sharedMemo struct {
	census func() *confidence.Census
	typed  func() map[string][]int32
	scales [scaleKinds]struct {
		turn  *semaphore.Weighted // A caller who waits for it can give up.
		scale confidence.Scale
	}
}

func newMemo(g *graph.Graph) *memo {
	shared := &sharedMemo{
		census: sync.OnceValue(func() *confidence.Census { return confidence.Take(g) }),
		typed:  sync.OnceValue(func() map[string][]int32 { return entitiesByType(g) }),
	}
	for i := range shared.scales {
		shared.scales[i].turn = semaphore.NewWeighted(1)
	}
	return &memo{sharedMemo: shared}
}
