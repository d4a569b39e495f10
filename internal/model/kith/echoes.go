package kith

import "math"

// An echo is the chance that a walk of a fixed kind, through facts and the stems of texts, ends at
// a candidate. Unlike the network's paths it passes through hubs, and has nothing to learn but its
// weight in the blend.
const (
	ofSharers    = iota // what those answer who share the subject's answers
	ofNeighbours        // the neighbours of its neighbours
	ofText              // those whose text is like its own
	ofTextPeers         // what those answer
	ofAnswers           // those whose text is like that of its answers
	echoes
)

// A step goes on from so many places, to so many. Past that it takes an even sample.
const mostDepartures, mostArrivals = 256, 4096

// stop is an entity or a stem where a walk may be.
type stop struct {
	at     int32
	chance float32
}

// walker works out echoes. It keeps its scratch memory, and the walks that a subject's queries share.
type walker struct {
	chances          []float32 // zeros, between steps
	reached          []int32
	context          *reading
	neighbours, text []stop
	heard            [echoes][]float32
}

func (p *predictor) newWalker() any {
	w := &walker{chances: make([]float32, max(p.Graph.Entities(), p.index.bearers.Len()))}
	for i := range w.heard {
		w.heard[i] = make([]float32, p.Whole)
	}
	return w
}

// echo returns how loud each echo of a query is at each whole entity, until the walker's next use.
// Like the memory, echoes cannot hide the facts of others than the subject.
func (p *predictor) echo(w *walker, c *reading, relation int32) [][]float32 {
	g, x := p.Graph, &p.index.lexicon
	// along leaves out the subject, whose hidden facts it would take.
	along := func(relation int32) func(int32) []int32 {
		return func(e int32) []int32 {
			if e == c.subject {
				return nil
			}
			return g.Edges(e).Of(relation)
		}
	}
	alike := func(from []stop) []stop { return w.step(w.step(from, x.stems.of), x.bearers.of) }
	subject := []stop{{c.subject, 1}}
	if w.context != c {
		around := func(e int32) []int32 {
			if e == c.subject {
				return c.neighbours()
			}
			return g.Edges(e).Ends
		}
		w.context, w.text, w.neighbours = c, alike(subject), w.step(w.step(subject, around), around)
	}
	answers := w.step(subject, func(int32) []int32 { return c.known(relation) })
	for i, stops := range [echoes][]stop{
		ofSharers:    w.step(w.step(answers, along(g.Reverse(relation))), along(relation)),
		ofNeighbours: w.neighbours,
		ofText:       w.text,
		ofTextPeers:  w.step(w.text, along(relation)),
		ofAnswers:    alike(answers),
	} {
		clear(w.heard[i])
		for _, s := range stops {
			if place := int(p.index.Places[s.at]); place < p.Whole {
				w.heard[i][place] = loudness(s.chance)
			}
		}
	}
	return w.heard[:]
}

// loudness is about log(1 + 2000·chance). A float's bits are near enough to its logarithm.
func loudness(chance float32) float32 {
	return float32(math.Float32bits(1+2000*chance)-127<<23) * (math.Ln2 / (1 << 23))
}

// step moves a walk on to one of the places that next lists, each as likely as the others.
// Walks that find none drop out, and the others share their chance.
func (w *walker) step(from []stop, next func(int32) []int32) []stop {
	total, due := float32(0), float32(0.5)
	for _, s := range from {
		if due += min(1, s.chance*mostDepartures); due < 1 {
			continue
		}
		due--
		ends, chance := next(s.at), max(s.chance, 1.0/mostDepartures)
		if len(ends) == 0 {
			continue
		}
		total += chance
		n := min(len(ends), int(chance*mostArrivals))
		share, i, stride := chance/float32(n), int(s.at)%len(ends), prime%len(ends)
		for range n {
			if w.chances[ends[i]] == 0 {
				w.reached = append(w.reached, ends[i])
			}
			w.chances[ends[i]] += share
			if i += stride; i >= len(ends) {
				i -= len(ends)
			}
		}
	}
	to := make([]stop, len(w.reached))
	for i, at := range w.reached {
		to[i], w.chances[at] = stop{at, w.chances[at] / total}, 0
	}
	w.reached = w.reached[:0]
	return to
}
