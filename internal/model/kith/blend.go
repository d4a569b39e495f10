package kith

import (
	"math"
	"slices"
	"sort"

	"kith/internal/kernel"
	"kith/internal/search"
	"kith/internal/trie"
)

// The features of a node's child, whose weighted sum is its blended logit. The network cannot
// learn the worth of those that count a whole entity's edges, since hiding a target changes them.
const (
	fromNetwork = iota
	fromMemory
	isNeighbour
	byAnswered // the tally of the others for which it answers the relation
	byNoneAnswered
	byEdges // the tally of its degree
	// The rest are for a model with echoes.
	fromFamiliar // the memory's logit, times the query's familiarity
	firstEcho
	features = firstEcho + echoes
)

func (s Settings) features() int {
	if s.Echoes {
		return features
	}
	return fromFamiliar
}

// prior is the blend before validation has a say. A model's weights hold their difference from it.
var prior = []float64{fromNetwork: 0.6, fromMemory: 0.4, features - 1: 0}

// options are those children of a prefix that the memory covers.
type options struct {
	relation        int32
	network, memory []float32
	neighbours      []int32     // sorted
	whole           int         // how many of the first are whole entities
	echoes          [][]float32 // at those
	// familiarity grows with the answers that the query has, and with them what the memory is worth.
	familiarity float32
}

// options has no echoes if the walker is nil.
func (d *decoder) options(prefix search.Prefix, scores []float32, w *walker) options {
	t, recalled, c := d.index.Trie, d.recalled[prefix.Query], d.contexts[prefix.Query]
	first, _ := t.Children(prefix.Node)
	covered := sort.Search(len(scores), func(c int) bool { _, end := t.Span(first + int32(c)); return int(end) > len(recalled) })
	o := options{relation: d.queries[prefix.Query].Relation, network: scores[:covered], memory: make([]float32, covered)}
	o.familiarity = float32(math.Log1p(float64(c.visible(o.relation, c.edges.Of(o.relation))))) - 1
	if prefix.Node == trie.Root {
		if o.whole = copy(o.memory, recalled[:d.Whole]); w != nil {
			o.echoes = d.echo(w, c, o.relation)
		}
	}
	for child := o.whole; child < covered; child++ {
		start, end := t.Span(first + int32(child))
		o.memory[child] = d.logSumExp(recalled[start:end])
	}
	for _, e := range c.neighbours() {
		if t.Holds(prefix.Node, e) {
			if child := t.Toward(prefix.Node, e); t.Leaf(child) && int(child-first) < covered {
				o.neighbours = append(o.neighbours, child-first)
			}
		}
	}
	slices.Sort(o.neighbours)
	o.neighbours = slices.Compact(o.neighbours)
	return o
}

// standing returns the features that a whole entity has for a relation, whatever the subject.
func (p *predictor) standing(relation int32, place int) (f [features]float32) {
	edges := p.Graph.Edges(p.index.Order[place])
	f[byAnswered], f[byEdges] = float32(tally(len(edges.Of(p.Graph.Reverse(relation))))), float32(tally(edges.Len()))
	f[byNoneAnswered] = max(0, 1-f[byAnswered])
	return f
}

func (p *predictor) weight(relation int32, feature int) float32 {
	if feature >= p.blend.Cols {
		return 0
	}
	return float32(prior[feature]) + p.blend.Row(int(relation))[feature]
}

// leaning returns what each whole entity's standing adds to its logit.
func (p *predictor) leaning(relation int32) []float32 {
	if kept, found := p.leanings.Load(relation); found {
		return kept.([]float32)
	}
	sums := make([]float32, p.Whole)
	for place := range sums {
		f := p.standing(relation, place)
		for k := byAnswered; k <= byEdges; k++ {
			sums[place] += p.weight(relation, k) * f[k]
		}
	}
	if int(relation)*p.Whole < 1<<26 { // This bounds the memory.
		p.leanings.Store(relation, sums)
	}
	return sums
}

// mix shares out anew the probability that the network gave some options.
func (d *decoder) mix(o options) {
	scores := o.network
	total := d.logSumExp(scores)
	if d.parts == memoryAlone {
		copy(scores, o.memory)
	} else {
		kernel.Scale(scores, scores, d.weight(o.relation, fromNetwork))
		kernel.AddScaled(scores, o.memory, max(0, d.weight(o.relation, fromMemory)+o.familiarity*d.weight(o.relation, fromFamiliar)))
		kernel.AddScaled(scores[:o.whole], d.leaning(o.relation), 1)
		for i, echo := range o.echoes {
			kernel.AddScaled(scores[:o.whole], echo, d.weight(o.relation, firstEcho+i))
		}
		for _, child := range o.neighbours {
			scores[child] += d.weight(o.relation, isNeighbour)
		}
	}
	shift := total - d.logSumExp(scores)
	for child := range scores {
		scores[child] += shift
	}
}

// logSumExp returns log Σ exp(x).
func (d *decoder) logSumExp(x []float32) float32 {
	if len(x) == 1 {
		return x[0]
	}
	scratch := d.scratch.Take(len(x))
	clear(scratch)
	greatest := kernel.AddMax(scratch, x)
	return greatest + float32(math.Log(float64(kernel.ExpSum(scratch, greatest))))
}
