package kith

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"kith/internal/graph"
	"kith/internal/model/embedding"
	kithmodel "kith/internal/model/kith"
	"kith/internal/model/t5"
	"kith/internal/tensor"
	"kith/internal/train"
)

// Recipe says what model to train, and how. A zero leaves the choice to Kith.
type Recipe struct {
	// Model is one of [Models]; "kith" if empty.
	Model string `json:"model,omitempty"`
	// Size is tiny, mini, small or base.
	Size string `json:"size,omitempty"`
	// Preset "paper" gives every setting that is left out the value that it has in KGT5-context's paper.
	Preset string `json:"preset,omitempty"`
	Seed   uint64 `json:"seed,omitempty"`

	// Training ends at the first of these that is set and reached. With none, Kith chooses a time.
	Time   time.Duration `json:"time,omitempty"`
	Steps  int           `json:"steps,omitempty"`
	Epochs float64       `json:"epochs,omitempty"`

	Batch     int     `json:"batch,omitempty"`     // facts in a step, over all processes
	Rate      float64 `json:"rate,omitempty"`      // the peak learning rate
	Optimiser string  `json:"optimiser,omitempty"` // adafactor, adamw or adagrad

	// Descriptions says whether the model reads them. If nil it does, but for the paper's preset.
	Descriptions *bool `json:"descriptions,omitempty"`
	// MaxParameters caps the kith model; 30 million if 0.
	MaxParameters int `json:"max_parameters,omitempty"`
	// Without leaves a part out of the kith model, to see what it is worth: context, walks, echoes or memory.
	Without string `json:"without,omitempty"`

	// The rest is for the T5 models.
	Neighbours     int     `json:"neighbours,omitempty"`   // the most edges in a prompt; 100 if 0
	InputLength    int     `json:"input_length,omitempty"` // the most tokens in a prompt; 512 if 0
	SubjectDropout float64 `json:"subject_dropout,omitempty"`
}

// Models lists the kinds of model.
var Models = []string{"kith", "kgt5-context", "kgt5", "complex", "simple", "distmult", "transe", "rotate"}

const leastCap = 1e6 // of the kith model's parameters

var sizes = []string{"tiny", "mini", "small", "base"}

func (r Recipe) isT5() bool { return strings.HasPrefix(r.Model, "kgt5") }

// withPreset fills in what follows from the preset and the kind of model alone.
func (r Recipe) withPreset() Recipe {
	describe := r.Preset != "paper"
	r.Descriptions = cmp.Or(r.Descriptions, &describe)
	if r.Preset == "paper" {
		r.Model, r.Size, r.Batch = cmp.Or(r.Model, "kgt5-context"), cmp.Or(r.Size, "small"), cmp.Or(r.Batch, 256)
		if r.budget() == (train.Budget{}) {
			r.Epochs = 6
		}
	}
	r.Model = cmp.Or(r.Model, "kith")
	return r
}

func (r Recipe) budget() train.Budget {
	return train.Budget{Time: r.Time, Steps: r.Steps, Epochs: r.Epochs}
}

func (r Recipe) check() error {
	for _, choice := range []struct {
		flag, value string
		among       []string
	}{
		{"model", r.Model, Models},
		{"size", r.Size, sizes},
		{"without", r.Without, kithmodel.Parts},
		{"preset", r.Preset, []string{"paper"}},
		{"optimiser", r.Optimiser, []string{string(tensor.AdaFactor), string(tensor.AdamW), string(tensor.Adagrad)}},
	} {
		if choice.value != "" && !slices.Contains(choice.among, choice.value) {
			return optionErrorf("--%s is %q, but must be one of: %s", choice.flag, choice.value, strings.Join(choice.among, ", "))
		}
	}
	for _, bound := range []struct {
		flag               string
		value, least, most float64
	}{
		{"time", r.Time.Seconds(), 0.001, 1e8},
		{"steps", float64(r.Steps), 1, 1e10},
		{"epochs", r.Epochs, 1e-9, 1e6},
		{"batch", float64(r.Batch), 1, 16384},
		{"rate", r.Rate, 1e-9, 1e9},
		{"max-parameters", float64(r.MaxParameters), leastCap, 2e9},
		{"neighbours", float64(r.Neighbours), 1, 4096},
		{"input-length", float64(r.InputLength), 8, 8192},
		{"subject-dropout", r.SubjectDropout, 0, 1},
	} {
		if bound.value != 0 && !(bound.least <= bound.value && bound.value <= bound.most) {
			return optionErrorf("--%s must lie between %v and %v", bound.flag, bound.least, bound.most)
		}
	}
	switch {
	case !r.isT5() && (r.Preset != "" || r.Neighbours != 0 || r.InputLength != 0 || r.SubjectDropout != 0):
		return optionErrorf("--preset, --neighbours, --input-length and --subject-dropout are for --model kgt5-context or kgt5")
	case !r.isT5() && r.Batch != 0 && r.Batch < 16:
		return optionErrorf("--batch must be at least 16 for this model, which learns several facts of an entity at once")
	case r.Model != "kith" && r.MaxParameters != 0:
		return optionErrorf("--max-parameters is for --model kith; the others take --size")
	case r.Model != "kith" && r.Without != "":
		return optionErrorf("--without is for --model kith")
	case r.Preset != "" && (r.Rate != 0 || r.Optimiser != ""):
		return optionErrorf("--preset paper has its own optimiser and schedule: leave out --rate and --optimiser")
	}
	return nil
}

// choose settles what the recipe leaves open, from the graph's statistics.
func (r Recipe) choose(g *graph.Graph) (settings, error) {
	facts := float64(g.Count(graph.Train))
	s := settings{Recipe: r, Graph: g.Checksum(), Budget: r.budget()}
	if s.Budget == (train.Budget{}) {
		seconds := max(10, min(4*3600, 0.0016*facts))
		if r.isT5() {
			seconds *= 10
		}
		s.Budget.Time = time.Duration(math.Ceil(seconds/5)*5) * time.Second
	}
	size := func(usual string) int {
		s.Size = cmp.Or(r.Size, usual)
		return slices.Index(sizes, s.Size)
	}
	switch {
	case r.isT5():
		size("tiny")
		plain := r.Model == "kgt5"
		s.T5 = &t5.Settings{Shape: t5.Sizes[s.Size], Dropout: 0.1, SubjectDropout: r.SubjectDropout, Prompt: t5.Prompt{
			Plain: plain, Context: !plain, Descriptions: *r.Descriptions, Neighbours: cmp.Or(r.Neighbours, 100), InputLength: cmp.Or(r.InputLength, 512),
		}}
	case r.Model == "kith":
		limit := cmp.Or(r.MaxParameters, 30e6)
		chosen := kithmodel.Choose(g, []int{128, 192, 256, 384}[size("tiny")], limit)
		chosen.LeaveOut(r.Without)
		if least := chosen.Parameters(); least > limit {
			return s, fmt.Errorf("a %s model of %d relations needs about %d parameters: raise --max-parameters, or lower --size", s.Size, g.Relations(), least)
		}
		chosen.Descriptions, s.Kith = *r.Descriptions, &chosen
	default:
		usual := "small"
		if g.Entities() > 500_000 {
			usual = "tiny"
		}
		s.Embedding = &embedding.Settings{Kind: embedding.Kind(r.Model), Width: 128 << size(usual), Entities: g.Entities(), Relations: 2 * g.Relations()}
	}
	return s, nil
}
