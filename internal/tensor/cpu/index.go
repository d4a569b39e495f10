package cpu

import (
	"kith/internal/kernel"
	"kith/internal/tensor"
)

func (t *tape) Concat(parts ...tensor.Tensor) tensor.Tensor {
	rows := 0
	for _, part := range parts {
		rows += part.(*node).Rows
	}
	all := t.result(rows, parts[0].(*node).Cols)
	eachPart := func(data []float32, do func(part *node, data []float32)) {
		for _, part := range parts {
			n := part.(*node)
			check(n.Cols == all.Cols, "the widths of stacked tensors differ", n, all)
			do(n, data[:len(n.Data)])
			data = data[len(n.Data):]
		}
	}
	eachPart(all.Data, func(part *node, data []float32) {
		t.flat(len(data), func(i, j int) { copy(data[i:j], part.Data[i:j]) })
	})
	return t.record(all, func() { eachPart(all.grad, t.pass) })
}

func (t *tape) Gather(source tensor.Tensor, lists tensor.Lists) tensor.Tensor {
	x := source.(*node)
	y := t.result(lists.Len(), x.Cols)
	t.gather(y.Data, false, x, &lists)
	return t.record(y, func() { t.scatter(x, y.grad, &lists) })
}

// gather sets each row of y to the scaled sum of its list's rows of x, or adds that.
func (t *tape) gather(y []float32, add bool, x *node, lists *tensor.Lists) {
	if x.Cols == 1 {
		t.gatherColumn(y, add, x.Data, lists)
		return
	}
	t.rows(lists.Len(), listCost(lists, x.Cols), func(i int) {
		row := y[i*x.Cols:][:x.Cols]
		start, end := lists.Span(i)
		switch {
		case add:
		case start < end:
			kernel.Scale(row, x.Row(int(lists.Items[start])), lists.Scale(start))
			start++
		default:
			clear(row)
		}
		for k := start; k < end; k++ {
			kernel.AddScaled(row, x.Row(int(lists.Items[k])), lists.Scale(k))
		}
	})
}

// scatter adds row i of values, scaled, to the gradient of each row of x that list i names.
// Every thread reads all lists and serves its own rows, so that a row's sum keeps its order.
func (t *tape) scatter(x *node, values []float32, lists *tensor.Lists) {
	if x.Cols == 1 {
		t.scatterColumn(t.grad(x), values, lists)
		return
	}
	var touched []bool
	if x.gradient != nil {
		touched = x.gradient.touched
	} else {
		t.grad(x)
	}
	threads := uint64(min(t.size(), 1+len(lists.Items)*x.Cols/(2*grain)))
	t.each(int(threads), func(_ *scratch, thread int) {
		for i := range lists.Len() {
			start, end := lists.Span(i)
			for k := start; k < end; k++ {
				row := int(lists.Items[k])
				if uint64(uint32(row)*tensor.Stride)*threads>>32 != uint64(thread) {
					continue
				}
				kernel.AddScaled(x.gradRow(row), values[i*x.Cols:], lists.Scale(k))
				if touched != nil && !touched[row] {
					touched[row] = true
				}
			}
		}
	})
}

func listCost(lists *tensor.Lists, cols int) int {
	return max(cols, 16) * (1 + len(lists.Items)/(1+lists.Len()))
}

func (t *tape) Dot(left, right tensor.Tensor, lists tensor.Lists) tensor.Tensor {
	a, b := left.(*node), right.(*node)
	check(a.Cols == b.Cols && a.Rows == lists.Len(), "a dot product needs a list per row, and equal widths", a, b)
	y := t.result(len(lists.Items), 1)
	t.eachItem(&lists, a.Cols, func(i, k int) { y.Data[k] = kernel.Dot(a.Row(i), b.Row(int(lists.Items[k]))) })
	return t.record(y, func() {
		lists.Scales = y.grad
		grad, started := t.gradToSet(a)
		t.gather(grad, started, b, &lists)
		t.scatter(b, a.Data, &lists)
	})
}

// eachItem calls do with each item k of each list i. One thread has a whole list.
func (t *tape) eachItem(lists *tensor.Lists, cost int, do func(i, k int)) {
	t.rows(lists.Len(), listCost(lists, cost), func(i int) {
		for k, end := lists.Span(i); k < end; k++ {
			do(i, k)
		}
	})
}

func (t *tape) AddAt(target, values tensor.Tensor, lists tensor.Lists) tensor.Tensor {
	x, v := consume(target), values.(*node)
	check(x.Rows == lists.Len() && len(v.Data) == len(lists.Items), "AddAt needs a list per row and a value per item", x, v)
	t.eachItem(&lists, 1, func(i, k int) { x.Row(i)[lists.Items[k]] += v.Data[k] })
	return t.recordInPlace(x, func() {
		grad := t.grad(v)
		t.eachItem(&lists, 1, func(i, k int) { grad[k] += x.gradRow(i)[lists.Items[k]] })
	})
}
