package kith

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"kith/internal/confidence"
	"kith/internal/graph"
)

// Check says how likely each fact is. Each gets a finding or an error, so a bad one does not fail
// the others. One that the graph has is judged with that fact hidden.
//
// The confidence is the probability that a fact is true, if beforehand it was as likely to be a true
// one as a wrong one that has an entity of the right kind at each end. Where the graph lacks
// the fact, one such wrong one in three is taken to be plausible: among the model's first ten answers.
func (m *Model) Check(ctx context.Context, facts []Query) ([]*Finding, []error) {
	return (&Checker{model: m}).Check(ctx, facts)
}

// Checker checks facts against the kind of mistake that it was shown. It lasts as long as its model.
type Checker struct {
	model *Model
	scale confidence.Scale // of the facts that the graph lacks; nil for the model's own
}

// MaxWrong is the most wrong facts that [Model.Against] takes.
const MaxWrong = 100_000

// Against returns a checker that is calibrated on facts known to be wrong, such as suggestions that
// were rejected. Its confidence is the probability that a fact is true, if beforehand it was as likely
// to be like a validation fact as like one of these. Facts that the graph has are judged as usual.
func (m *Model) Against(ctx context.Context, wrong []Query) (*Checker, error) {
	if len(wrong) == 0 || len(wrong) > MaxWrong {
		return nil, optionErrorf("--wrong needs from 1 to %d facts", MaxWrong)
	}
	if m.graph.Count(graph.Valid) == 0 {
		return nil, fmt.Errorf("the graph of %s has no validation facts to set against the wrong ones", m.folder)
	}
	facts := make([]graph.Triple, len(wrong))
	for i, q := range wrong {
		var err error
		if facts[i], err = findFact(m.graph, q); err == nil && m.graph.Has(facts[i]) {
			err = errors.New("the model was trained on it, so leave it out")
		}
		if err != nil {
			return nil, fmt.Errorf("the wrong fact %q: %w", []string{q.Head, q.Relation, q.Tail}, err)
		}
	}
	scale, err := m.scale(ctx, forNew)
	if err != nil {
		return nil, err
	}
	judge, err := m.judge(forNew.reading(m.graph))
	if err != nil {
		return nil, err
	}
	scale, err = judge.Refit(ctx, scale, facts)
	return &Checker{m, scale}, err
}

// Check is like [Model.Check].
func (c *Checker) Check(ctx context.Context, facts []Query) ([]*Finding, []error) {
	g := c.model.view
	return eachResolved(facts, func(q Query) (graph.Triple, error) { return findFact(g, q) }, func(triples []graph.Triple) ([]*Finding, error) {
		confidences := map[graph.Triple]float64{}
		for _, kind := range []scaleKind{forNew, forKnown} {
			rated, err := c.rate(ctx, kind, slices.DeleteFunc(slices.Clone(triples), func(t graph.Triple) bool { return g.Has(t) != (kind == forKnown) }))
			if err != nil {
				return nil, err
			}
			for _, f := range rated {
				confidences[f.Triple] = f.Confidence
			}
		}
		findings := make([]*Finding, len(triples))
		for i, t := range triples {
			findings[i] = new(findingOf(g, t, confidences[t]))
		}
		return findings, g.Err()
	})
}

func (c *Checker) rate(ctx context.Context, kind scaleKind, facts []graph.Triple) ([]confidence.Rated, error) {
	if len(facts) == 0 {
		return nil, nil
	}
	judge, scale, err := c.model.calibrated(ctx, kind)
	if err != nil {
		return nil, err
	}
	if kind == forNew && c.scale != nil {
		scale = c.scale
	}
	evidence, err := judge.Weigh(ctx, facts)
	rated := make([]confidence.Rated, len(evidence))
	for i := range evidence {
		rated[i] = confidence.Rated{Triple: facts[i], Confidence: scale.Of(&evidence[i])}
	}
	return rated, err
}

// AuditOptions adjust [Model.Audit].
type AuditOptions struct {
	K int `json:"k,omitempty"` // the number of facts to return; 100 if 0
	// Relations, if any, are the ids or names of the only relations to judge.
	Relations []string `json:"relations,omitempty"`
	// Progress, if set, is told how many entities' facts are done.
	Progress func(done, total int) `json:"-"`
}

// Audit judges each fact of the graph with that fact hidden, as [Model.Check] does, and returns the
// most doubtful first. It needs a model that reads the graph: the default one, or kgt5-context.
func (m *Model) Audit(ctx context.Context, o AuditOptions) ([]Finding, error) {
	switch {
	case o.K < 0:
		return nil, optionErrorf("-k must be positive")
	case !m.readsFacts():
		return nil, fmt.Errorf("a %s model has learnt the graph's facts by heart, so none can be hidden from it: audit with the default model", m.settings.Recipe.Model)
	}
	const chunk = 4096 // facts
	g, k := m.view, cmp.Or(o.K, 100)
	relations, err := findAll(g, o.Relations, findRelation)
	if err != nil {
		return nil, err
	}
	var worst []confidence.Rated
	var facts []graph.Triple
	for e := range int32(g.Entities()) {
		for r, ends := range g.Edges(e).Groups() {
			for i := 0; i < len(ends) && int(r) < g.Relations() && (len(relations) == 0 || slices.Contains(relations, r)); i++ {
				facts = append(facts, graph.Triple{Head: e, Relation: r, Tail: ends[i]})
			}
		}
		if len(facts) < chunk && int(e) < g.Entities()-1 {
			continue
		}
		for some := range slices.Chunk(facts, 2*chunk) { // One hub may have millions.
			rated, err := (&Checker{model: m}).rate(ctx, forKnown, some)
			if err != nil {
				return nil, err
			}
			if worst = append(worst, rated...); len(worst)/2 > k {
				worst = mostDoubtful(worst, k)
			}
		}
		if facts = facts[:0]; o.Progress != nil {
			o.Progress(int(e)+1, g.Entities())
		}
	}
	return findingsOf(g, mostDoubtful(worst, k))
}

func mostDoubtful(facts []confidence.Rated, k int) []confidence.Rated {
	slices.SortFunc(facts, func(a, b confidence.Rated) int { return confidence.Likelier(b, a) })
	return facts[:min(len(facts), k)]
}

func findingsOf(g *graph.Graph, facts []confidence.Rated) ([]Finding, error) {
	findings := make([]Finding, len(facts))
	for i, f := range facts {
		findings[i] = findingOf(g, f.Triple, f.Confidence)
	}
	return findings, g.Err()
}
