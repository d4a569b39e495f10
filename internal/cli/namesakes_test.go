package cli

import (
	"strings"
	"testing"

	"kith"
)

func TestOnlyNamesakesGetIDsInATable(t *testing.T) {
	var out strings.Builder
	fact := func(head, tail, tailName string) kith.Finding {
		return kith.Finding{Fact: kith.Fact{Head: head, HeadName: "Smith", Tail: tail, TailName: tailName}}
	}
	err := (&findingsOutput{out: &out}).print([]kith.Finding{fact("p1", "p2", "Smith"), fact("p1", "c1", "Basel"), fact("p2", "c1", "Basel")})
	if got := out.String(); err != nil || strings.Count(got, "Smith (p1)") != 2 || strings.Count(got, "Smith (p2)") != 2 || strings.Contains(got, "c1") {
		t.Errorf("got %v and\n%s", err, got)
	}
}
