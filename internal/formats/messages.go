package formats

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kith/internal/formats/table"
)

// skipColumns reports the columns that hold something, but are not among those used.
func (r *reader) skipColumns(t *table.Table, used []int) {
	var unused []string
	for i := range t.Width() {
		isFilled := func(row []string) bool { return i < len(row) && row[i] != "" }
		if !slices.Contains(used, i) && (t.Header != nil && t.Header[i] != "" || slices.ContainsFunc(t.Sample, isFilled)) {
			unused = append(unused, title(t, i))
		}
	}
	r.builder.Skip(fmt.Sprintf("columns with no use (%s: %s)", t.Name, titles(unused)), int64(len(unused)))
}

func title(t *table.Table, column int) string {
	if t.Header != nil && t.Header[column] != "" {
		return t.Header[column]
	}
	return fmt.Sprint("column ", column+1)
}

// describe says which column had which role, where a header named them.
func describe(t *table.Table, l layout) string {
	var parts []string
	for r, column := range l {
		if column >= 0 && t.Header != nil && !strings.EqualFold(t.Header[column], role(r).String()) {
			parts = append(parts, fmt.Sprintf("%s from %q", role(r), title(t, column)))
		}
	}
	if parts == nil {
		return ""
	}
	return ": " + strings.Join(parts, ", ")
}

func firstRow(t *table.Table) string {
	if t.Header != nil {
		return titles(t.Header)
	}
	return titles(t.Sample[0])
}

func texts(row [][]byte) (cells []string) {
	for _, cell := range row {
		cells = append(cells, string(cell))
	}
	return cells
}

func fields(n int) string {
	if n == 1 {
		return "1 field"
	}
	return fmt.Sprint(n, " fields")
}

// titles lists columns for a message.
func titles(cells []string) string {
	var quoted []string
	for _, cell := range cells[:min(len(cells), 12)] {
		if runes := []rune(cell); len(runes) > 30 {
			cell = string(runes[:30]) + "…"
		}
		quoted = append(quoted, strconv.Quote(cell))
	}
	if len(cells) > len(quoted) {
		quoted = append(quoted, "…")
	}
	return strings.Join(quoted, ", ")
}
