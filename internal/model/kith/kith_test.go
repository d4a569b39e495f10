package kith

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"kith/internal/graph"
	"kith/internal/graph/graphtest"
	"kith/internal/model"
	"kith/internal/search"
	"kith/internal/shuffle"
	"kith/internal/store"
	"kith/internal/tensor/cpu"
	"kith/internal/tensor/tensortest"
	"kith/internal/text"
)

// newModel returns a model of random weights in which only so many entities are whole.
func newModel(t *testing.T, g *graph.Graph, whole, remembered int) *Model {
	var names []string
	for e := range int32(g.Entities()) {
		names = append(names, g.EntityName(e))
	}
	tokenizer := text.Train(slices.Values(names), text.TrainOptions{Size: 300, FoldCase: true})
	s := Choose(g, 16, 1e6)
	s.Whole, s.Memory.Entities, s.Pieces, s.Descriptions = whole, remembered, tokenizer.Size(), true
	path := filepath.Join(t.TempDir(), "index")
	w := tensortest.Must(store.Create(path, "index", 1))
	WriteIndex(w, g, tokenizer, s)
	tensortest.Must(0, w.Commit())
	file := tensortest.Must(store.Open(path, "index", 1))
	t.Cleanup(func() { file.Close() })
	m := tensortest.Must(New(s, tokenizer, file))
	for _, w := range m.memory.Weights() {
		w.Deviation = 0.3
	}
	m.blend.Deviation = 0.05
	m.weights.Randomise(1)
	return m
}

func begin(m *Model, r model.Reading, queries ...search.Query) *search.Search {
	r.Device = cpu.New(2)
	return tensortest.Must(search.Begin(tensortest.Must(m.Predictor(r)), queries))
}

// scoreAll scores every entity as the answer to a query, one at a time.
func scoreAll(m *Model, r model.Reading, q search.Query) []float32 {
	answers := make([]int32, r.Graph.Entities())
	for e := range answers {
		answers[e] = int32(e)
	}
	return tensortest.Must(begin(m, r, slices.Repeat([]search.Query{q}, len(answers))...).Scores(answers))
}

func TestEntitiesShareOneProbabilityAndSearchFindsTheBest(t *testing.T) {
	g := graphtest.Random(t, 1, 150, 3, 900)
	guest := int32(g.Entities())
	view := g.With([]graph.NewEntity{{ID: "guest"}}, []graph.Triple{{Head: guest, Tail: 3}})
	for _, sizes := range [][2]int{{g.Entities(), g.Entities()}, {20, g.Entities()}, {20, 20}} {
		m, r := newModel(t, g, sizes[0], sizes[1]), model.Reading{Graph: view, KeepKnown: true}
		for _, q := range []search.Query{{Entity: m.index.Order[0]}, {Entity: m.index.Order[40], Relation: 4}, {Entity: guest, Relation: 1}} {
			scores, total := scoreAll(m, r, q), 0.0
			for _, score := range scores {
				total += math.Exp(float64(score))
			}
			top := tensortest.Must(begin(m, r, q).Top(10, []search.Filter{{}}, 1000))[0]
			var found []float32
			for _, a := range slices.Backward(top.Answers) {
				found = append(found, a.Score)
			}
			if math.Abs(total-1) > 1e-4 || !top.Exact {
				t.Errorf("sizes %v: the probabilities sum to %v; exact: %v", sizes, total, top.Exact)
			}
			tensortest.Near(t, "top scores", found, slices.Sorted(slices.Values(scores))[len(scores)-10:], 1e-5)
		}
	}
}

// A fact that is hidden must be as good as absent: from facts, paths, peers, tallies and signatures.
func TestAHiddenFactLeavesNoTrace(t *testing.T) {
	base := graphtest.Random(t, 2, 30, 3, 70)
	m, random := newModel(t, base, 8, 8), shuffle.Random(1)
	for range 60 {
		fact := graph.Triple{Head: random.Int32N(8), Relation: random.Int32N(3), Tail: random.Int32N(int32(base.Entities()))}
		if base.Edges(fact.Head).Has(fact.Relation, fact.Tail) {
			continue
		}
		// read gives, for a row at the root, each path's end and kind with its end's tally.
		read := func(g *graph.Graph) (trace []string) {
			c := &reading{subject: fact.Head, edges: g.Edges(fact.Head)}
			c.hide(g, fact)
			b := newBuilder(composer{Model: m, graph: g, hidden: map[int32][]int32{}})
			b.hide(c)
			(&reader{Model: m, graph: g}).read(c, shuffle.Random(0))
			b.begin(c)
			for _, e := range []int32{fact.Head, fact.Tail} {
				v := b.entity(e)
				trace = append(trace, fmt.Sprint("vector ", b.vectors.List(int(v))))
			}
			for _, p := range slices.Concat(c.paths, m.appendPeerPaths(nil, g, c, fact.Relation)) {
				if p.end == fact.Tail && p.hops < 1<<(2*hopBits) {
					trace = append(trace, fmt.Sprint("path ", p.hops, b.answered(fact.Relation, p.end)))
				}
			}
			for _, f := range c.facts {
				trace = append(trace, fmt.Sprint("fact ", f))
			}
			slices.Sort(trace)
			return append(trace, fmt.Sprint("known ", c.known(fact.Relation)))
		}
		if hidden, absent := read(base.With(nil, []graph.Triple{fact})), read(base); !slices.Equal(hidden, absent) {
			t.Fatalf("with %v hidden the model reads\n%q\nand without it\n%q", fact, hidden, absent)
		}
	}
}

