package kith

import (
	"cmp"
	"context"
	"slices"

	"kith/internal/confidence"
	"kith/internal/tensor"
)

// CompleteOptions adjust [Model.Complete].
type CompleteOptions struct {
	K int `json:"k,omitempty"` // the most facts to return; 100 if 0
	// Relations, if any, are the ids or names of the only relations to suggest.
	Relations []string `json:"relations,omitempty"`
	// MinConfidence leaves out the facts below it.
	MinConfidence float64 `json:"min_confidence,omitempty"`
	// Progress, if set, is told how many entities are done.
	Progress func(done, total int) `json:"-"`
}

// Complete returns the likeliest missing facts, the likeliest first: those that have one of some
// entities as head or as tail or, if none are given, those of the whole graph.
//
// The confidence is the probability that a fact is one that the graph lacks, if it lacks one true
// fact in ten. A graph that lacks more makes it too low, as do true facts of a kind that it never held.
func (m *Model) Complete(ctx context.Context, entities []string, o CompleteOptions) ([]Finding, error) {
	if o.K < 0 || !(o.MinConfidence >= 0 && o.MinConfidence <= 1) {
		return nil, optionErrorf("-k must be positive, and --min-confidence lie between 0 and 1")
	}
	g, k := m.view, cmp.Or(o.K, 100)
	subjects, err := findAll(g, entities, findEntity)
	if err != nil {
		return nil, err
	}
	relations, err := findAll(g, o.Relations, findRelation)
	if err != nil {
		return nil, err
	}
	if len(relations) == 0 {
		relations = tensor.Range(0, g.Relations())
	}
	whole := len(subjects) == 0
	if whole {
		subjects = tensor.Range(0, g.Entities())
	}
	judge, scale, err := m.calibrated(ctx, forMissing)
	if err != nil {
		return nil, err
	}

	// The more slots go together, the more of them share the query from their answers' end. The
	// first chunks are small, so that progress shows soon.
	const mostSlots, stride = 1 << 14, 64
	var best []confidence.Rated
	var slots []confidence.Slot
	chunk, done := mostSlots/16, 0
	for some := range slices.Chunk(subjects, stride) {
		found, err := judge.Slots(ctx, some, whole, relations)
		if err != nil {
			return nil, err
		}
		if slots, done = append(slots, found...), done+len(some); len(slots) < chunk && done < len(subjects) {
			continue
		}
		candidates, err := judge.Candidates(ctx, slots)
		if err != nil {
			return nil, err
		}
		for _, rivals := range candidates {
			for i := range rivals {
				if c := scale.Of(&rivals[i]); c >= o.MinConfidence {
					best = append(best, confidence.Rated{Triple: g.Forward(rivals[i].Edge), Confidence: c})
				}
			}
		}
		if slots, chunk = slots[:0], min(2*chunk, mostSlots); len(best)/4 > k {
			best = judge.Best(best, 2*k) // Later facts may yet displace some.
		}
		if o.Progress != nil {
			o.Progress(done, len(subjects))
		}
	}
	return findingsOf(g, judge.Best(best, k))
}
