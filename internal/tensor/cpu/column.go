package cpu

import (
	"math"

	"kith/internal/tensor"
)

// gatherColumn is gather for rows of one number, which are not worth the call of a kernel.
func (t *tape) gatherColumn(y []float32, add bool, x []float32, lists *tensor.Lists) {
	t.spans(lists.Len(), listCost(lists, 1), func(_ *scratch, first, last int) {
		for i := first; i < last; i++ {
			sum := float32(0)
			for k, end := lists.Span(i); k < end; k++ {
				sum += lists.Scale(k) * x[lists.Items[k]]
			}
			if add {
				sum += y[i]
			}
			y[i] = sum
		}
	})
}

// scatterColumn is scatter for such rows. Lists that are near each other mostly name rows that are,
// so a task serves a range of rows, and reads only the blocks of lists that reach into it.
func (t *tape) scatterColumn(grad, values []float32, lists *tensor.Lists) {
	const block = 1024
	type reach struct{ least, most int32 }
	reaches := make([]reach, (lists.Len()+block-1)/block)
	t.rows(len(reaches), block, func(b int) {
		start, _ := lists.Span(b * block)
		_, end := lists.Span(min(lists.Len(), (b+1)*block) - 1)
		r := reach{math.MaxInt32, -1}
		for _, row := range lists.Items[start:end] {
			r = reach{min(r.least, row), max(r.most, row)}
		}
		reaches[b] = r
	})
	tasks := min(t.size(), 1+len(lists.Items)/grain)
	t.each(tasks, func(_ *scratch, task int) {
		low, high := int32(len(grad)*task/tasks), int32(len(grad)*(task+1)/tasks)
		for b, r := range reaches {
			if r.most < low || r.least >= high {
				continue
			}
			for i, last := b*block, min(lists.Len(), (b+1)*block); i < last; i++ {
				for k, end := lists.Span(i); k < end; k++ {
					if row := lists.Items[k]; low <= row && row < high {
						grad[row] += lists.Scale(k) * values[i]
					}
				}
			}
		}
	})
}
