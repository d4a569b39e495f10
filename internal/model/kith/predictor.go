package kith

import (
	"math"
	"slices"
	"sync"

	"kith/internal/kernel"
	"kith/internal/model"
	"kith/internal/search"
	"kith/internal/shuffle"
	"kith/internal/tensor"
	"kith/internal/trie"
)

// parts says which of a model's two parts answer.
type parts int

const (
	networkAlone parts = iota
	memoryAlone
	both
)

type predictor struct {
	*Model
	model.Reading
	parts    parts
	root     tensor.Matrix // the vectors of its children
	leanings sync.Map      // by relation
	walkers  sync.Pool
}

// Predictor implements model.Model.
func (m *Model) Predictor(r model.Reading) (search.Model, error) {
	if r.WithoutMemory {
		return m.predictor(r, networkAlone)
	}
	return m.predictor(r, both)
}

func (m *Model) predictor(r model.Reading, parts parts) (*predictor, error) {
	if r.Graph.Entities() > len(m.index.names) {
		grown := *m
		grown.index, m = m.index.withGuests(r.Graph, m.tokenizer, int32(m.Whole)+m.ownRow(0)), &grown
	}
	p := &predictor{Model: m, Reading: r, parts: parts}
	if p.walkers.New = p.newWalker; parts == memoryAlone {
		return p, nil
	}
	lists := (&composer{Model: m, graph: r.Graph}).rootLists()
	root, err := r.Device.Run(func(o tensor.Ops) []tensor.Tensor { return []tensor.Tensor{o.Gather(o.Weight(m.tokens), lists)} })
	if err != nil {
		return nil, err
	}
	p.root = root[0]
	return p, nil
}

func (p *predictor) Trie() *trie.Trie { return p.index.Trie }

// Batch is large enough to repay laying out the memory and the root for a product, while their logits fit.
func (p *predictor) Batch() int {
	return max(1, min(1024, p.Device.Capacity()/max(1<<19, 8*p.Memory.Entities)))
}

type decoder struct {
	*predictor
	queries  []search.Query
	contexts []*reading
	known    [][]int32                    // the answers that are out of the running
	recalled [][]float32                  // the memory's logit for each place that it covers; nil where it has none
	use      func(search.Prefix, options) // mixes them, or in fitting notes them
	scratch  kernel.Buffer
}

func (p *predictor) Begin(queries []search.Query) (search.Decoder, error) {
	n := len(queries)
	d := &decoder{predictor: p, queries: queries, contexts: make([]*reading, n), known: make([][]int32, n), recalled: make([][]float32, n)}
	d.use = func(_ search.Prefix, o options) { d.mix(o) }
	r := reader{Model: p.Model, graph: p.Graph}
	for i, q := range queries {
		if i > 0 && q.Entity == queries[i-1].Entity && slices.Equal(q.Hidden, queries[i-1].Hidden) && slices.Equal(q.Given, queries[i-1].Given) {
			d.contexts[i] = d.contexts[i-1]
		} else {
			d.contexts[i] = d.read(&r, q)
		}
		if !p.KeepKnown {
			d.known[i] = d.contexts[i].known(q.Relation)
		}
	}
	if p.parts == networkAlone {
		return d, nil
	}
	return d, d.recall()
}

func (d *decoder) read(r *reader, q search.Query) *reading {
	c := &reading{subject: q.Entity, edges: q.Edges(d.Graph)}
	for _, fact := range q.Hidden {
		c.hide(d.Graph, fact)
	}
	if d.parts != memoryAlone {
		r.read(c, shuffle.Random(d.Seed, uint64(q.Entity)))
	}
	return c
}

// recall asks the memory about the queries whose entities it covers.
func (d *decoder) recall() error {
	var asked []int
	var heads, relations []int32
	for i, q := range d.queries {
		if place := d.index.Places[q.Entity]; int(place) < d.Memory.Entities && d.Graph.Seen(q.Entity) {
			asked, heads, relations = append(asked, i), append(heads, place), append(relations, q.Relation)
		}
	}
	if len(asked) == 0 {
		return nil
	}
	logits, err := d.Device.Run(func(o tensor.Ops) []tensor.Tensor {
		if d.memory == nil { // The blend still has its other features to weigh.
			return []tensor.Tensor{o.Input(tensor.NewMatrix(len(asked), d.Memory.Entities))}
		}
		return []tensor.Tensor{d.memory.Logits(o, heads, relations)}
	})
	if err != nil {
		return err
	}
	for row, i := range asked {
		d.recalled[i] = logits[0].Row(row)
		for _, e := range d.known[i] {
			if place := int(d.index.Places[e]); place < d.Memory.Entities {
				d.recalled[i][place] = barred
			}
		}
	}
	return nil
}

func (d *decoder) Reads(query int, entity int32) bool {
	return slices.ContainsFunc(d.contexts[query].paths, func(p path) bool { return p.end == entity })
}

func (d *decoder) Expand(prefixes []search.Prefix) ([][]float32, error) {
	children, err := d.decode(prefixes)
	if err != nil {
		return nil, err
	}
	var w *walker
	if d.Echoes && d.parts == both {
		w = d.walkers.Get().(*walker)
		defer d.walkers.Put(w)
	}
	for i, prefix := range prefixes {
		if d.recalled[prefix.Query] == nil {
			continue
		}
		if o := d.options(prefix, children[i], w); len(o.network) > 0 {
			d.use(prefix, o)
		}
	}
	return children, nil
}

// decode returns the network's log-probabilities for the children of each prefix.
func (d *decoder) decode(prefixes []search.Prefix) ([][]float32, error) {
	children := make([][]float32, len(prefixes))
	count := func(prefix search.Prefix) int {
		first, end := d.index.Children(prefix.Node)
		return int(end - first)
	}
	if d.parts == memoryAlone {
		for i, prefix := range prefixes {
			children[i] = slices.Repeat([]float32{-float32(math.Log(float64(count(prefix))))}, count(prefix))
		}
		return children, nil
	}
	b := newBuilder(composer{Model: d.Model, graph: d.Graph})
	for _, prefix := range prefixes {
		if c := d.contexts[prefix.Query]; c != b.context {
			if len(c.hidden) > 0 || b.hidden != nil { // Vectors depend on what is hidden.
				b.hidden, b.entityVectors = map[int32][]int32{}, map[int32]int32{}
				b.hide(c)
			}
			b.begin(c)
		}
		b.row(d.queries[prefix.Query].Relation, prefix.Node, d.known[prefix.Query], nil)
	}
	results, err := d.Device.Run(func(o tensor.Ops) []tensor.Tensor { return []tensor.Tensor{d.forward(o, &b.batch, o.Input(d.root))} })
	if err != nil {
		return nil, err
	}
	scores := results[0].Data
	for _, row := range slices.Concat(b.root.rows, b.inner.rows) {
		n := count(prefixes[row])
		children[row], scores = scores[:n], scores[n:]
	}
	return children, nil
}
