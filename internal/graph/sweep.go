package graph

import (
	"context"
	"iter"
	"runtime"
	"slices"
	"sort"

	"kith/internal/parallel"
)

// link is an edge that sorts as a number: its relation above its end.
type link uint64

func newLink(relation, end int32) link { return link(relation)<<32 | link(end) }
func (l link) relation() int32         { return int32(l >> 32) }
func (l link) end() int32              { return int32(l) }

// sweepLinks is how many edges are sorted at once, in 2 GiB. Larger graphs take several passes.
const sweepLinks = 256 << 20

// sorter turns a log of facts into each entity's edges.
type sorter struct {
	ctx       context.Context
	facts     *spill
	relations int32
	counts    []int64 // Edges by entity, with duplicates.
	capacity  int64

	// The latest pass, over the entities from first on. A graph that needs only one is sorted only once.
	first int
	ends  []int64 // By entity. Each has room in links for its duplicates too.
	links []link
}

func newSorter(ctx context.Context, b *Builder) *sorter {
	s := &sorter{ctx: ctx, facts: &b.facts, relations: int32(b.Relations()), counts: make([]int64, b.Entities()), capacity: b.sortAtOnce}
	for chunk := range chunks[Triple](ctx, s.facts) {
		for _, t := range chunk {
			s.counts[t.Head]++
			s.counts[t.Tail]++
		}
	}
	return s
}

// sweep yields each entity in turn with its sorted, distinct edges. Only the last sweep may change them.
func (s *sorter) sweep() iter.Seq2[int32, []link] {
	return func(yield func(int32, []link) bool) {
		for first := 0; first < len(s.counts); first += len(s.ends) {
			if first != s.first || s.ends == nil {
				s.pass(first)
			}
			if s.facts.err != nil || s.ctx.Err() != nil {
				return
			}
			start := int64(0)
			for i, end := range s.ends {
				if !yield(int32(first+i), s.links[start:end]) {
					return
				}
				start += s.counts[first+i]
			}
		}
	}
}

// pass sorts the edges of as many entities as fit, from first on.
func (s *sorter) pass(first int) {
	total := int64(0)
	s.first, s.ends = first, s.ends[:0]
	for _, count := range s.counts[first:] {
		if total > 0 && total+count > s.capacity {
			break
		}
		s.ends, total = append(s.ends, total), total+count
	}
	if int64(len(s.links)) < total {
		s.links = make([]link, total+total/64) // With room for a slightly larger pass.
	}
	// Each core reads all facts, and places the edges of its own share of the entities.
	cores := int64(runtime.GOMAXPROCS(0))
	shares := make([]int, cores+1)
	for i := range shares {
		shares[i] = sort.Search(len(s.ends), func(e int) bool { return s.ends[e]*cores >= total*int64(i) })
	}
	for facts := range chunks[Triple](s.ctx, s.facts) {
		parallel.For(int(cores), 1, func(i int) { s.place(facts, int32(first+shares[i]), s.ends[shares[i]:shares[i+1]]) })
	}
	if s.facts.err != nil || s.ctx.Err() != nil {
		return
	}
	parallel.For(len(s.ends), 64, func(i int) {
		start := s.ends[i] - s.counts[first+i]
		links := s.links[start:s.ends[i]]
		parallel.Sort(links)
		s.ends[i] = start + int64(len(slices.Compact(links)))
	})
}

// place puts the edges of entity first+i at links[next[i]:], and advances next[i] past them.
// It picks them out first, with no branch, so that many cache misses can then be under way at once.
func (s *sorter) place(facts []Triple, first int32, next []int64) {
	var owners [512]int32
	var links [len(owners)]link
	for part := range slices.Chunk(facts, len(owners)/2) {
		n := 0
		pick := func(e int32, l link) {
			owners[n], links[n] = e-first, l
			n += int(uint64(int64(uint32(e-first))-int64(len(next))) >> 63) // 1 if it is in the share.
		}
		for _, t := range part {
			pick(t.Head, newLink(t.Relation, t.Tail))
			pick(t.Tail, newLink(t.Relation+s.relations, t.Head))
		}
		for i, owner := range owners[:n] {
			s.links[next[owner]] = links[i]
			next[owner]++
		}
	}
}
