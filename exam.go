package kith

import (
	"errors"
	"fmt"
	"slices"

	"kith/internal/graph"
	"kith/internal/rank"
	"kith/internal/search"
	"kith/internal/shuffle"
)

// exam is what an evaluation asks.
type exam struct {
	graph *graph.Graph
	cases []graph.Triple
	rank.Terms
	rule string
}

// exam sets the questions of one split, and settles which if the options leave that open.
func (o *EvaluateOptions) exam(g *graph.Graph) (x exam, err error) {
	x = exam{graph: g, rule: "Ranks are filtered, and ties take their mean rank."}
	switch {
	case o.Inference != nil:
		err = x.infer(*o.Inference)
	case o.Shots != nil:
		x.graph = g.WithHeldOut(poolFacts(g, graph.Valid), poolFacts(g, graph.Test))
	case g.TailsOnly():
		x.rule = "Tails only and unfiltered; a rank past 10 earns nothing."
	}
	split := graph.Test
	if o.Split == "valid" || o.Split == "" && x.graph.Count(graph.Test) == 0 {
		split = graph.Valid
	}
	switch o.Split = split.String(); {
	case err != nil:
	case x.graph.Count(split) > 0 && o.Shots != nil:
		x.shoot(g.Pool(split), *o.Shots, o.Queries, o.Seed)
	case x.graph.Count(split) > 0:
		x.cases = rank.Cases(x.graph, split, o.Queries, o.Seed)
	case o.Shots != nil:
		err = fmt.Errorf("--shots is for a graph with pools of unseen entities, such as Wikidata5M-SI, but this one has no %s pool", split)
	case x.graph.Count(graph.Valid)+x.graph.Count(graph.Test) == 0:
		err = errors.New("the graph has no held-out facts to evaluate on: it could spare none, so give it validation and test files")
	default:
		err = fmt.Errorf("the graph has no %q split to evaluate on", split)
	}
	return x, err
}

// infer moves the exam to an inference graph, whose entities alone are candidates.
func (x *exam) infer(a Additions) error {
	entities, facts, err := a.resolve(x.graph)
	if err != nil {
		return err
	}
	x.graph = x.graph.With(entities, facts[graph.Train]).WithHeldOut(facts[graph.Valid], facts[graph.Test])
	for split, triples := range facts {
		for _, t := range triples {
			if x.Among = append(x.Among, t.Head, t.Tail); split > 0 && x.graph.Has(t) {
				return fmt.Errorf("the inference graph holds out a fact that the model was trained on, so its rank would mean nothing: %v", factOf(x.graph, t).Query())
			}
		}
	}
	slices.Sort(x.Among)
	x.Among = slices.Compact(x.Among)
	x.rule += fmt.Sprintf(" The candidates are the inference graph's %d entities, of which %d are new.", len(x.Among), len(entities))
	return nil
}

func poolFacts(g *graph.Graph, split graph.Split) (facts []graph.Triple) {
	for _, fact := range g.Pool(split) {
		facts = append(facts, fact.Triple)
	}
	return facts
}

// shoot asks each fact of a pool from its unseen entity's side, given the first few of that entity's others.
func (x *exam) shoot(pool []graph.PoolFact, shots, sample int, seed uint64) {
	edges := map[int32][]graph.Triple{}
	var all []graph.Triple
	for _, fact := range pool {
		edge := fact.Triple
		if edge.Head != fact.Unseen {
			edge = x.graph.Reversed(edge)
		}
		all, edges[edge.Head] = append(all, edge), append(edges[edge.Head], edge)
	}
	if sample == 0 {
		sample = len(all)
	}
	for _, i := range slices.Sorted(shuffle.Sample(shuffle.Random(seed), len(all), sample)) {
		x.cases = append(x.cases, all[i])
	}
	x.Ask = func(c graph.Triple) search.Query {
		others := slices.DeleteFunc(slices.Clone(edges[c.Head]), func(t graph.Triple) bool { return t == c })
		return search.Query{Entity: c.Head, Relation: c.Relation, Given: others[:min(shots, len(others))]}
	}
	x.rule += fmt.Sprintf(" Each query is about an unseen entity, given %d of its other facts.", shots)
}
