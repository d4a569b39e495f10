package graph

import (
	"cmp"
	"path/filepath"

	"kith/internal/store"
)

// Open maps the graph in the folder dir.
func Open(dir string) (*Graph, error) {
	file, err := store.Open(filepath.Join(dir, FileName), fileKind, fileVersion, "descriptions.bytes")
	if err != nil {
		return nil, err
	}
	l := &loader{file: file}
	g := &Graph{
		file:            file,
		entities:        l.catalogue("entities"),
		relations:       l.catalogue("relations"),
		descriptions:    l.column("descriptions"),
		descriptionRows: load[int32](l, "descriptions.rows"),
		typeNames:       l.column("types.names"),
		typed:           load[int32](l, "types.entities"),
		types:           load[int32](l, "types.types"),
		train:           l.adjacency("train"),
		heldOut:         sparseAdjacency{load[int32](l, "heldout.heads"), l.edges("heldout")},
		questions:       load[Triple](l, "questions"),
	}
	for _, s := range []Split{Valid, Test} {
		g.triples[s], g.pools[s] = load[Triple](l, s.String()), load[PoolFact](l, s.String()+".pool")
	}
	for _, flag := range load[uint32](l, "flags") {
		g.flags |= flag
	}
	if g.SelfSplit() {
		g.whole = l.adjacency("whole")
	}
	if l.err != nil {
		file.Close()
		return nil, l.err
	}
	return g, nil
}

// loader gets arrays from a file and keeps the first error.
type loader struct {
	file *store.File
	err  error
}

func load[T any](l *loader, name string) []T {
	values, err := store.Get[T](l.file, name)
	l.err = cmp.Or(l.err, err)
	return values
}

func (l *loader) column(name string) column {
	return column{load[int64](l, name+".starts"), load[byte](l, name+".bytes")}
}

func (l *loader) catalogue(name string) catalogue {
	return catalogue{
		ids: l.column(name + ".ids"), names: l.column(name + ".names"),
		byID: load[uint64](l, name+".by-id"), byName: load[uint64](l, name+".by-name"),
		commonest: load[int32](l, name+".commonest"),
	}
}

func (l *loader) edges(name string) Edges {
	return Edges{load[uint16](l, name+".relations"), load[int32](l, name+".ends")}
}

func (l *loader) adjacency(name string) adjacency {
	return adjacency{load[int64](l, name+".starts"), l.edges(name)}
}
