package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func create(t testing.TB, fill func(*Writer)) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "arrays.kith")
	w := must(Create(path, "test", 3))
	fill(w)
	if err := w.Commit(); err != nil {
		t.Fatal(err)
	}
	return path
}

func small(w *Writer) {
	Put(w, "bytes", []byte("abc"))
	Put(w, "numbers", []int64{1, -2})
	Put(w, "numbers", []int64{3})
	Put[float32](w, "none", nil)
}

func TestArraysComeBack(t *testing.T) {
	large := make([]uint32, 700_001)
	for i := range large {
		large[i] = uint32(i) * 2654435761
	}
	f := must(Open(create(t, func(w *Writer) { small(w); Put(w, "large", large) }), "test", 3))
	defer f.Close()
	if string(must(Get[byte](f, "bytes"))) != "abc" || !slices.Equal(must(Get[int64](f, "numbers")), []int64{1, -2, 3}) ||
		len(must(Get[float32](f, "none"))) != 0 || !slices.Equal(must(Get[uint32](f, "large")), large) {
		t.Error("an array has changed")
	}
	for _, name := range []string{"numbers", "missing"} {
		if _, err := Get[int32](f, name); err == nil || !strings.Contains(err.Error(), f.Path()) {
			t.Errorf("%s as int32 gave %v", name, err)
		}
	}
}

func TestChecksumFollowsContent(t *testing.T) {
	sum := func(text string) uint64 {
		f := must(Open(create(t, func(w *Writer) { Put(w, "text", []byte(text)) }), "test", 3))
		defer f.Close()
		return f.Checksum()
	}
	if a, again, b := sum("a"), sum("a"), sum("b"); a != again || a == b {
		t.Errorf("checksums %x, %x and %x", a, again, b)
	}
}

func TestEveryFlipAndCutIsAnError(t *testing.T) {
	path := create(t, small)
	whole := must(os.ReadFile(path))
	expect := func(data []byte, want error) {
		t.Helper()
		must(0, os.WriteFile(path, data, 0o666))
		if _, err := Open(path, "test", 3); !errors.Is(err, want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	for i := range whole {
		want := ErrChecksum
		switch {
		case i < 8:
			want = ErrMagic
		case i < 28:
			want = ErrKind
		case i < 32:
			want = ErrVersion
		case i >= len(whole)-8:
			want = ErrCut
		}
		flipped := bytes.Clone(whole)
		flipped[i] ^= 1 << (i % 8)
		expect(flipped, want)
		expect(whole[:i], ErrCut)
	}
}

func TestDeferredArrayIsCheckedWhenUsed(t *testing.T) {
	path := create(t, func(w *Writer) { Put(w, "large", make([]byte, deferAbove+1)) })
	const damage = 5 * blockSize
	file := must(os.OpenFile(path, os.O_WRONLY, 0))
	must(file.WriteAt([]byte{1}, alignment+damage))
	must(0, file.Close())
	if _, err := Open(path, "test", 3); !errors.Is(err, ErrChecksum) {
		t.Errorf("with nothing deferred, got %v", err)
	}
	f := must(Open(path, "test", 3, "large"))
	large := must(Get[byte](f, "large"))
	if !f.Check(large[:3*blockSize]) || !f.Check(large[7*blockSize:]) || f.Err() != nil {
		t.Error("sound pieces failed")
	}
	if f.Check(large[3*blockSize:damage+1]) || f.Check(large[damage:damage+1]) {
		t.Error("a damaged piece passed")
	}
	if !errors.Is(f.Err(), ErrChecksum) || !errors.Is(f.Close(), ErrChecksum) {
		t.Error("the damage was forgotten")
	}
}

func TestFailureKeepsTheOldFile(t *testing.T) {
	path := create(t, small)
	before := must(os.ReadFile(path))
	for name, finish := range map[string]func(*Writer) bool{
		"closed":     func(w *Writer) bool { return w.Close() == nil },
		"name twice": func(w *Writer) bool { Put(w, "bytes", []byte{1}); return w.Commit() != nil },
		"long name":  func(w *Writer) bool { Put(w, strings.Repeat("n", 41), []byte{1}); return w.Commit() != nil },
		"bad disk": func(w *Writer) bool {
			w.file.Close()
			return strings.HasPrefix(fmt.Sprint(w.Commit()), "writing "+path+": ")
		},
	} {
		w := must(Create(path, "test", 4))
		small(w)
		if !finish(w) || !bytes.Equal(must(os.ReadFile(path)), before) || len(must(os.ReadDir(filepath.Dir(path)))) != 1 {
			t.Errorf("%s: wrong result, or the folder has changed", name)
		}
	}
}

func FuzzOpen(f *testing.F) {
	path := create(f, small)
	f.Add(must(os.ReadFile(path)))
	f.Fuzz(func(t *testing.T, data []byte) {
		must(0, os.WriteFile(path, data, 0o666))
		file, err := Open(path, "test", 3)
		if err != nil {
			return
		}
		defer file.Close()
		if text, err := Get[byte](file, "bytes"); string(text) != "abc" {
			t.Errorf("a changed file opened: %q, %v", text, err)
		}
	})
}
