package kith

import (
	"slices"

	"kith/internal/model"
	"kith/internal/tensor"
)

// Inherit implements model.Model. Both models have one tokenizer and width.
func (m *Model) Inherit(from model.Model, l model.Lineage) {
	old := from.(*Model)
	byRelation := []*tensor.Weight{m.tokens, m.gate, m.shift, m.asked, m.hops}
	for i, w := range m.networkWeights {
		if !slices.Contains(byRelation, w) {
			copy(w.Data, old.networkWeights[i].Data)
		}
	}
	// rows copies n rows, from where each model keeps them.
	rows := func(to, from *tensor.Weight, at, was int32, n int) {
		copy(to.Data[int(at)*to.Cols:][:n*to.Cols], from.Data[int(was)*to.Cols:])
	}
	rows(m.tokens, old.tokens, 0, 0, int(m.ownRow(0)))
	rows(m.gate, old.gate, 0, 0, textRoles)
	rows(m.shift, old.shift, 0, 0, textRoles)
	rows(m.asked, old.asked, int32(m.roles()), int32(old.roles()), levels)
	rows(m.hops, old.hops, 0, 0, tallies+strengths)
	role := func(at, was int32) {
		rows(m.tokens, old.tokens, m.signatureRow(at, 0), old.signatureRow(was, 0), tallies)
		rows(m.gate, old.gate, textRoles+at, textRoles+was, 1)
		rows(m.shift, old.shift, textRoles+at, textRoles+was, 1)
		rows(m.asked, old.asked, at, was, 1)
		for hop := range mostHops {
			rows(m.hops, old.hops, m.hopRow(hop, at), old.hopRow(hop, was), 1)
		}
	}
	for way := range int32(firstRelationRole) {
		role(way, way)
	}
	for r := range int32(m.Relations) {
		if was := l.Relation(r); was >= 0 {
			role(m.role(r), old.role(was))
		}
	}

	oldPlace := func(place int32) int32 {
		if e := l.Entity(m.index.Order[place]); e >= 0 {
			return old.index.Places[e]
		}
		return -1
	}
	for place := range int32(m.Whole) {
		if was := oldPlace(place); was >= 0 && int(was) < old.Whole {
			rows(m.tokens, old.tokens, m.ownRow(place), old.ownRow(was), 1)
		}
	}
	if m.memory != nil {
		m.memory.Inherit(old.memory, model.Lineage{Entity: oldPlace, Relation: l.Relation})
	}
}
