// Package logit fits a few weights, so that a softmax over their sums with some features picks the right options.
package logit

import (
	"math"
	"slices"

	"kith/internal/parallel"
)

// Choice is some options, the right one first.
type Choice struct {
	Features []float32 // of each option in turn
	Counts   []float32 // how many options each stands for
}

// Fit returns the weights that minimise the choices' negative log-likelihood plus pull/2 times the
// squared distance from start. That is convex, so Newton's method finds them.
func Fit(choices []Choice, start []float64, pull float64) []float64 {
	w := start
	here := measure(choices, w, start, pull)
	for step, tries := here.newton(), 0; tries < 30; tries++ {
		next, gain := slices.Clone(w), 0.0
		for k := range next {
			next[k] -= step[k]
			gain += step[k] * here.slope[k]
		}
		if !(gain > 1e-4) {
			break
		}
		if there := measure(choices, next, start, pull); there.loss < here.loss {
			w, here, step = next, there, there.newton()
			continue
		}
		for k := range step {
			step[k] /= 2
		}
	}
	return w
}

// local is the loss at some weights, with its first and second derivatives.
type local struct {
	loss  float64
	slope []float64
	curve [][]float64
}

func newLocal(n int) local {
	l := local{slope: make([]float64, n), curve: make([][]float64, n)}
	for k := range l.curve {
		l.curve[k] = make([]float64, n)
	}
	return l
}

func measure(choices []Choice, w, start []float64, pull float64) local {
	chunks := slices.Collect(slices.Chunk(choices, 128))
	parts := make([]local, len(chunks))
	parallel.For(len(chunks), 1, func(i int) { parts[i] = likelihood(chunks[i], w) })
	l := newLocal(len(w))
	for k := range w {
		l.loss, l.slope[k], l.curve[k][k] = l.loss+pull/2*(w[k]-start[k])*(w[k]-start[k]), pull*(w[k]-start[k]), pull
	}
	for _, part := range parts {
		l.loss += part.loss
		for k := range w {
			l.slope[k] += part.slope[k]
			for j := range w {
				l.curve[k][j] += part.curve[max(k, j)][min(k, j)]
			}
		}
	}
	return l
}

// likelihood measures choices without the pull. It fills only the lower half of the curve.
func likelihood(choices []Choice, w []float64) local {
	n := len(w)
	l := newLocal(n)
	var chances []float64
	mean, offset := make([]float64, n), make([]float64, n)
	for _, c := range choices {
		chances = chances[:0]
		for features := range slices.Chunk(c.Features, n) {
			score := 0.0
			for k, x := range features {
				score += w[k] * float64(x-c.Features[k])
			}
			chances = append(chances, score)
		}
		greatest, total := slices.Max(chances), 0.0
		for option, score := range chances {
			chances[option] = float64(c.Counts[option]) * math.Exp(score-greatest)
			total += chances[option]
		}
		l.loss += greatest + math.Log(total)
		clear(mean)
		for option := range chances {
			chances[option] /= total
			for k, x := range c.Features[option*n:][:n] {
				mean[k] += chances[option] * float64(x)
			}
		}
		for k := range w {
			l.slope[k] += mean[k] - float64(c.Features[k])
		}
		for option, chance := range chances {
			for k := 0; k < n && chance > 1e-5; k++ {
				offset[k] = float64(c.Features[option*n+k]) - mean[k]
				row, scale := l.curve[k], chance*offset[k]
				for j, other := range offset[:k+1] {
					row[j] += scale * other
				}
			}
		}
	}
	return l
}

// newton solves curve·step = slope by elimination, which a positive definite matrix allows without pivots.
func (l local) newton() []float64 {
	step := slices.Clone(l.slope)
	for k, pivot := range l.curve {
		for i, row := range l.curve {
			if factor := row[k] / pivot[k]; i != k {
				for j := range row {
					row[j] -= factor * pivot[j]
				}
				step[i] -= factor * step[k]
			}
		}
	}
	for k := range step {
		step[k] /= l.curve[k][k]
	}
	return step
}
