package formats

import (
	"fmt"
	"slices"

	"kith/internal/formats/table"
)

// factLayout takes the columns from the options, the header or their order. Where unsure it fails or warns.
func (r *reader) factLayout(t *table.Table, columns []column) (layout, error) {
	l := r.options.match(columns, head, tail)
	if i := l[relation]; i >= 0 && i < len(t.Sample[0]) && r.options.RelationColumn == "" && isGephiDirection(t.Sample[0][i]) {
		l[relation] = slices.IndexFunc(columns, func(c column) bool { return c.key == "label" })
	}
	inOrder := t.Width() == 3
	for role := head; role <= tail; role++ {
		if n := r.options.number(role); n >= 0 && (l[role] < 0 || columns[l[role]].text != r.options.column(role)) {
			l[role] = n
		}
		if chosen := r.options.column(role); chosen != "" && (l[role] < 0 || l[role] >= t.Width()) {
			return l, fmt.Errorf("%s has no column %q for --%s-column: it starts with %s", t.Name, chosen, role, firstRow(t))
		}
		inOrder = inOrder && (l[role] < 0 || l[role] == int(role) || r.options.column(role) != "")
	}
	if l[head] >= 0 && l[tail] >= 0 && l[relation] < 0 && columns != nil && columns[l[head]].isMarked() {
		return l, nil
	}
	guessed := false
	for role := head; role <= tail; role++ {
		if l[role] < 0 && inOrder {
			l[role], guessed = slices.IndexFunc([]int{0, 1, 2}, func(i int) bool { return !slices.Contains(l[:], i) }), true
		}
		switch i := l[role]; {
		case i < 0:
			return l, fmt.Errorf("%s: cannot tell which column holds the %s, as it starts with %s: name or number it with --%s-column", t.Name, role, firstRow(t), role)
		case slices.Index(l[:], i) != int(role):
			return l, fmt.Errorf("%s: column %d cannot be the %s too", t.Name, i+1, role)
		case t.Header != nil && r.options.number(role) < 0 && slices.ContainsFunc(columns[i+1:], func(c column) bool { return c.text == columns[i].text }):
			return l, fmt.Errorf("%s has two columns called %q: number the right one with --%s-column", t.Name, columns[i].text, role)
		}
	}
	likelier := -1
	if t.Header == nil && r.options.RelationColumn == "" {
		likelier = likelierRelations(t.Sample, l)
	}
	switch {
	case t.Header != nil && guessed && r.options.Header == "":
		r.warn("%s: its columns were taken in order%s", t.Name, describe(t, l))
	case likelier >= 0:
		r.warn("%s has no header, and was read as head, relation and tail in order, but column %[2]d looks more like the relations: if so, pass --relation-column %[2]d",
			t.Name, likelier+1)
	case t.Header == nil && r.options.Header == "" && startsOddly(t.Sample, l):
		r.warn("%s: %s was read as a fact; if it is a header, pass --header yes", t.Name, firstRow(t))
	}
	return l, nil
}

// isGephiDirection spots the column "Type" of Gephi's edges, which holds no relation.
func isGephiDirection(cell string) bool { return cell == "Directed" || cell == "Undirected" }

// startsOddly reports whether no value of the first row comes again, although relations mostly do.
func startsOddly(sample [][]string, l layout) bool {
	relations := map[string]bool{}
	for _, row := range sample[1:] {
		if slices.ContainsFunc(l[:tail+1], func(i int) bool { return i >= min(len(row), len(sample[0])) || slices.Contains(sample[0], row[i]) }) {
			return false
		}
		relations[row[l[relation]]] = true
	}
	return len(relations) > 0 && 3*len(relations) <= 2*(len(sample)-1)
}

// likelierRelations returns a column that looks more like the relations than the one taken for them, or -1.
// It has fewer values, all its own, while the other two have some in common, as heads and tails do.
func likelierRelations(sample [][]string, l layout) int {
	values := func(r role) map[string]bool {
		set := map[string]bool{}
		for _, row := range sample {
			if l[r] < len(row) && row[l[r]] != "" {
				set[row[l[r]]] = true
			}
		}
		return set
	}
	common := func(a, b map[string]bool) (n int) {
		for value := range a {
			if b[value] {
				n++
			}
		}
		return n
	}
	for _, r := range []role{head, tail} {
		rival, taken, other := values(r), values(relation), values(head+tail-r)
		if len(rival) < len(taken) && common(rival, taken)+common(rival, other) == 0 && common(taken, other) > 1 {
			return l[r]
		}
	}
	return -1
}
