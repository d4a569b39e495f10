package kith

import (
	"math"
	"slices"
	"testing"

	"kith/internal/graph"
	"kith/internal/graph/graphtest"
	"kith/internal/model"
	"kith/internal/tensor"
	"kith/internal/tensor/cpu"
	"kith/internal/tensor/tensortest"
)

func TestEachEchoReachesItsOwnKind(t *testing.T) {
	facts := []string{"s likes tea", "sharer likes tea", "sharer likes cake", "twin likes jam", "mate near far"}
	for _, filler := range []string{"a", "b", "c"} { // so that two bearers of a stem are few
		facts = append(facts, filler+" near "+filler+filler)
	}
	g := graphtest.New(t, facts, []string{"a near b"}, nil, "s=Painter", "twin=paintings", "tea=Tea|hot drink", "mate=Mate|drinks")
	p := tensortest.Must(newModel(t, g, g.Entities(), g.Entities()).predictor(model.Reading{Graph: g, Device: cpu.New(1)}, both))
	heard := func(hidden ...graph.Triple) (names [echoes][]string) {
		c := &reading{edges: g.Edges(0)}
		for _, fact := range hidden {
			c.hide(g, fact)
		}
		for i, echo := range p.echo(p.newWalker().(*walker), c, 0) {
			for place, loudness := range echo {
				if loudness > 0 {
					names[i] = append(names[i], g.EntityID(p.index.Order[place]))
				}
			}
			slices.Sort(names[i])
		}
		return names
	}
	same := func(got, want [echoes][]string) {
		if !slices.EqualFunc(got[:], want[:], slices.Equal) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	byText := [echoes][]string{ofText: {"s", "twin"}, ofTextPeers: {"jam"}}
	same(heard(graph.Triple{Tail: 1}), byText)
	byText[ofSharers], byText[ofNeighbours], byText[ofAnswers] = []string{"cake", "tea"}, []string{"s", "sharer"}, []string{"mate", "tea"}
	same(heard(), byText)
}

func TestAStepSamplesEvenlyWithinItsBounds(t *testing.T) {
	const n = 100_000
	w, all, departures := walker{chances: make([]float32, n)}, tensor.Range(0, n), 0
	stops := w.step([]stop{{0, 1}}, func(int32) []int32 { return all })
	stops = w.step(stops, func(at int32) []int32 { departures++; return all[at/(n/4):][:1] })
	if len(stops) != 4 || departures > mostDepartures {
		t.Fatalf("%d departures led to %v", departures, stops)
	}
	for _, s := range stops {
		if math.Abs(float64(s.chance)-0.25) > 0.03 {
			t.Errorf("the quarters have the chances %v", stops)
		}
	}
}
