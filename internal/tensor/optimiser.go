package tensor

// Rule names an optimiser's way of turning a gradient g into a change of a weight p, at step t.
type Rule string

const (
	// AdaFactor has no momentum or decay. With β = 1 − t^−0.8 and G = g² + 1e-30, a matrix keeps
	// running means R of G's rows and C of its columns, and V = R·Cᵀ/mean(R); a vector keeps V itself.
	// With U = g/√V, p loses rate·max(1e-3, RMS(p))·U/max(1, RMS(U)). Moments: R then C, or V.
	AdaFactor Rule = "adafactor"
	// AdamW keeps running means m of g and v of g², corrects their bias by t, and takes
	// rate·(m/(√v + AdamEpsilon) + Decay·p) from p. Moments: all of m, then all of v.
	AdamW Rule = "adamw"
	// Adagrad keeps the sum v of g², and takes rate·g/(√v + AdagradEpsilon) from p. Moments: v.
	Adagrad Rule = "adagrad"
)

// Constants of the rules.
const (
	AdamBeta1      = 0.9
	AdamBeta2      = 0.98
	AdamEpsilon    = 1e-8
	AdagradEpsilon = 1e-10
)

// Optimiser is a rule with its settings.
type Optimiser struct {
	Rule  Rule
	Decay float32 // AdamW's weight decay; single rows and columns have none
}

// Moments returns the state with which the optimiser starts on w.
func (o Optimiser) Moments(w *Weight) []float32 { return make([]float32, o.MomentCount(w)) }

// MomentCount is the length of w's moments.
func (o Optimiser) MomentCount(w *Weight) int {
	size := w.Rows * w.Cols
	switch {
	case o.Rule == AdamW:
		size *= 2
	case o.Rule == AdaFactor && w.Rows > 1:
		size = w.Rows + w.Cols
	}
	return size
}
