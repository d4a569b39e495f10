package kith_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kith"
)

// Test facts must reach no weight: not through the network, the memory, the index or the blend.
func TestTheTestSplitChangesNoWeight(t *testing.T) {
	var train, valid, right, wrong strings.Builder
	for i, fact := range strings.SplitAfter(string(must(os.ReadFile(towns(t)[0]))), "\n") {
		switch parts := strings.Split(fact, "\t"); {
		case i%30 == 14 && parts[1] == "sells":
			right.WriteString(fact)
			fmt.Fprintf(&wrong, "%s\tsells\ttown %d\n", parts[0], i%12)
		case i%10 == 7:
			valid.WriteString(fact)
		default:
			train.WriteString(fact)
		}
	}
	learn := func(test string) ([]byte, float64) {
		data := t.TempDir()
		for name, facts := range map[string]string{"train": train.String(), "valid": valid.String(), "test": test} {
			must(0, os.WriteFile(filepath.Join(data, name+".txt"), []byte(facts), 0o644))
		}
		m, out := trainOn(t, []string{data}, kith.Recipe{Steps: 200})
		return weightsOf(out), must(m.Evaluate(t.Context(), kith.EvaluateOptions{})).MRR
	}
	weights, onRight := learn(right.String())
	others, onWrong := learn(wrong.String())
	if !bytes.Equal(weights, others) || onRight < 0.5 || onWrong > 0.15 {
		t.Errorf("equal weights: %v; the MRR is %.3f on true facts and %.3f on false ones", bytes.Equal(weights, others), onRight, onWrong)
	}
}
