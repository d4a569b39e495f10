package parallel

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
)

func TestForVisitsEachOnce(t *testing.T) {
	for _, n := range []int{0, 1, 7, 8, 9, 1000} {
		visits := make([]int, n)
		For(n, 8, func(i int) { visits[i]++ })
		if !slices.Equal(visits, slices.Repeat([]int{1}, n)) {
			t.Errorf("got %v", visits)
		}
	}
}

func TestOneThreadGoesInOrder(t *testing.T) {
	var visits []int
	On(1, 1000, 1, func(i int) { visits = append(visits, i); runtime.Gosched() })
	if len(visits) != 1000 || !slices.IsSorted(visits) {
		t.Errorf("got %v", visits)
	}
}

func TestSortAgreesWithSlices(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{0, 1, 25, 1000, 100_000} {
		for _, mask := range []uint64{0, 1, 1 << 63, 0xf_0000_00ff, 1<<64 - 1} {
			keys := make([]uint64, n)
			for i := range keys {
				keys[i] = random.Uint64() >> random.IntN(64) & mask
			}
			want := slices.Sorted(slices.Values(keys))
			if Sort(keys); !slices.Equal(keys, want) {
				t.Errorf("%d keys under the mask %x are out of order", n, mask)
			}
		}
	}
}
