package kith

import (
	"context"
	"slices"

	"kith/internal/graph"
	"kith/internal/kernel"
	"kith/internal/logit"
	"kith/internal/model"
	"kith/internal/parallel"
	"kith/internal/rank"
	"kith/internal/search"
)

// How hard the blend of all relations is held to the prior, and that of one relation to that of all.
const sharedPull, ownPull = 2, 20

// fitBlend weighs the features so as to make some validation answers likeliest: first for all
// relations together, then for each as far as its own answers warrant.
func (m *Model) fitBlend(ctx context.Context, t model.Training, cases []graph.Triple) error {
	p, err := m.predictor(t.Reading, both)
	if err != nil {
		return err
	}
	choices := make([][]logit.Choice, len(cases))
	err = search.Each(ctx, p, rank.Queries(cases), t.Threads, func(s *search.Search, start, end int) error {
		d, answers := s.Decoder.(*decoder), make([]int32, end-start)
		for i, c := range cases[start:end] {
			answers[i] = c.Tail
		}
		d.use = func(prefix search.Prefix, o options) {
			first, _ := m.index.Children(prefix.Node)
			if right := int(m.index.Toward(prefix.Node, answers[prefix.Query]) - first); right < len(o.network) {
				choices[start+prefix.Query] = append(choices[start+prefix.Query], d.choice(o, right))
			}
		}
		_, err := s.Scores(answers)
		return err
	})
	if err != nil {
		return err
	}
	shared, byRelation := logit.Fit(slices.Concat(choices...), prior[:m.features()], sharedPull), make([][]logit.Choice, m.Relations)
	for i, c := range cases {
		byRelation[c.Relation] = append(byRelation[c.Relation], choices[i]...)
	}
	parallel.For(m.Relations, 1, func(r int) {
		weights := logit.Fit(byRelation[r], shared, ownPull)
		// The bar on known answers passes through the network, and must not turn into a vote for them.
		weights[fromNetwork] = max(0.05, weights[fromNetwork])
		for k, weight := range weights {
			m.blend.Row(r)[k] = float32(weight - prior[k])
		}
	})
	return nil
}

// choice stands the right option against a sample of the others, in which each is as likely to be
// as the two parts think it, and counts for as many as it stands for.
func (d *decoder) choice(o options, right int) (c logit.Choice) {
	const rivals = 48
	add := func(child int, count float32) {
		var f [features]float32
		if child < o.whole {
			f = d.standing(o.relation, child)
			for i, echo := range o.echoes {
				f[firstEcho+i] = echo[child]
			}
		}
		if _, found := slices.BinarySearch(o.neighbours, int32(child)); found {
			f[isNeighbour] = 1
		}
		f[fromNetwork], f[fromMemory], f[fromFamiliar] = o.network[child], o.memory[child], o.memory[child]*o.familiarity
		c.Features, c.Counts = append(c.Features, f[:d.features()]...), append(c.Counts, count)
	}
	add(right, 1)
	chances := make([]float32, len(o.network))
	for _, part := range [][]float32{o.network, o.memory} {
		shares := slices.Clone(part)
		kernel.ExpSum(shares, d.logSumExp(part))
		kernel.AddScaled(chances, shares, rivals/2)
	}
	due := float32(0.5)
	for child, chance := range chances {
		if chance = min(1, chance); child != right {
			if due += chance; due >= 1 {
				due--
				add(child, 1/chance)
			}
		}
	}
	return c
}