func TestHeldOutFactsChangeNoScore(t *testing.T) {
	g := graphtest.Random(t, 3, 60, 3, 500)
	m := newModel(t, g, 10, g.Entities())
	for _, fact := range g.Triples(graph.Test)[:5] {
		q := search.Query{Entity: fact.Head, Relation: fact.Relation}
		if !slices.Equal(scoreAll(m, model.Reading{Graph: g}, q), scoreAll(m, model.Reading{Graph: g.WithHeldOut(nil, nil)}, q)) {
			t.Errorf("the scores for %v depend on the held-out facts", fact)
		}
	}
}

func TestEachEdgeIsATargetOnceAnEpoch(t *testing.T) {
	g := graphtest.Random(t, 4, 40, 2, 900)
	targets := map[graph.Triple]int{}
	for i := range g.EdgeCount() {
		if c := visit(g, 7, g.Edge(i)); c != nil {
			for _, h := range c.hidden {
				targets[graph.Triple{Head: c.subject, Relation: h.relation, Tail: h.end}]++
			}
		}
	}
	for i := range g.EdgeCount() {
		if edge := g.Edge(i); targets[edge] != 1 && (edge.Head != edge.Tail || targets[edge] != 2) { // A loop's two edges go together.
			t.Fatalf("%v was a target %d times", edge, targets[edge])
		}
	}
}

func TestAHubsRareRelationsStayInItsContext(t *testing.T) {
	facts := []string{"hub capital town"}
	for i := range 3000 {
		facts = append(facts, fmt.Sprintf("p%d citizen hub", i))
	}
	g := graphtest.New(t, facts, []string{"p1 capital p2"}, nil)
	c := &reading{subject: 0, edges: g.Edges(0)}
	(&reader{Model: newModel(t, g, 1, 1), graph: g}).read(c, shuffle.Random(0))
	if !slices.Contains(c.facts, edge{0, 1}) || len(c.facts) != contextFacts || len(c.paths) > directPaths+192 {
		t.Errorf("%d paths, and the facts %v", len(c.paths), c.facts)
	}
}

func TestMentions(t *testing.T) {
	g := graphtest.New(t, []string{"a r b", "c r d", "e r f"}, nil, nil,
		"a=Sheep dog|A DOG that herds sheep, as in 北京市", "b=dog", "c=Sheep", "d=sheep-dog", "e=北京", "f=do")
	m := newModel(t, g, 1, 1).index.mentions
	want := []mention{{2, inName, 1}, {3, sameName, 1}, {1, endOfName, 1}, {1, inDescription, 1}, {2, inDescription + 2, 1}, {4, inDescription + 2, 1}}
	if got := m.appendFrom(nil, g, 0); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := m.appendAll(nil, g, 4); !slices.Equal(got, []mention{{0, ways + inDescription + 2, 1}}) {
		t.Errorf("the reverse is %v", got)
	}
}

func TestNamesakesGetOneLeafEach(t *testing.T) {
	var facts, names []string
	for i := range 600 {
		facts, names = append(facts, fmt.Sprintf("e%d r hub", i)), append(names, fmt.Sprintf("e%d=Smith", i))
	}
	g := graphtest.New(t, facts, []string{"e1 r e2"}, nil, names...)
	x := newModel(t, g, 1, 1).index
	for node := range int32(len(x.Tokens)) {
		if first, end := x.Children(node); end-first > digits || x.Leaf(node) && len(x.Entities(node)) != 1 {
			t.Fatalf("node %d has %d children and %d entities", node, end-first, len(x.Entities(node)))
		}
	}
}

func TestParametersStayUnderTheCap(t *testing.T) {
	g := graphtest.Random(t, 5, 30_000, 40, 200_000)
	for _, limit := range []int{1e6, 5e6, 30e6} {
		if got := Choose(g, 128, limit).Parameters(); got > limit {
			t.Errorf("%d parameters exceed %d", got, limit)
		}
	}
}
