package formats

import (
	"context"
	"maps"
	"slices"

	"kith/internal/formats/rdf"
	"kith/internal/formats/source"
	"kith/internal/formats/table"
)

// Row is a fact or a query, as a file gives it. A part that is empty or "?" is empty here.
type Row struct {
	Head, Relation, Tail string
	Line                 int
}

// ReadRows calls take for each row of a table of facts or queries, or for each fact of an RDF file.
// It returns warnings of what it guessed or left out.
func ReadRows(ctx context.Context, path string, options Options, take func(Row) error) (warnings []string, err error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	r, skipped := &reader{ctx: ctx, options: options}, skips{}
	err = r.open(input{path: path}, skipped, func(t *table.Table) error { return r.readRows(t, take) }, func(lines *source.Lines, syntax rdf.Syntax) error {
		f := rdfFile{blankPrefix: "_:"}
		return rdf.Parse(lines, syntax, func(t *rdf.Triple) error {
			if t.Object.Kind == rdf.Literal {
				skipped.add("triples whose object is a literal", lines.Number)
				return nil
			}
			return take(Row{string(f.appendID(nil, t.Subject)), string(t.Predicate.Value), string(f.appendID(nil, t.Object)), lines.Number})
		})
	})
	for _, reason := range slices.Sorted(maps.Keys(skipped)) {
		r.warn("%s: skipped %s: %d, from line %d", path, reason, skipped[reason].count, skipped[reason].first)
	}
	return r.report.Warnings, err
}

func (r *reader) readRows(t *table.Table, take func(Row) error) error {
	if len(t.Sample) == 0 {
		r.warn("%s has no rows", t.Name)
		return nil
	}
	columns := parseHeader(t.Header)
	l := r.options.match(columns, head, tail)
	// A table of queries may name two columns and leave the third out.
	if named := slices.DeleteFunc(slices.Clone(l[:tail+1]), func(i int) bool { return i < 0 }); len(named) != 2 || r.options.HeadColumn+r.options.RelationColumn+r.options.TailColumn != "" {
		var err error
		if l, err = r.factLayout(t, columns); err != nil {
			return err
		}
	}
	parts := []*ids{newIDs(columns, l[head]), newIDs(columns, l[relation]), newIDs(columns, l[tail])}
	part := func(r role) string {
		if string(t.Cell(l[r])) == "?" {
			return ""
		}
		return string(parts[r].of(t))
	}
	for t.Next() {
		if err := take(Row{part(head), part(relation), part(tail), t.Line}); err != nil {
			return err
		}
	}
	return t.Err()
}
