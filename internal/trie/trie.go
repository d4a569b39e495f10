// Package trie arranges the entities by their codes: the tokens with which a model writes them.
package trie

import (
	"errors"
	"slices"
	"sort"

	"kith/internal/parallel"
	"kith/internal/store"
)

// Root is the node of the empty prefix.
const Root int32 = 0

// Trie has a node for each prefix of a code. A node's children are consecutive nodes, in the order
// of their tokens, and the entities below a node are consecutive in Order. A leaf holds the entities
// of one code.
type Trie struct {
	Tokens []int32 // the last token of each node's prefix
	Order  []int32 // the entities, by code
	Places []int32 // where each entity stands in Order

	firstChild []int32 // with an end mark
	start, end []int32 // in Order
}

// Build returns the trie of codes. If short, it has no node with one child: a code ends at its
// shortest unique prefix, and tokens that follow by force are left out.
func Build(codes Codes, short bool) *Trie {
	n := len(codes.Starts) - 1
	t := &Trie{Tokens: []int32{0}, Order: make([]int32, n), Places: make([]int32, n), start: []int32{0}, end: []int32{int32(n)}}
	keys := make([]uint64, n) // an entity below its token at the depth in hand
	for e := range keys {
		keys[e] = uint64(e)
	}
	depths := []int32{0}                                               // of the tokens that part each node's entities
	for first := 0; first < len(t.Tokens); first = len(t.firstChild) { // a level at a time
		level := len(t.Tokens) - first
		parallel.For(level, 1+level>>10, func(i int) {
			node := first + i
			depths[node] = codes.part(keys[t.start[node]:t.end[node]], depths[node], short && node > 0)
		})
		for node := first; node < first+level; node++ {
			t.firstChild = append(t.firstChild, int32(len(t.Tokens)))
			for i := t.start[node]; i < t.end[node] && depths[node] != ended; i++ {
				if i == t.start[node] || keys[i]>>32 != keys[i-1]>>32 {
					t.Tokens, depths = append(t.Tokens, int32(keys[i]>>32)), append(depths, depths[node]+1)
					t.start, t.end = append(t.start, i), append(t.end, i)
				}
				t.end[len(t.end)-1]++
			}
		}
	}
	t.firstChild = append(t.firstChild, int32(len(t.Tokens)))
	for place, key := range keys {
		t.Order[place], t.Places[uint32(key)] = int32(uint32(key)), int32(place)
	}
	return t
}

// Flat returns the trie in which entity e has the one token e.
func Flat(entities int) *Trie {
	numbers := make([]int32, entities+2) // from 0 again at the root's first child
	for e := range entities + 1 {
		numbers[e+1] = int32(e)
	}
	order := numbers[1 : entities+1]
	firstChild := slices.Repeat([]int32{int32(entities + 1)}, entities+2)
	firstChild[Root] = 1
	return &Trie{numbers[:entities+1], order, order, firstChild, numbers[:entities+1], append([]int32{int32(entities)}, numbers[2:]...)}
}

// With returns a trie with n more entities, numbered after the others. Each is a child of the root,
// with the tokens from first on, which must exceed those of its other children.
func (t *Trie) With(n int, first int32) *Trie {
	numbers := func(from int32) []int32 {
		list := make([]int32, n)
		for i := range list {
			list[i] = from + int32(i)
		}
		return list
	}
	_, at := t.Children(Root)
	insert := func(array, more []int32) []int32 { return slices.Concat(array[:at], more, array[at:]) }
	old := int32(len(t.Order))
	w := &Trie{
		insert(t.Tokens, numbers(first)), slices.Concat(t.Order, numbers(old)), slices.Concat(t.Places, numbers(old)),
		insert(t.firstChild, slices.Repeat(t.firstChild[at:at+1], n)), insert(t.start, numbers(old)), insert(t.end, numbers(old+1)),
	}
	for node := 1; node < len(w.firstChild); node++ {
		w.firstChild[node] += int32(n)
	}
	w.end[Root] += int32(n)
	return w
}

// Children returns the range of a node's children.
func (t *Trie) Children(node int32) (first, end int32) {
	return t.firstChild[node], t.firstChild[node+1]
}

// Leaf reports whether a node ends a code.
func (t *Trie) Leaf(node int32) bool {
	return t.firstChild[node] == t.firstChild[node+1]
}

// Span returns the range of Order that lies below a node.
func (t *Trie) Span(node int32) (start, end int32) {
	return t.start[node], t.end[node]
}

// Entities returns the entities below a node.
func (t *Trie) Entities(node int32) []int32 {
	return t.Order[t.start[node]:t.end[node]]
}

// Holds reports whether an entity lies below a node.
func (t *Trie) Holds(node, entity int32) bool {
	return t.start[node] <= t.Places[entity] && t.Places[entity] < t.end[node]
}

// Toward returns the child of a node that holds an entity, which must lie below it.
func (t *Trie) Toward(node, entity int32) int32 {
	first, end := t.Children(node)
	place := t.Places[entity]
	if guess := first + place - t.start[node]; guess < end && t.start[guess] == place {
		return guess // Every child before it holds one entity.
	}
	i, _ := slices.BinarySearch(t.end[first:end], place+1)
	return first + int32(i)
}

// Parent returns the parent of a node other than the root.
func (t *Trie) Parent(node int32) int32 {
	return int32(sort.Search(int(node), func(i int) bool { return t.firstChild[i+1] > node }))
}

func (t *Trie) arrays() []*[]int32 {
	return []*[]int32{&t.Tokens, &t.Order, &t.Places, &t.firstChild, &t.start, &t.end}
}

var arrayNames = []string{"trie.tokens", "trie.order", "trie.places", "trie.first-child", "trie.start", "trie.end"}

// Put adds the trie to a file.
func (t *Trie) Put(w *store.Writer) {
	for i, array := range t.arrays() {
		store.Put(w, arrayNames[i], *array)
	}
}

// Get returns the trie in a file. It is valid until the file is closed.
func Get(f *store.File) (*Trie, error) {
	t, errs := new(Trie), make([]error, len(arrayNames))
	for i, array := range t.arrays() {
		*array, errs[i] = store.Get[int32](f, arrayNames[i])
	}
	return t, errors.Join(errs...)
}
